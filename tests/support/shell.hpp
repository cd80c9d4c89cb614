#pragma once

// Runs lines of shell in a scratch folder, for tests of what surrounds opdiff: its signals, its
// descriptors, git and the templates.

#include "harness/model/shell.hpp"
#include "harness/model/units.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {

// The lines find the opdiff under test and the folder's bin on PATH, and the scripted worker in
// $WORKER. They have a cache and a git configuration of their own.
inline std::unique_ptr<Process> start_shell(const Scratch& scratch, const std::string& lines,
                                            const std::vector<int>& inherited = {}) {
  const std::string path = (scratch.path() / "bin").string() + ":" OPDIFF_BINARY_DIR "/bin:";
  const NamedTexts environment = {
      {"PATH", path + environment_variable("PATH")},
      {"WORKER", scripted_worker_path()},
      {"OPDIFF_CACHE", scratch.path() / "cache"},
      {"GIT_CONFIG_NOSYSTEM", "1"},
      {"GIT_CONFIG_GLOBAL",
       scratch.write("gitconfig",
                     "[user]\nname = a\nemail = a@example.com\n[init]\ndefaultBranch = main\n")}};
  return std::make_unique<Process>(ProcessSpec{
      {"env", "-C", scratch.path(), "sh", "-e", "-c", "exec >stdout.log 2>stderr.log\n" + lines},
      environment,
      inherited});
}

inline CommandResult run_shell(const Scratch& scratch, const std::string& lines,
                               const std::vector<int>& inherited = {}) {
  const auto process = start_shell(scratch, lines, inherited);
  REQUIRE_MESSAGE(process->await_exit(kMinuteNs).has_value(), ("this hangs: " + lines));
  return scratch.await(*process);
}

// Returns what the lines print.
inline std::string require_shell(const Scratch& scratch, const std::string& lines) {
  const CommandResult outcome = run_shell(scratch, lines);
  REQUIRE_MESSAGE(outcome.exit_code == 0, (lines + "\n" + outcome.out + outcome.err));
  return outcome.out;
}

}  // namespace opdiff
