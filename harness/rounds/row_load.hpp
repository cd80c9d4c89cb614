#pragma once

// Works out, from what is known of a row so far, how its next round is to time it and what that
// will cost.

#include "harness/rounds/batch_plan.hpp"
#include "harness/rounds/row_state.hpp"
#include "harness/rounds/schedule.hpp"

namespace opdiff {

// `row_count` rows share the start of the round's workers.
BatchPlan plan_for(const Testbed& testbed, const RowState& state, std::size_t row_count);
RowLoad load_of(const Testbed& testbed, const RowState& state, std::size_t row_count);

// The log ratio, in units of the threshold, of the worse of the row's two estimates.
double apparent_slowdown(const RowState& state);

}  // namespace opdiff
