#include "harness/accuracy/after_timing.hpp"

#include "harness/accuracy/first_call.hpp"

namespace opdiff {

std::optional<LateResults> call_after_timing(Testbed& testbed, const CheckedRow& state, Side side,
                                             Worker& worker) {
  if (state.result.sides[side].status != Status::ok) return std::nullopt;
  const Program program = testbed.arena.program_for(state.row);
  call_for_check_ns(testbed, worker, state.row, program);
  worker.pause();
  MappedTensors outputs = map_tensors(testbed.arena, program, true);
  // Without a reference, base's results are what new's are held to.
  const bool is_needed = state.row.reference == nullptr && side == kBase;
  if (!is_needed && hash_of(outputs) == state.checked_hashes[side]) return std::nullopt;
  for (Elements& values : outputs.values) values = values.copied();
  outputs.views.clear();
  return outputs;
}

void check_after_timing(Testbed& testbed, CheckedRow& state,
                        const Sides<std::optional<LateResults>>& results) {
  state.was_checked_after_timing = true;
  Expectation expectation;
  for (const Side side : kSides) {
    if (!results[side]) continue;
    const Accuracy accuracy =
        hold_to_reference(testbed.arena, state.row, *results[side], expectation);
    if (!accuracy.fault.empty()) {
      mark_wrong(state.result.sides[side], "after the timed calls", accuracy);
    } else if (state.row.reference == nullptr) {
      expectation = expect_like(results[side]->values);
    }
  }
}

}  // namespace opdiff
