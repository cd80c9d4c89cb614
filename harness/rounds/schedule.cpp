#include "harness/rounds/schedule.hpp"

#include <algorithm>
#include <numeric>

#include "harness/model/units.hpp"

namespace opdiff {
namespace {

// The typical row is decided by then, and takes no more of the budget.
constexpr double kTypicalRounds = 20;
// Rows this many start-ups ahead of the neediest still join its round, to share the start-up.
constexpr double kStartsOfSlack = 4;

// No row can be flagged before its fewest rounds. While those of all rows take no more than this
// part of what is left, a costly row does not wait for the cheap ones to catch up with it.
constexpr double kFirstRoundsPart = 0.6;

double first_rounds_ns(const std::vector<RowLoad>& rows) {
  double total_ns = 0;
  for (const RowLoad& row : rows)
    total_ns += row.round_ns * std::max(0, row.rounds_to_flag - row.rounds);
  return total_ns;
}

// The time spent by the moment that every row has had `level_ns` or been decided.
double spent_at_level_ns(const std::vector<RowLoad>& rows, double start_ns, double level_ns) {
  double spent_ns = 0;
  double most_rounds = 0;
  for (const RowLoad& row : rows) {
    const double rounds = std::clamp(level_ns / row.round_ns, 1.0,
                                     std::max<double>(kTypicalRounds, row.rounds_to_flag));
    spent_ns += rounds * row.round_ns;
    most_rounds = std::max(most_rounds, rounds);
  }
  return spent_ns + most_rounds * start_ns;
}

// A few urgent rows get short rounds to themselves, so that the user hears of them early.
std::vector<std::size_t> urgent_rows(const std::vector<RowLoad>& open, double start_ns,
                                     double left_ns) {
  std::vector<std::size_t> urgent;
  double calls_ns = 0;
  int most_rounds = 0;
  for (std::size_t i = 0; i < open.size(); ++i) {
    const int lacking = open[i].rounds_to_flag - open[i].rounds;
    if (!open[i].is_urgent || lacking <= 0) continue;
    urgent.push_back(i);
    calls_ns += lacking * open[i].round_ns;
    most_rounds = std::max(most_rounds, lacking);
  }
  const bool is_affordable = calls_ns + most_rounds * start_ns <= kFirstRoundsPart * left_ns;
  return is_affordable && 2 * urgent.size() < open.size() ? urgent : std::vector<std::size_t>();
}

}  // namespace

std::vector<std::size_t> rows_for_next_round(const std::vector<RowLoad>& open, double start_ns,
                                             double left_ns) {
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < open.size(); ++i) {
    if (open[i].rounds == 0) chosen.push_back(i);
  }
  if (chosen.empty()) chosen = urgent_rows(open, start_ns, left_ns);
  if (!chosen.empty()) return chosen;

  const auto charge_after = [&](std::size_t i) { return open[i].charged_ns + open[i].round_ns; };
  std::vector<std::size_t> neediest(open.size());
  std::iota(neediest.begin(), neediest.end(), 0);
  std::ranges::stable_sort(neediest, {}, [&](std::size_t i) {
    return std::pair(!open[i].is_pressing, charge_after(i));
  });
  // Until a row has had half of an even split, rationing it would only add start-ups.
  double pool_ns = left_ns;
  for (const RowLoad& row : open) pool_ns += row.charged_ns;
  double ceiling_ns = pool_ns / static_cast<double>(2 * std::max<std::size_t>(open.size(), 1));

  const bool affords_first_rounds = first_rounds_ns(open) <= kFirstRoundsPart * left_ns;
  double total_ns = start_ns;
  for (const std::size_t i : neediest) {
    if (total_ns + open[i].round_ns > left_ns) continue;
    if (chosen.empty()) {
      ceiling_ns = std::max(ceiling_ns, charge_after(i) + kStartsOfSlack * start_ns);
    }
    const bool is_owed = affords_first_rounds && open[i].rounds < open[i].rounds_to_flag;
    if (charge_after(i) > ceiling_ns && !is_owed && !open[i].is_pressing) continue;
    total_ns += open[i].round_ns;
    chosen.push_back(i);
  }
  return chosen;
}

double charge_for(double elapsed_ns, int rounds, double apparent_slowdown) {
  // The first few rounds are believed only where they show far more than noise does.
  return apparent_slowdown > (rounds > 3 ? 0.5 : 8) ? elapsed_ns / 4 : elapsed_ns;
}

RowLoad postponed(RowLoad load) {
  load.charged_ns *= 8;
  load.rounds_to_flag = 0;
  return load;
}

double usual_need_ns(const std::vector<RowLoad>& rows, double start_ns) {
  double total_ns = start_ns;
  for (const RowLoad& row : rows) total_ns += row.round_ns;
  return kUsualRounds * total_ns;
}

double automatic_budget_ns(double need_ns) {
  return std::clamp(need_ns, 30 * kSecondNs, 10 * kMinuteNs);
}

std::vector<std::size_t> foresee_shortfall(const std::vector<RowLoad>& rows, double start_ns,
                                           double budget_ns) {
  const auto need_ns = [&](std::size_t i) { return rows[i].round_ns * rows[i].rounds_to_flag; };
  std::vector<std::size_t> by_need(rows.size());
  std::iota(by_need.begin(), by_need.end(), 0);
  std::sort(by_need.begin(), by_need.end(),
            [&](auto left, auto right) { return need_ns(left) < need_ns(right); });
  const auto first_short = std::partition_point(by_need.begin(), by_need.end(), [&](auto i) {
    return spent_at_level_ns(rows, start_ns, need_ns(i)) <= budget_ns;
  });
  by_need.erase(by_need.begin(), first_short);
  std::ranges::sort(by_need);
  return by_need;
}

}  // namespace opdiff
