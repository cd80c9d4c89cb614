#include "harness/accuracy/first_call.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/statistics/sign_test.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr double kLargeFactor = 1.5;
constexpr double kLeastGrowthNs = 2 * kMillisecondNs;
constexpr double kLeastGrowthBytes = 4e6;
// Noise passes these limits in a few pairs of a hundred, and in all of five next to never.
constexpr std::size_t kPairsToConfirm = 5;

// A figure whose growth from base to new is looked for, with its values in each pair so far.
struct Growth {
  Figure figure;
  double least = 0;
  double explained = 0;  // the part of a difference that something else already reports
  Sides<std::vector<double>> samples = {};
  bool in_every_pair = true;

  void add(const Sides<SideResult>& pair) {
    const std::optional<double> base = figure_of(pair[kBase], figure.name);
    const std::optional<double> changed = figure_of(pair[kNew], figure.name);
    in_every_pair = in_every_pair && base && changed &&
                    *changed - *base - explained > std::max(least, (kLargeFactor - 1) * *base);
    if (!base || !changed) return;
    samples[kBase].push_back(*base);
    samples[kNew].push_back(*changed);
  }
};

Sides<SideResult> measure_fresh_pair(Testbed& testbed, const Row& row, bool base_first) {
  const Program program = testbed.arena.program_for(row);
  Sides<SideResult> pair;
  for (const Side side : {base_first ? kBase : kNew, base_first ? kNew : kBase}) {
    const auto worker = spawn_worker(testbed, side, row.threads);
    greet(testbed, side, *worker);
    pair[side].figures = make_first_call(testbed, *worker, row, program).figures;
  }
  return pair;
}

}  // namespace

double call_for_check_ns(const Testbed& testbed, Worker& worker, const Row& row,
                         const Program& program) {
  testbed.arena.reset_written(row.case_text, program);
  worker.upload();
  const auto call_ns = static_cast<double>(worker.time_batches_ns({}, 0).front());
  worker.download();
  return call_ns;
}

FirstCall make_first_call(const Testbed& testbed, Worker& worker, const Row& row,
                          const Program& program) {
  const std::optional<MemoryUse> before = worker.memory_use();
  const std::int64_t start_ns = now_ns();
  const Ready ready = worker.prepare(program);
  FirstCall first{ready.kernel, 0, static_cast<double>(now_ns() - start_ns), ready.copies_tensors,
                  ready.error_growth};
  // A worker with tensors of its own has made the first call in preparing, and times the second.
  const bool is_own = has_own_tensors(row.signature);
  first.call_ns = is_own ? static_cast<double>(worker.time_batches_ns({}, 0).front())
                         : call_for_check_ns(testbed, worker, row, program);
  if (!is_own || ready.prepare_ns > 0)
    first.figures.push_back(
        {kFirstCall, Unit::ns, ready.prepare_ns + (is_own ? 0 : first.call_ns)});
  if (const std::optional<MemoryUse> after = worker.memory_use();
      before && after && !first.figures.empty()) {
    const auto peak_bytes = static_cast<double>(after->peak_private_bytes - before->private_bytes);
    first.figures.push_back({kPeakMemory, Unit::bytes, std::max(0.0, peak_bytes)});
  }
  if (const auto bytes = worker.device_bytes())
    first.figures.push_back({kDeviceMemory, Unit::bytes, *bytes});
  return first;
}

void confirm_growth(Testbed& testbed, const Row& row, const Sides<double>& call_estimate_ns,
                    const Sides<SideResult>& first_look, bool is_fresh, RowResult& result) {
  // A slower kernel has a slower first call, and that is the verdict's to tell.
  const double steady_growth_ns =
      std::max(0.0, call_estimate_ns[kNew] - call_estimate_ns[kBase]) * kLargeFactor;
  std::array<Growth, 3> growths = {{{{kFirstCall, Unit::ns}, kLeastGrowthNs, steady_growth_ns},
                                    {{kPeakMemory, Unit::bytes}, kLeastGrowthBytes},
                                    {{kDeviceMemory, Unit::bytes}, kLeastGrowthBytes}}};
  for (Growth& growth : growths) {
    growth.add(first_look);
    if (!is_fresh) growth.samples = {};
  }
  for (std::size_t pairs = is_fresh ? 1 : 0;
       pairs < kPairsToConfirm && std::ranges::any_of(growths, &Growth::in_every_pair); ++pairs) {
    try {
      const Sides<SideResult> pair = measure_fresh_pair(testbed, row, pairs % 2 == 0);
      for (Growth& growth : growths) growth.add(pair);
    } catch (const WorkerFault&) {
      return;  // the rounds meet an unreliable side often enough to report it
    }
  }
  std::vector<std::string> memory_notes;
  for (const Growth& growth : growths) {
    if (growth.samples[kBase].empty()) continue;
    const Sides<double> usual = {median(growth.samples[kBase]), median(growth.samples[kNew])};
    for (const Side side : kSides)
      set_figure(result.sides[side], {growth.figure.name, growth.figure.unit, usual[side]});
    if (!growth.in_every_pair) continue;
    if (growth.figure.unit == Unit::bytes) {
      memory_notes.push_back(fmt::format("{} grew: {} -> {}", growth.figure.name,
                                         format_bytes(usual[kBase]), format_bytes(usual[kNew])));
    } else {
      set_note(result, NoteKind::first_call_grew,
               fmt::format("first call grew: {} -> {}, with preparation", format_time(usual[kBase]),
                           format_time(usual[kNew])));
    }
  }
  set_note(result, NoteKind::memory_grew, join(memory_notes, "; "));
}

}  // namespace opdiff
