#include "harness/statistics/judgement.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/statistics/sign_test.hpp"

namespace opdiff {
namespace {

constexpr int kMostRoundsForecast = 2000;
constexpr double kTotalClipThresholds = 8;
constexpr double kDeviationsOfMargin = 2;

struct Series {
  std::vector<double> typical;
  std::vector<double> total;
};

double change_level(double share) {
  return 2 / (kAlpha * share);
}

template <typename Predicate>
int count_where(const std::vector<double>& values, Predicate wins) {
  return static_cast<int>(std::ranges::count_if(values, wins));
}

// Whether the totals show a change of `limit` that the typical batches do not. A slowdown counts
// even where the typical batches got faster.
bool change_is_in_totals(const Series& series, double limit) {
  if (series.total.size() < 3) return false;
  const double total = median(series.total);
  const double typical = median(series.typical);
  if (total < limit) return total <= -limit && std::abs(typical) < limit / 2;
  return typical < limit / 2 || (typical < limit && total - typical >= limit);
}

// One stall of the machine can make a round's total several times too long. Unclipped, that would
// keep an unchanged row from `same` for dozens of rounds; a slowdown that recurs still shows.
double clipped_mean(const std::vector<double>& totals, double limit) {
  const double bound = kTotalClipThresholds * limit;
  double sum = 0;
  for (const double total : totals) sum += std::clamp(total, -bound, bound);
  return sum / static_cast<double>(totals.size());
}

// A process counts as slow if it took half as long again as is usual both for its side and
// relative to its partner: when the whole machine slows, the partner does too.
int slow_mode_count(const Observations& rounds, Side side) {
  std::vector<double> times_ns;
  std::vector<double> ratios;
  for (const auto& round : rounds) {
    if (!round) continue;
    times_ns.push_back(round->call_ns[side]);
    ratios.push_back(round->call_ns[side] / round->call_ns[other(side)]);
  }
  const double usual_ns = median(times_ns);
  const double usual_ratio = median(ratios);
  int slow = 0;
  for (std::size_t i = 0; i < times_ns.size(); ++i) {
    if (times_ns[i] > 1.5 * usual_ns && ratios[i] > 1.5 * usual_ratio) ++slow;
  }
  return slow >= 3 && slow * 7 >= std::ssize(times_ns) ? slow : 0;
}

std::vector<double> call_times_ns(const Observations& rounds, Side side) {
  std::vector<double> times_ns;
  for (const auto& round : rounds) {
    if (round) times_ns.push_back(round->call_ns[side]);
  }
  return times_ns;
}

std::optional<int> rounds_at_rate(int wins, int rounds, double level) {
  // Shrunk towards a half, as a short unanimous streak promises less than it seems to.
  const double rate = (wins + 0.5) / (rounds + 1);
  for (int count = rounds + 1; count <= kMostRoundsForecast; ++count) {
    if (log_evidence(static_cast<int>(std::lround(rate * count)), count) >= std::log(level)) {
      return count;
    }
  }
  return std::nullopt;
}

// A coarse clock can report no time at all.
std::vector<double> times_per_call_ns(const RoundSample& sample, Side side) {
  std::vector<double> times_ns;
  times_ns.reserve(sample.batches_ns[side].size());
  for (const std::int64_t batch_ns : sample.batches_ns[side]) {
    times_ns.push_back(std::max(1.0, static_cast<double>(batch_ns)) /
                       static_cast<double>(sample.calls[side]));
  }
  return times_ns;
}

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double mean_of_faster_half(std::vector<double> times_ns) {
  std::ranges::sort(times_ns);
  times_ns.resize((times_ns.size() + 1) / 2);
  return mean(times_ns);
}

// Batches of the same number ran next to each other, and so met the machine in the same mood. The
// outer quarters of their ratios hold the stalls of either side. Of a few batches, that would drop
// too few, unless they ran at once in slices.
double typical_log_ratio(const std::vector<double>& base_ns, const std::vector<double>& new_ns,
                         bool is_sliced) {
  constexpr std::size_t kLeastPairedBatches = 8;
  if (!is_sliced && base_ns.size() < kLeastPairedBatches)
    return std::log(mean_of_faster_half(new_ns)) - std::log(mean_of_faster_half(base_ns));
  std::vector<double> ratios(std::min(base_ns.size(), new_ns.size()));
  for (std::size_t i = 0; i < ratios.size(); ++i)
    ratios[i] = std::log(new_ns[i]) - std::log(base_ns[i]);
  std::ranges::sort(ratios);
  const std::ptrdiff_t quarter = (std::ssize(ratios) + 1) / 4;
  return mean({ratios.begin() + quarter, ratios.end() - quarter});
}

}  // namespace

std::optional<Observation> observe(const RoundSample& sample) {
  if (sample.failed_side) return std::nullopt;
  const std::vector<double> base_ns =
      times_per_call_ns(sample, sample.batches_ns[kBase].empty() ? kNew : kBase);
  const std::vector<double> new_ns =
      times_per_call_ns(sample, sample.batches_ns[kNew].empty() ? kBase : kNew);

  return Observation{typical_log_ratio(base_ns, new_ns, sample.order.starts_with('s')),
                     std::log(mean(new_ns) / mean(base_ns)),
                     {median(base_ns), median(new_ns)},
                     static_cast<int>(base_ns.size())};
}

Judgement judge(const Observations& rounds, double threshold, double share, ShareGain gain) {
  const double limit = std::log1p(threshold);
  const int count = static_cast<int>(rounds.size());
  Series series;
  // Each round votes with the sign of one of its two ratios. Which one is settled by the rounds
  // before it, so the vote stays a coin toss between identical builds and costs no part of kAlpha.
  std::vector<double> votes;
  bool totals_vote = false;
  for (const auto& round : rounds) {
    if (!round) continue;
    if (votes.size() < 16 || votes.size() % 16 == 0)
      totals_vote = change_is_in_totals(series, limit);
    votes.push_back(totals_vote ? round->total : round->typical);
    series.typical.push_back(round->typical);
    series.total.push_back(round->total);
  }
  Judgement judgement;
  if (votes.empty()) return judgement;

  const auto proves = [&](const std::vector<double>& values, double level, auto wins) {
    return log_evidence(count_where(values, wins), count) >= std::log(level);
  };
  const bool in_totals = change_is_in_totals(series, limit);
  const double estimate = median(in_totals ? series.total : series.typical);
  const double mean_total = clipped_mean(series.total, limit);
  if (estimate >= limit &&
      proves(votes, change_level(share * gain.slower), [](double x) { return x > 0; })) {
    judgement.verdict = Verdict::slower;
  } else if (estimate <= -limit && mean_total < 0 &&
             proves(votes, change_level(share * gain.faster), [](double x) { return x < 0; })) {
    judgement.verdict = Verdict::faster;
  } else if (proves(series.typical, 1 / kAlpha, [&](double x) { return x < limit; }) &&
             proves(series.typical, 1 / kAlpha, [&](double x) { return x > -limit; }) &&
             std::abs(mean_total) < limit) {
    judgement.verdict = Verdict::same;
  }

  judgement.log_total_ratio = mean_total;
  judgement.intermittent =
      in_totals && (judgement.verdict == Verdict::slower || judgement.verdict == Verdict::faster);
  const std::vector<double>& shown = judgement.intermittent ? series.total : series.typical;
  judgement.log_ratio = median(shown);
  judgement.interval = median_interval(shown, count);
  judgement.proven = median_interval(shown, count, change_level(share));
  for (const Side side : kSides) {
    judgement.call_ns[side] = median(call_times_ns(rounds, side));
    judgement.slow_processes[side] = slow_mode_count(rounds, side);
  }
  return judgement;
}

std::optional<TimeEstimate> estimate_time(const Observations& rounds, Side side) {
  const std::vector<double> times_ns = call_times_ns(rounds, side);
  if (times_ns.empty()) return std::nullopt;
  const auto interval = median_interval(times_ns, static_cast<int>(rounds.size()));
  const auto [least, most] = std::minmax_element(times_ns.begin(), times_ns.end());
  return TimeEstimate{median(times_ns), interval.value_or(Interval{*least, *most}), !interval};
}

std::vector<double> false_alarm_shares(const std::vector<double>& costs) {
  const double total = std::accumulate(costs.begin(), costs.end(), 0.0);
  std::vector<double> shares;
  shares.reserve(costs.size());
  for (const double cost : costs) {
    shares.push_back(0.5 / static_cast<double>(costs.size()) + 0.5 * cost / total);
  }
  return shares;
}

double nominal_cost(double flops, double bytes) {
  // A processor does about four operations in the time it moves a byte.
  return 1 + flops / 4 + bytes;
}

int fewest_rounds_for_same() {
  return unanimous_rounds_needed(1 / kAlpha);
}

int fewest_rounds_for_change(double share) {
  return unanimous_rounds_needed(change_level(share));
}

double batches_wanted(const Observations& rounds, double threshold) {
  std::vector<double> values;
  for (const auto& round : rounds) {
    if (round) values.push_back(round->typical);
  }
  if (values.size() < 2) return 0;
  const double centre = median(values);
  const double limit = std::log1p(threshold);
  const double margin = std::max(std::abs(centre), limit);
  double spread = 0;
  for (const auto& round : rounds) {
    if (round)
      spread += std::min(std::abs(round->typical - centre), kTotalClipThresholds * limit) *
                std::sqrt(round->batches);
  }
  // For normal noise, the deviation is a quarter more than the mean distance.
  const double deviation = 1.25 * spread / static_cast<double>(values.size() - 1);
  return std::pow(kDeviationsOfMargin * deviation / margin, 2);
}

std::optional<int> rounds_likely_needed(const Observations& rounds, double threshold,
                                        double share) {
  const double limit = std::log1p(threshold);
  std::vector<double> values;
  for (const auto& round : rounds) {
    if (round) values.push_back(round->typical);
  }
  if (values.empty()) return std::nullopt;
  const int count = static_cast<int>(rounds.size());
  const double centre = median(values);
  const double sign = centre < 0 ? -1 : 1;
  if (std::abs(centre) >= limit) {
    return rounds_at_rate(count_where(values, [&](double x) { return sign * x > 0; }), count,
                          change_level(share));
  }
  const int wins = std::min(count_where(values, [&](double x) { return x < limit; }),
                            count_where(values, [&](double x) { return x > -limit; }));
  return rounds_at_rate(wins, count, 1 / kAlpha);
}

}  // namespace opdiff
