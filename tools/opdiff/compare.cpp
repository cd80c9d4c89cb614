#include "tools/opdiff/stored_run.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {

int run_compare(const Options& options) {
  return perform_stored_run("compare", options);
}

}  // namespace opdiff
