#pragma once

#include <functional>
#include <vector>

#include "harness/measurement/rig.hpp"
#include "harness/measurement/row_state.hpp"

namespace opdiff {

struct RowRound {
  std::size_t row = 0;
  RoundSample sample;
};

// The chosen budget, or the automatic one. Logs it, and the rows it is too short for.
double announce_budget_ns(const Rig& rig, const std::vector<RowState>& states);

// Gets what each round gave, also one cut short, and the time of the budget spent so far.
using RoundObserver = std::function<void(const std::vector<RowRound>&, double spent_ns)>;

// Times inspected rows, round after round, until all are decided or the budget is spent.
void run_rounds(Rig& rig, std::vector<RowState>& states, double budget_ns,
                const RoundObserver& on_round);

}  // namespace opdiff
