#pragma once

// Keeps what a run has learned of each row so far, and judges the row again after each round.

#include <vector>

#include "harness/accuracy/check.hpp"
#include "harness/model/round.hpp"
#include "harness/statistics/judgement.hpp"

namespace opdiff {

// RowState is a row in the course of a run: its check, and all that its rounds have shown so far.
struct RowState : CheckedRow {
  Observations observations = {};
  Verdict speed_verdict = Verdict::unsure;  // a wrong row has one too
  ShareGain gain = {};
  Sides<int> failures{};
  Sides<int> disturbed_rounds{};
  Sides<std::string> last_disturbance{};
  double charged_ns = 0;  // its part of the budget so far, which steers the schedule
};

// Noise seldom moves a ratio of times as far as this, even one from a single pair of processes.
constexpr double kGreatChange = 1.5;

inline bool is_open(const RowState& state) {
  return is_timeable(state.result) && state.speed_verdict == Verdict::unsure;
}

// Gives each row its share of the chance of a false alarm.
std::vector<RowState> initial_states(const std::vector<Row>& rows, double threshold);

// Takes a round in, and judges the row again. A build that is timed alone is `same`, and so done,
// once its time is known to within the threshold, or as well as it can be.
void add_round(RowState& state, const RoundSample& sample, std::size_t side_count = kSides.size());

// judge_again is for a row of two builds whose `gain` has grown.
void judge_again(RowState& state);

// A side that failed once in many rounds keeps its status, with a note. This fails it for good.
void mark_failed(RowState& state, Side side, const std::string& reason, std::size_t side_count);

}  // namespace opdiff
