#pragma once

// Turns the raw times of a row's rounds into its verdict. Each round is reduced to one Observation,
// and the sign test is applied to those. All functions here are pure.

#include <optional>
#include <vector>

#include "harness/model/round.hpp"
#include "harness/statistics/sign_test.hpp"

namespace opdiff {

// What a round says of a row. Swapping the sides negates both ratios, so between identical builds
// their signs are coin tosses whatever the noise.
struct Observation {
  double typical = 0;       // log of new over base time, for undisturbed batches
  double total = 0;         // the same for all batches together
  Sides<double> call_ns{};  // of the median batch, which is nearest to what other tools report
  int batches = 1;          // of each side
};

// Nothing for a failed round. A build that was timed alone stands for both sides.
std::optional<Observation> observe(const RoundSample& sample);

// In the order they were measured; a failed round is empty.
using Observations = std::vector<std::optional<Observation>>;

struct Judgement {
  Verdict verdict = Verdict::unsure;  // or slower, faster, same
  std::optional<double> log_ratio;
  std::optional<double> log_total_ratio;  // the mean of the rounds' totals, each clipped
  std::optional<Interval> interval;
  std::optional<Interval> proven;  // at the level that a verdict of change needs
  Sides<std::optional<double>> call_ns;
  bool intermittent = false;    // the change lies in a minority of batches, and is of the totals
  Sides<int> slow_processes{};  // where a side has two modes: how many were in the slow one
};

// The factors by which a row's share has grown for each verdict, since other rows got that verdict.
struct ShareGain {
  double slower = 1;
  double faster = 1;

  bool operator==(const ShareGain&) const = default;
};

// `threshold` is a fraction, such as 0.03. `share` is the row's part of kAlpha.
Judgement judge(const Observations& rounds, double threshold, double share, ShareGain gain = {});

struct TimeEstimate {
  double call_ns = 0;  // the median
  Interval interval_ns;
  bool is_range = false;  // of all rounds, which are too few for an interval
};

// Nothing before a round has succeeded.
std::optional<TimeEstimate> estimate_time(const Observations& rounds, Side side);

// Fixed before measuring, and summing to 1: half is spread evenly and half by cost, since a costly
// row can afford the fewest rounds.
std::vector<double> false_alarm_shares(const std::vector<double>& costs);

// In arbitrary units. It must not depend on a measured time.
double nominal_cost(double flops, double bytes);

int fewest_rounds_for_same();
int fewest_rounds_for_change(double share);

// How many batches of each side would let nearly every round fall on the right side of what is to
// be proven, going by the rounds so far. It is 0 while they are too few to tell.
double batches_wanted(const Observations& rounds, double threshold);

// How many rounds in all would probably decide the row, if it goes on as so far. Nothing if no
// reasonable number would.
std::optional<int> rounds_likely_needed(const Observations& rounds, double threshold, double share);

}  // namespace opdiff
