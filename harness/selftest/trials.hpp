#pragma once

// Runs the trials of `selftest`. A trial is a series of whole comparisons of one build with itself,
// in which the new side is slowed by a known amount.

#include <vector>

#include "harness/model/selftest.hpp"
#include "harness/rounds/row_state.hpp"
#include "harness/workers/testbed.hpp"

namespace opdiff {

// No change, one just under the threshold, and 1, 2, 5 and 10%. A slowdown that the threshold
// would hide is judged at half its own size.
std::vector<SelftestTrial> plan_trials(double threshold);

void add_report(SelftestTrial& trial, const std::vector<RowState>& states, double spent_ns);

// Runs each trial once, then shares the rest of the budget among them. The rows are inspected and
// timeable, and both of the testbed's builds are the same. An interrupt ends it early.
SelftestResult run_trials(Testbed& testbed, const std::vector<RowState>& inspected,
                          double budget_ns);

}  // namespace opdiff
