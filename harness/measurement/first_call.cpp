#include "harness/measurement/first_call.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace opdiff {
namespace {

constexpr double kLargeFactor = 1.5;
constexpr double kLeastGrowthNs = 2 * kMillisecondNs;
constexpr double kLeastGrowthBytes = 4e6;
// Noise passes these limits in a few pairs of a hundred, and in all of five next to never.
constexpr std::size_t kPairsToConfirm = 5;

struct Growth {
  Sides<std::vector<double>> samples;
  bool in_every_pair = true;

  // `explained` is the part of the difference that something else already reports.
  void add(const Sides<std::optional<double>>& pair, double least, double explained) {
    const std::optional<double>& base = pair[kBase];
    const std::optional<double>& changed = pair[kNew];
    if (!base || !changed) {
      in_every_pair = false;
      return;
    }
    samples[kBase].push_back(*base);
    samples[kNew].push_back(*changed);
    in_every_pair =
        in_every_pair && *changed - *base - explained > std::max(least, (kLargeFactor - 1) * *base);
  }
};

Sides<FirstCall> measure_fresh_pair(Rig& rig, const Row& row, bool base_first) {
  const Program program = rig.arena.program_for(row);
  Sides<FirstCall> pair;
  for (const Side side : {base_first ? kBase : kNew, base_first ? kNew : kBase}) {
    const auto worker = spawn_worker(rig, side, row.threads);
    greet(rig, side, *worker);
    pair[side] = make_first_call(rig, *worker, row, program);
  }
  return pair;
}

}  // namespace

double call_for_check_ns(const Rig& rig, Worker& worker, const Row& row, const Program& program) {
  rig.arena.reset_written(row.case_text, program);
  worker.upload();
  const auto call_ns = static_cast<double>(worker.time_batches_ns({}, 0).front());
  worker.download();
  return call_ns;
}

FirstCall make_first_call(const Rig& rig, Worker& worker, const Row& row, const Program& program) {
  const std::optional<MemoryUse> before = worker.memory_use();
  const std::int64_t start_ns = now_ns();
  const Ready ready = worker.prepare(program);
  FirstCall first{ready.kernel,        0, 0, static_cast<double>(now_ns() - start_ns), std::nullopt,
                  ready.copies_tensors};

  first.call_ns = call_for_check_ns(rig, worker, row, program);
  first.total_ns = ready.prepare_ns + first.call_ns;
  if (const std::optional<MemoryUse> after = worker.memory_use(); before && after) {
    first.peak_bytes = std::max<std::int64_t>(0, after->peak_private_bytes - before->private_bytes);
  }
  return first;
}

void confirm_growth(Rig& rig, RowState& state) {
  Sides<SideResult>& sides = state.result.sides;
  // A slower kernel has a slower first call, and that is the verdict's to tell.
  const double steady_growth_ns =
      std::max(0.0, state.call_estimate_ns[kNew] - state.call_estimate_ns[kBase]) * kLargeFactor;
  Growth time;
  Growth memory;
  time.add({sides[kBase].first_call_ns, sides[kNew].first_call_ns}, kLeastGrowthNs,
           steady_growth_ns);
  memory.add({sides[kBase].peak_bytes, sides[kNew].peak_bytes}, kLeastGrowthBytes, 0);
  for (std::size_t pairs = 1; pairs < kPairsToConfirm; ++pairs) {
    if (!time.in_every_pair && !memory.in_every_pair) break;
    try {
      const Sides<FirstCall> pair = measure_fresh_pair(rig, state.row, pairs % 2 == 0);
      time.add({pair[kBase].total_ns, pair[kNew].total_ns}, kLeastGrowthNs, steady_growth_ns);
      memory.add({pair[kBase].peak_bytes, pair[kNew].peak_bytes}, kLeastGrowthBytes, 0);
    } catch (const WorkerFault&) {
      return;  // the rounds meet an unreliable side often enough to report it
    }
  }
  for (const Side side : kSides) {
    if (!time.samples[side].empty()) sides[side].first_call_ns = median(time.samples[side]);
    if (!memory.samples[side].empty()) sides[side].peak_bytes = median(memory.samples[side]);
  }
  if (time.in_every_pair) {
    set_note(state.result, NoteKind::first_call_grew,
             fmt::format("first call grew: {} -> {}, with preparation",
                         format_time(median(time.samples[kBase])),
                         format_time(median(time.samples[kNew]))));
  }
  if (memory.in_every_pair) {
    set_note(state.result, NoteKind::memory_grew,
             fmt::format("peak memory grew: {} -> {}", format_bytes(median(memory.samples[kBase])),
                         format_bytes(median(memory.samples[kNew]))));
  }
}

}  // namespace opdiff
