#include "tools/opdiff/saved.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {

int run_compare(const Options& options) {
  if (is_saved_build(options.operands[kBase]) || is_saved_build(options.operands[kNew]))
    return compare_with_saved(options);
  return perform_stored_run("compare", options);
}

}  // namespace opdiff
