#include "harness/accuracy/hard_values.hpp"

#include <algorithm>
#include <cmath>

#include "harness/accuracy/first_call.hpp"
#include "harness/accuracy/outputs.hpp"
#include "harness/system/files.hpp"
#include "operators/core/fill.hpp"

namespace opdiff {
namespace {

// A trial costs as much as the row's own check, which for a larger tensor is seconds.
constexpr std::size_t kMostHardElements = 1 << 22;

// The arena keeps tensors by their case, so a trial's are told apart by its name.
Row trial_row(const Row& row, const HardValues& hard) {
  Row trial = row;
  trial.case_text += " with " + hard.name;
  const bool is_reduced = is_reduced_precision(row.signature.inputs.front().type);
  // Magnified, the rounding of a 16-bit type leaves no digit, and only NaN is still a fault.
  trial.signature.work.tolerance *=
      is_reduced && hard.error_growth > 1 ? HUGE_VAL : hard.error_growth;
  return trial;
}

// The trial's first input is made anew for each side, since the arena may have dropped it
// meanwhile.
void harden(const Arena& arena, const PlacedTensor& tensor, const HardValues& hard) {
  const ElementType type = tensor.spec.type;
  const double largest = limits_of(type).largest / 4;
  std::vector<std::byte> bytes(size_bytes(tensor.spec));
  fill_elements(tensor.spec, seed_of(hard.name), 0, bytes);
  const std::size_t count = element_count(tensor.spec);
  for (std::size_t i = 0; i < count; ++i) {
    const double value = hard.from_usual(load_element(type, bytes.data(), i));
    store_element(type, bytes.data(), i, std::clamp(value, -largest, largest));
  }
  apply_last_bit(tensor.spec, bytes);
  arena.write(tensor, {type, bytes.data(), count});
}

Accuracy run_trial(Testbed& testbed, const HardValues& hard, HardTrial& trial, Worker& worker) {
  Arena& arena = testbed.arena;
  const Program program = arena.program_for(trial.row);
  harden(arena, program.tensors.front(), hard);
  worker.prepare(program);
  call_for_check_ns(testbed, worker, trial.row, program);
  worker.release();
  worker.pause();
  return hold_to_reference(arena, trial.row, map_tensors(arena, program, true), trial.expectation);
}

}  // namespace

bool try_hard_values(Testbed& testbed, const Row& row, Side side, Worker& worker,
                     HardTrials& trials) {
  if (row.reference == nullptr || !row.reference->hard_values || !row.params.is("init", "normal") ||
      is_integer(row.signature.inputs.front().type) ||
      element_count(row.signature.inputs.front()) > kMostHardElements)
    return true;
  std::size_t index = 0;
  for (const HardValues& hard : row.reference->hard_values(row.params, row.signature.pass)) {
    if (index == trials.size()) trials.push_back({hard.name, trial_row(row, hard)});
    HardTrial& trial = trials[index++];
    try {
      trial.outcomes[side] = run_trial(testbed, hard, trial, worker);
    } catch (const WorkerFault& fault) {
      if (fault.kind != FaultKind::unsupported) trial.outcomes[side] = {std::nullopt, fault.what()};
      return false;
    }
  }
  return true;
}

void judge_hard_values(const HardTrials& trials, std::size_t side_count, RowResult& result) {
  const Side judged = side_count == 1 ? kBase : kNew;
  for (const HardTrial& trial : trials) {
    const auto fails = [&](Side side) {
      return trial.outcomes[side] && !trial.outcomes[side]->fault.empty();
    };
    if (judged == kNew && fails(kBase)) {
      // The words are the same for every row, so that a report says them once.
      set_note(result, NoteKind::hard_values,
               (fails(kNew) ? "both builds are wrong with " : "base is wrong with ") + trial.name +
                   "; 'opdiff check' shows how");
    } else if (fails(judged)) {
      mark_wrong(result.sides[judged], "with " + trial.name, trial.outcomes[judged].value());
    }
  }
}

}  // namespace opdiff
