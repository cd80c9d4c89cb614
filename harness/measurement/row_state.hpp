#pragma once

#include <vector>

#include "harness/model/round.hpp"
#include "harness/statistics/judgement.hpp"
#include "harness/suites/rows.hpp"

namespace opdiff {

// A row in the course of a run.
struct RowState {
  Row row;
  RowResult result;
  Observations observations = {};
  Verdict speed_verdict = Verdict::unsure;  // a wrong row has one too
  Sides<int> failures{};
  Sides<int> disturbed_rounds{};
  Sides<std::string> last_disturbance{};

  // These steer the schedule and the batches, and never the verdict.
  Sides<double> call_estimate_ns{};
  double overhead_ns = 0;  // of a round, beside the calls
  double charged_ns = 0;
};

// Gives each row its share of the chance of a false alarm.
std::vector<RowState> initial_states(const std::vector<Row>& rows, double threshold);

// Whether both sides can run it.
bool is_timeable(const RowState& state);

// Replaces the note of that kind, or removes it if the text is empty.
void set_note(RowResult& result, NoteKind kind, const std::string& text);

// From the sides' statuses and the speed verdict.
void update_verdict(RowState& state, std::size_t side_count);

// Takes a round in, and judges the row again. A build that is timed alone is `same`, and so done,
// once its time is known to within the threshold, or as well as it can be.
void add_round(RowState& state, const RoundSample& sample, std::size_t side_count = kSides.size());

// A side that failed once in many rounds keeps its status, with a note. This fails it for good.
void mark_failed(RowState& state, Side side, const std::string& reason, std::size_t side_count);

}  // namespace opdiff
