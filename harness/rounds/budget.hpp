#pragma once

// Tells the user what budget the rows need: at the start from their costs, and at the end from
// their noise too.

#include "harness/rounds/rounds.hpp"

namespace opdiff {

// The budget that the open rows need at usual noise.
double usual_need_ns(const Testbed& testbed, const std::vector<RowState>& states);

// The chosen budget, or the automatic one. Logs it, and what it is too short for. Like the budget,
// the need includes the `earlier_ns` that a resumed run has spent.
double announce_budget_ns(const Testbed& testbed, const std::vector<RowState>& states,
                          double earlier_ns);

// explain_undecided says for each open row what would decide it. The advice is `usual_ns`, which
// the start of the run gave, unless the rows have proved to need more.
void explain_undecided(const Testbed& testbed, std::vector<RowState>& states, double spent_ns,
                       double usual_ns, const StopRule& rule);

}  // namespace opdiff
