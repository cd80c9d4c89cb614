#include "tools/opdiff/stored_run.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {

int run_check(const Options& options) {
  return perform_stored_run("check", options);
}

}  // namespace opdiff
