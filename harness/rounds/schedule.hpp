#pragma once

// Shares the budget among the undecided rows, and picks those of the next round. These pure
// functions use measured times only to steer the schedule, and never for a verdict.

#include <cstddef>
#include <vector>

namespace opdiff {

// A row that is still undecided.
struct RowLoad {
  double round_ns = 0;  // what its next round will take
  double charged_ns = 0;
  int rounds = 0;
  int rounds_to_flag = 0;    // the fewest that could show a change
  bool is_pressing = false;  // it would keep a gate from passing, and is never rationed
  bool is_urgent = false;    // it looks far slower, and each round waits for a slow start
};

// The rows for the next round; none when the budget is spent. `start_ns` is for a fresh pair.
std::vector<std::size_t> rows_for_next_round(const std::vector<RowLoad>& open, double start_ns,
                                             double left_ns);

// A row that looks slower is charged a quarter, so that it gets four times the rounds. Its
// `apparent_slowdown` is in units of its threshold.
double charge_for(double elapsed_ns, int rounds, double apparent_slowdown);

// The load of a row that matters less: it is owed nothing, and gets an eighth of the time.
RowLoad postponed(RowLoad load);

// At usual noise, nearly every row is decided within this many rounds.
constexpr int kUsualRounds = 30;
double usual_need_ns(const std::vector<RowLoad>& rows, double start_ns);

// What the rows need, but between 30 seconds and 10 minutes.
double automatic_budget_ns(double need_ns);

// The rows to which the budget cannot give enough rounds to flag a change.
std::vector<std::size_t> foresee_shortfall(const std::vector<RowLoad>& rows, double start_ns,
                                           double budget_ns);

}  // namespace opdiff
