#include "harness/system/interrupt.hpp"
#include "harness/system/log.hpp"
#include "tools/opdiff/arguments.hpp"
#include "tools/opdiff/interpret.hpp"

int main(int argc, char** argv) {
  using namespace opdiff;
  try {
    Command command = parse_arguments({argv + 1, argv + argc});
    if (command.verb == nullptr) return kExitDone;
    set_verbosity(command.options.verbose ? Verbosity::verbose
                  : command.options.quiet ? Verbosity::quiet
                                          : Verbosity::normal);
    catch_interrupts();
    adopt_suite_options(command.options);
    return command.verb->run(command.options);
  } catch (const Interrupted& interrupt) {
    log_error(interrupt.what());
    return kExitInterrupted;
  } catch (const std::exception& error) {
    log_error(error.what());
    return kExitBadInput;
  }
}
