#include "tools/opdiff/stored_run.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {

int run_measure(const Options& options) {
  // A baseline may have any name.
  Options with_formats = options;
  for (std::string& output : with_formats.outputs) {
    if (!names_a_format(output)) output.insert(0, "json:");
  }
  return perform_stored_run("measure", with_formats);
}

}  // namespace opdiff
