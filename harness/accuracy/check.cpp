#include "harness/accuracy/check.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <set>

#include "harness/accuracy/agreement.hpp"
#include "harness/accuracy/first_call.hpp"
#include "harness/accuracy/hard_values.hpp"
#include "harness/accuracy/outputs.hpp"
#include "harness/accuracy/own_results.hpp"
#include "harness/statistics/sign_test.hpp"

namespace opdiff {
namespace {

// A call shorter than this is made again: its first time is mostly set-up.
constexpr double kRepeatableCallNs = 100 * kMillisecondNs;

// In a longer check, starting a process for each row would take most of the time.
constexpr std::size_t kMostRowsCheckedApart = 200;
// A worker that starts slowly and cannot fork gets a process for each row only within this time.
constexpr double kMostStartsNs = 30 * kSecondNs;

void check_outputs(Testbed& testbed, CheckedRow& state, const Program& program, Side side,
                   Expectation& expectation) {
  const Row& row = state.row;
  const MappedTensors outputs = map_tensors(testbed.arena, program, true);
  state.checked_hashes[side] = hash_of(outputs);
  // Most rows of a pull request give the same bits on both sides, and those have been judged.
  const SideResult& base = state.result.sides[kBase];
  const bool is_like_base = side == kNew && base.status == Status::ok && row.reference != nullptr &&
                            state.checked_hashes[kNew] == state.checked_hashes[kBase];
  const Accuracy accuracy = is_like_base
                                ? Accuracy{base.error, ""}
                                : hold_to_reference(testbed.arena, row, outputs, expectation);
  if (row.reference == nullptr && side == kBase && accuracy.fault.empty()) {
    expectation = expect_like(outputs.values);
  }
  SideResult& result = state.result.sides[side];
  result.status = accuracy.fault.empty() ? Status::ok : Status::wrong;
  result.reason = accuracy.fault;
  result.error = accuracy.error;
  if (outputs.values.size() == 1 && outputs.values[0].size() == 1 &&
      std::isfinite(outputs.values[0][0]))
    result.value = outputs.values[0][0];
}

// Scratch memory and caches that the first call left behind can spoil the next.
void check_second_call(Testbed& testbed, CheckedRow& state, const Program& program, Side side,
                       Worker& worker, const Expectation& expectation) {
  call_for_check_ns(testbed, worker, state.row, program);
  worker.pause();
  const MappedTensors outputs = map_tensors(testbed.arena, program, true);
  if (hash_of(outputs) == state.checked_hashes[side]) return;
  const Accuracy accuracy = assess_outputs(state.row, expectation, outputs);
  if (!accuracy.fault.empty()) mark_wrong(state.result.sides[side], "in a second call", accuracy);
}

// What base's check leaves for new's.
struct Evidence {
  Expectation expectation;
  TensorValues base_outputs;
  HardTrials hard_trials;
  OwnEvidence own;
  Sides<SideResult> first_calls;
  double error_growth = 1;
};

// An output that should be all zeros holds only rounding errors, which have no digits in common.
// They are measured against the terms that cancelled. For any other output this is 0.
double size_of_cancelled_terms(const Expectation& expectation, std::size_t output) {
  const auto* expected =
      expectation.empty() ? nullptr : std::get_if<Expected>(&expectation.at(output));
  const auto is_zero = [](double value) { return value == 0; };
  return expected != nullptr && std::ranges::all_of(expected->values, is_zero) ? expected->scale
                                                                               : 0;
}

void compare_outputs(const Testbed& testbed, const Program& program, Side side, Evidence& evidence,
                     RowResult& result) {
  std::size_t index = 0;
  for (const TensorView& view : map_tensors(testbed.arena, program, true).views) {
    if (side == kBase) {
      evidence.base_outputs.push_back(view.values().copied());
    } else if (!evidence.base_outputs.empty()) {
      const double least_size = size_of_cancelled_terms(evidence.expectation, index);
      result.agreements.push_back(
          {view.spec.name,
           digits_of_agreement(evidence.base_outputs[index++], view.values(), least_size)});
    }
  }
}

double steady_estimate_ns(const Testbed& testbed, Worker& worker, double first_ns) {
  if (!testbed.settings.times_rows || first_ns >= kRepeatableCallNs) return first_ns;
  if (first_ns == 0) return worker.brief_call_ns(testbed.settings.timing);
  const std::vector<std::int64_t> batches_ns = worker.time_batches_ns(
      {.batches = first_ns < kMillisecondNs ? 4 : 2, .timing = testbed.settings.timing}, first_ns);
  const auto least_ns = static_cast<double>(*std::ranges::min_element(batches_ns));
  return least_ns > 0 ? least_ns : worker.brief_call_ns(testbed.settings.timing);
}

void time_each_mode(Worker& worker, double first_ns, SideResult& result) {
  const auto call_ns = [&](Timing timing) {
    const std::int64_t calls = std::clamp<std::int64_t>(
        static_cast<std::int64_t>(kMillisecondNs / std::max(first_ns, 1.0)), 1, 32);
    const std::vector<std::int64_t> batches_ns = worker.time_batches_ns(
        {.batches = first_ns < kRepeatableCallNs ? 3 : 1, .calls = calls, .timing = timing},
        first_ns);
    return median({batches_ns.begin(), batches_ns.end()}) / static_cast<double>(calls);
  };
  set_figure(result, {kKernelTime, Unit::ns, call_ns(Timing::kernel)});
  set_figure(result, {kCallTime, Unit::ns, call_ns(Timing::call)});
  set_figure(result, {kEndToEndTime, Unit::ns, call_ns(Timing::end_to_end)});
}

void check_shared_tensors(Testbed& testbed, CheckedRow& state, const Program& program, Side side,
                          Worker& worker, double first_ns, Evidence& evidence) {
  const Row& row = state.row;
  const SideResult& result = state.result.sides[side];
  check_outputs(testbed, state, program, side, evidence.expectation);
  if (result.value) state.result.value_type = row.signature.outputs.front().type;
  if (result.value && row.reference != nullptr) {
    if (const auto* expected = std::get_if<Expected>(&evidence.expectation.front()))
      state.result.expected_value = expected->values[0];
  }
  if (testbed.builds.size() > 1) compare_outputs(testbed, program, side, evidence, state.result);
  if (result.status == Status::ok && first_ns < kRepeatableCallNs)
    check_second_call(testbed, state, program, side, worker, evidence.expectation);
}

// Both sides then have the wider tolerance, since a row has only one.
void allow_error_growth(double growth, CheckedRow& state, Evidence& evidence) {
  if (growth <= evidence.error_growth) return;
  const double factor = growth / std::exchange(evidence.error_growth, growth);
  state.result.tolerance = state.row.signature.work.tolerance *= factor;
  for (HardTrial& trial : evidence.hard_trials) trial.row.signature.work.tolerance *= factor;
}

// A name is too long to read once it has more than the few kernels that take most of the time.
std::string gpu_kernel_names(Worker& worker) {
  constexpr std::size_t kMostNames = 3;
  constexpr std::int64_t kProfiledCalls = 3;
  std::vector<GpuKernel> kernels = worker.gpu_kernels(kProfiledCalls);
  kernels.resize(std::min(kernels.size(), kMostNames));
  std::set<std::string> names;
  for (const GpuKernel& kernel : kernels) names.insert(kernel.name);
  return join({names.begin(), names.end()}, " + ");
}

void check_side(Testbed& testbed, CheckedRow& state, Side side, KeptWorker& kept,
                Evidence& evidence) {
  const Row& row = state.row;
  SideResult& result = state.result.sides[side];
  const Program program = testbed.arena.program_for(row);
  testbed.profile.charge("filling tensors");
  const bool is_fresh = !kept.worker || kept.threads != row.threads;
  if (is_fresh) {
    kept = {spawn_worker(testbed, side, row.threads), row.threads};
    greet(testbed, side, *kept.worker);
  }
  Worker& worker = *kept.worker;
  const std::size_t printed_before = worker.printed_bytes();
  const FirstCall first = make_first_call(testbed, worker, row, program);
  result.kernel = first.kernel;
  evidence.first_calls[side].figures = first.figures;
  allow_error_growth(first.error_growth, state, evidence);
  state.copies_tensors = state.copies_tensors || first.copies_tensors;
  for (const Figure& figure : is_fresh ? first.figures : std::vector<Figure>())
    set_figure(result, figure);
  if (worker.printed_bytes() > printed_before) {
    set_note(state.result, NoteKind::printed,
             "a worker prints while it runs this row, which takes time (is a verbose mode on?)");
  }
  worker.pause();
  testbed.profile.charge("first calls");

  if (has_own_tensors(row.signature)) {
    gather_results(testbed, side, worker, evidence.own);
    result.status = Status::ok;
  } else {
    check_shared_tensors(testbed, state, program, side, worker, first.call_ns, evidence);
  }
  testbed.profile.charge("checking accuracy");
  state.call_estimate_ns[side] = std::max(1.0, steady_estimate_ns(testbed, worker, first.call_ns));
  if (first.copies_tensors && testbed.settings.times_rows)
    time_each_mode(worker, first.call_ns, result);
  if (testbed.builds[side].profiles_kernels && role_of(row) == ModelRole::plain) {
    if (const std::string names = gpu_kernel_names(worker); !names.empty()) result.kernel = names;
  }
  state.overhead_ns += first.prepare_wall_ns;
  worker.release();
  worker.pause();
  if (result.status == Status::ok &&
      !try_hard_values(testbed, row, side, worker, evidence.hard_trials))
    kept.worker.reset();
  testbed.profile.charge("checking accuracy");
}

// oneDNN names its fallbacks ref:any, conv+ref:any and so on; other libraries use the same word.
bool has_reference_kernel(const std::string& kernel) {
  std::string words = " " + lower_case(kernel) + " ";
  std::ranges::replace_if(
      words, [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) == 0; },
      ' ');
  return words.find(" ref ") != std::string::npos || words.find(" reference ") != std::string::npos;
}

// Such a row times a fallback that the library's users seldom meet.
void note_shared_reference_kernel(const Testbed& testbed, RowResult& result) {
  for (std::size_t side = 0; side < testbed.builds.size(); ++side) {
    if (testbed.builds[side].build.spec.backend == "reference" ||
        !has_reference_kernel(result.sides.at(side).kernel))
      return;
  }
  set_note(result, NoteKind::on_reference_kernel,
           "runs on a reference kernel, the library's slow fallback; frameworks avoid most of "
           "those with "
           "memory_format=channels_last or library");
}

void note_kernels(const Testbed& testbed, RowResult& result) {
  const std::string& base = result.sides[kBase].kernel;
  const std::string& changed = result.sides[kNew].kernel;
  if (base == changed || base.empty() || changed.empty() ||
      testbed.builds[kBase].record.backend != testbed.builds[kNew].record.backend) {
    return;
  }
  const std::string change = base + " -> " + changed;
  if (has_reference_kernel(changed) && !has_reference_kernel(base)) {
    set_note(result, NoteKind::reference_kernel, "FELL TO A REFERENCE KERNEL: " + change);
  } else {
    set_note(result, NoteKind::kernel_changed, "kernel changed: " + change);
  }
}

void check_sides(Testbed& testbed, CheckedRow& state, Sides<KeptWorker>& kept,
                 const Sides<bool>& keeps_worker) {
  Evidence evidence;
  for (std::size_t index = 0; index < testbed.builds.size(); ++index) {
    const Side side = kSides.at(index);
    try {
      check_side(testbed, state, side, kept[side], evidence);
    } catch (const WorkerFault& fault) {
      const bool is_refusal = fault.kind == FaultKind::unsupported;
      state.result.sides[side].status = is_refusal ? Status::unsupported : Status::failed;
      state.result.sides[side].reason = fault.what();
      if (!is_refusal) kept[side].worker.reset();
      if (kept[side].worker) kept[side].worker->pause();
    }
    if (!keeps_worker[side]) kept[side].worker.reset();
    testbed.profile.charge("first calls");
  }
  judge_hard_values(evidence.hard_trials, testbed.builds.size(), state.result);
  note_shared_reference_kernel(testbed, state.result);
  if (!is_timeable(state.result)) {
    set_note(state.result, NoteKind::weak_check, "");
  } else if (has_own_tensors(state.row.signature)) {
    judge_own_results(testbed, state.row, evidence.own, state.result);
  } else if (state.row.reference == nullptr) {
    set_note(state.result, NoteKind::weak_check,
             "no reference: " + std::string(testbed.builds.size() == 1
                                                ? "checked only for being written and finite"
                                                : "new is checked against base"));
  }
  if (evidence.error_growth > 1 && is_timeable(state.result)) {
    set_note(state.result, NoteKind::weak_check,
             fmt::format("the tolerance is {} times the usual one, since an algorithm such as "
                         "Winograd's rounds more",
                         evidence.error_growth));
  }
  if (testbed.builds.size() == kSides.size() && is_timeable(state.result)) {
    note_kernels(testbed, state.result);
    // Confirming a figure of a model would load it ten times more.
    if (role_of(state.row) == ModelRole::plain)
      confirm_growth(testbed, state.row, state.call_estimate_ns, evidence.first_calls,
                     !keeps_worker[kBase] && !keeps_worker[kNew], state.result);
    testbed.profile.charge("first calls");
  }
  set_verdict(state.result, Verdict::unsure, testbed.builds.size());
}

// A model's results are checked whole. Its parts were run, and timed once, when they were listed.
void take_part_from_listing(CheckedRow& state, std::size_t side_count) {
  const Sides<double>& listed_ns = state.row.use.listed.value().call_ns;
  for (const Side side : std::span(kSides).first(side_count)) {
    state.result.sides[side].status = Status::ok;
    state.call_estimate_ns[side] =
        std::max(1.0, listed_ns[listed_ns[side] > 0 ? side : other(side)]);
  }
  if (const auto side = only_caller(state.result))
    set_note(state.result, NoteKind::one_sided, "only " + name_of(*side) + " makes this call");
  set_verdict(state.result, Verdict::unsure, side_count);
}

// A fault counts only in a fresh process, since an earlier row may have spoiled the shared one.
void check_in_shared_worker(Testbed& testbed, CheckedRow& state, Sides<KeptWorker>& kept) {
  const CheckedRow unchecked = state;
  check_sides(testbed, state, kept, {true});
  const std::optional<Status> status = state.result.sides[kBase].status;
  if (status == Status::ok || status == Status::unsupported) return;
  kept = {};
  state = unchecked;
  check_sides(testbed, state, kept, {});
}

}  // namespace

void check_row(Testbed& testbed, CheckedRow& state, Sides<KeptWorker>& kept,
               std::size_t row_count) {
  if (is_part(state.result)) return take_part_from_listing(state, testbed.builds.size());
  const auto is_dear = [&](const ProvenBuild& build) {
    return !build.forks && starts_slowly(build) &&
           build.start_ns * static_cast<double>(row_count) > kMostStartsNs;
  };
  const ProvenBuild& base = testbed.builds.front();
  const bool is_long_check = !testbed.settings.times_rows && testbed.builds.size() == 1 &&
                             row_count > kMostRowsCheckedApart && !is_dear(base);
  is_long_check
      ? check_in_shared_worker(testbed, state, kept)
      : check_sides(testbed, state, kept, {is_dear(base), is_dear(testbed.builds.back())});
}

}  // namespace opdiff
