#include "harness/rounds/row_load.hpp"

#include <cmath>

namespace opdiff {
namespace {

// Log ratio in units of the threshold; 0 before there is one.
double apparent_change(const RowState& state) {
  return std::log(state.result.ratio.value_or(1)) / std::log1p(state.result.threshold);
}

// Copying code takes milliseconds, so only a row that might be flagged for its placement gets that.
bool may_be_placement(const Testbed& testbed, const RowState& state) {
  constexpr double kLargestEffect = 0.1;
  return std::abs(apparent_change(state)) >= 0.5 &&
         std::abs(std::log(state.result.ratio.value_or(1))) < kLargestEffect &&
         testbed.builds.front().record.file_hashes != testbed.builds.back().record.file_hashes;
}

bool has_slow_start(const Testbed& testbed) {
  return starts_slowly(testbed.builds.front()) || starts_slowly(testbed.builds.back());
}

}  // namespace

double apparent_slowdown(const RowState& state) {
  return std::log(worst_ratio(state.result)) / std::log1p(state.result.threshold);
}

BatchPlan plan_for(const Testbed& testbed, const RowState& state, std::size_t row_count) {
  const ProvenBuild& base = testbed.builds.front();
  const ProvenBuild& changed = testbed.builds.back();
  const RowResult& result = state.result;
  const Sides<double> call_ns = timed_call_ns(state);
  const bool is_of_model = result.role != ModelRole::plain;
  return (is_of_model ? plan_model_batches : plan_batches)(
      {.call_ns = {call_ns[kBase], call_ns.at(testbed.builds.size() - 1)},
       .tick_ns = std::max(base.tick_ns, changed.tick_ns),
       .threshold = result.threshold,
       .cold = testbed.settings.cold,
       .looks_changed = result.rounds >= 3 && std::abs(apparent_change(state)) >= 1,
       .may_be_placement = may_be_placement(testbed, state),
       .wanted_batches = batches_wanted(state.observations, result.threshold),
       .rounds = result.rounds,
       .start_ns = testbed.start_ns / static_cast<double>(is_of_model ? 1 : row_count),
       .overhead_ns = state.overhead_ns,
       .starts_slowly = has_slow_start(testbed),
       .copies_tensors = state.copies_tensors,
       .allocates_results = base.traits.allocates_results || changed.traits.allocates_results});
}

RowLoad load_of(const Testbed& testbed, const RowState& state, std::size_t row_count) {
  const RowResult& result = state.result;
  const BatchPlan plan = plan_for(testbed, state, row_count);
  const std::size_t sharers = is_part(result) ? state.row.use.listed.value().part_count : 1;
  return {.round_ns = state.overhead_ns +
                      planned_ns(plan, timed_call_ns(state)) / static_cast<double>(sharers),
          .charged_ns = state.charged_ns,
          .rounds = result.rounds,
          .rounds_to_flag = testbed.builds.size() > 1 ? fewest_rounds_for_change(result.share)
                                                      : fewest_rounds_for_same(),
          .is_urgent = has_slow_start(testbed) && result.role == ModelRole::plain &&
                       result.ratio.value_or(1) > std::max(kGreatChange, 1 + result.threshold)};
}

}  // namespace opdiff
