#include "harness/rounds/shares.hpp"

#include <algorithm>
#include <utility>

namespace opdiff {
namespace {

// A row that cannot be timed keeps this part of its share, since a resumed run may time it yet.
constexpr double kIdlePart = 0.01;

bool looks_greatly_changed(const RowState& state) {
  const auto [quicker_ns, slower_ns] = std::ranges::minmax(state.call_estimate_ns);
  return is_timeable(state.result) &&
         slower_ns > quicker_ns * std::max(kGreatChange, 1 + state.result.threshold);
}

template <typename Predicate>
double sum_of_shares(const std::vector<RowState>& states, Predicate counts) {
  double sum = 0;
  for (const RowState& state : states) sum += counts(state) ? state.result.share : 0;
  return sum;
}

}  // namespace

void deal_shares(std::vector<RowState>& states) {
  if (std::ranges::any_of(states, [](auto& state) { return state.result.rounds > 0; })) return;
  const double total = sum_of_shares(states, [](auto&) { return true; });
  for (RowState& state : states) state.result.share *= is_timeable(state.result) ? 1 : kIdlePart;
  const double left = sum_of_shares(states, [](auto&) { return true; });
  const auto changed = static_cast<double>(std::ranges::count_if(states, looks_greatly_changed));
  const double kept = changed > 0 ? total / 2 : total;
  for (RowState& state : states) {
    state.result.share *= kept / left;
    if (looks_greatly_changed(state)) state.result.share += (total - kept) / changed;
  }
}

std::vector<std::size_t> pass_on_shares(std::vector<RowState>& states) {
  const double total = sum_of_shares(states, [](auto&) { return true; });
  const auto gain_from = [&](Verdict verdict) {
    return total / sum_of_shares(states, [&](auto& each) { return each.speed_verdict != verdict; });
  };
  std::vector<std::size_t> decided;
  for (std::size_t known = SIZE_MAX; std::exchange(known, decided.size()) != decided.size();) {
    const ShareGain gain{gain_from(Verdict::slower), gain_from(Verdict::faster)};
    for (std::size_t row = 0; row < states.size(); ++row) {
      RowState& state = states[row];
      if (!is_open(state) || std::exchange(state.gain, gain) == gain || state.result.rounds == 0)
        continue;
      judge_again(state);
      if (!is_open(state)) decided.push_back(row);
    }
  }
  return decided;
}

}  // namespace opdiff
