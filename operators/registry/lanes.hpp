#pragma once

// What the operators built on a softmax share. A lane is a run of indices along the axis.

#include "operators/core/operator.hpp"

namespace opdiff {

AxisSplit lanes_of(const Params& params);

// Calls visit(first, end, step) for each.
template <typename Visit>
void for_each_lane(const AxisSplit& split, Visit visit) {
  for (std::int64_t outer = 0; outer < split.outer; ++outer) {
    for (std::int64_t inner = 0; inner < split.inner; ++inner) {
      const std::int64_t first = outer * split.length * split.inner + inner;
      visit(first, first + split.length * split.inner, split.inner);
    }
  }
}

Values log_softmax_of(const Values& x, const AxisSplit& lanes, double temperature);

// A low temperature magnifies the rounding of what goes into exp. Throws ParamError for one that is
// out of range.
double softmax_tolerance(const Params& params);

}  // namespace opdiff
