#include "tools/opdiff/stored_run.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {

int run_measure(const Options& options) {
  return perform_stored_run("measure", options);
}

}  // namespace opdiff
