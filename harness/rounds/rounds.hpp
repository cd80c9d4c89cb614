#pragma once

// Times a run's rows in rounds until each has its verdict or the budget is spent. Every round
// starts fresh workers, because a process can be lucky or unlucky for its whole life.

#include <functional>
#include <vector>

#include "harness/rounds/row_state.hpp"
#include "harness/workers/testbed.hpp"

namespace opdiff {

struct RowRound {
  std::size_t row = 0;
  int number = 0;  // among the row's rounds, from 1
  RoundSample sample;
};

// What the rounds are to find out. By default, each row's verdict.
struct StopRule {
  // Whether a row that has its verdict needs more rounds all the same.
  std::function<bool(const RowResult&)> wants_more = {};
  // For a gate: rows that are proven to be no slower wait for the others, and the rounds end once
  // no others are left and no more than this part of the timed rows is unsure.
  std::optional<double> bearable_unsure_part = {};
  // Where more rows will follow, a decided row's share of the chance of a false alarm stays its
  // own.
  bool has_all_rows = true;
};

inline bool can_wait(const RowState& state, const StopRule& rule) {
  return rule.bearable_unsure_part && is_cleared(state.result);
}

// No two of these calls overlap, even under --jobs.
struct RoundObserver {
  // Gets what each round gave, also one cut short, and the time of the budget spent so far.
  std::function<void(const std::vector<RowRound>&, double spent_ns)> on_round = [](auto&, auto) {};
  // Gets a row as soon as it has its verdict, or turns out to be broken.
  std::function<void(const RowResult&)> on_verdict = [](auto&) {};
};

// Times inspected rows, round after round, until all are decided or the budget is spent. A resumed
// run has spent `earlier_ns` of it already.
void run_rounds(Testbed& testbed, std::vector<RowState>& states, double budget_ns,
                const RoundObserver& observer, const StopRule& rule = {}, double earlier_ns = 0);

}  // namespace opdiff
