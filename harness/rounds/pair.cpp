#include "harness/rounds/pair.hpp"

#include <algorithm>
#include <numeric>

#include "harness/accuracy/after_timing.hpp"
#include "harness/rounds/steal_watch.hpp"
#include "harness/system/inspection.hpp"

namespace opdiff {
namespace {

constexpr double kSleepPollNs = 200 * kMicrosecondNs;

// A sleep would run on while the worker is stopped, and so be left out of its time. The slice of a
// worker that sleeps therefore lasts until it wakes.
bool answers_in_slice(Worker& worker, double slice_ns) {
  if (worker.answers_within(slice_ns)) return true;
  const std::int64_t start_ns = now_ns();
  while (is_asleep(worker.pid()) &&
         static_cast<double>(now_ns() - start_ns) < worker.timeout_ns()) {
    if (worker.answers_within(kSleepPollNs)) return true;
  }
  return false;
}

bool is_timed_in_parts(const CheckedRow& state) {
  const std::optional<ListedRow>& listed = state.row.use.listed;
  return is_part(state.result) || (listed && listed->times_whole_with_parts);
}

// A turn that the hypervisor spoiled is taken again, but only once.
template <typename Turn>
auto unless_robbed(StealWatch& watch, bool retakes, double expected_ns, Turn take_turn) {
  const auto times_ns = take_turn();
  const double taken_ns = std::accumulate(times_ns.begin(), times_ns.end(), 0.0);
  return retakes && watch.was_robbed(expected_ns, taken_ns) ? take_turn() : times_ns;
}

}  // namespace

Sides<std::int64_t> time_in_slices(const Sides<Worker*>& workers, Arena& arena,
                                   const SlicedBatch& batch, Side& active) {
  Sides<std::optional<std::int64_t>> stopped_at_ns;
  Sides<std::optional<std::int64_t>> times_ns;
  Sides<double> run_ns{};
  // A first slice of half the length keeps either side from leading on average.
  for (double slice_ns = batch.slice_ns / 2; !times_ns[kBase] || !times_ns[kNew];
       slice_ns = batch.slice_ns) {
    Worker& worker = *workers[active];
    const std::int64_t start_ns = now_ns();
    if (const auto stopped_ns = stopped_at_ns[active]) {
      arena.add_stopped_time(active, start_ns - *stopped_ns);
      worker.resume();
    } else {
      TimingRequest request = batch.requests[active];
      request.stopped_offset = Arena::stopped_time_offset(active);
      worker.begin_timing(request);
    }
    const bool runs_alone = times_ns[other(active)].has_value();
    if (runs_alone || answers_in_slice(worker, slice_ns) || run_ns[active] > worker.timeout_ns()) {
      times_ns[active] =
          worker.end_timing(batch.requests[active], batch.expected_call_ns[active]).front();
    }
    worker.pause();
    stopped_at_ns[active] = now_ns();
    run_ns[active] += static_cast<double>(now_ns() - start_ns);
    if (!runs_alone) active = other(active);
  }
  return {times_ns[kBase].value(), times_ns[kNew].value()};
}

RoundSample WorkerPair::time_row(CheckedRow& state, const BatchPlan& plan, bool checks) {
  if (!is_timed_in_parts(state)) return time_program(state, plan, checks);
  if (!parts_) {
    parts_.emplace();
    parts_->whole = time_program(state, plan, false);
  }
  return is_part(state.result) ? sample_of_part(*parts_, state.row.use.listed.value())
                               : parts_->whole;
}

RoundSample WorkerPair::time_program(CheckedRow& state, const BatchPlan& plan, bool checks) {
  RoundSample sample;
  sample.calls = plan.calls;
  const bool times_parts = is_timed_in_parts(state);
  // A worker keeps its parts' times of every batch, and could not tell which one was dropped.
  retakes_turns_ = !times_parts;
  try {
    if (!workers_[kBase]) start();
    Arena& arena = testbed_.arena;
    Program program =
        checks ? arena.program_for(state.row) : arena.unchecked_program_for(state.row);
    program.times_parts = times_parts;
    prepare_and_time(program, plan, timed_call_ns(state), sample);
    if (checks && !has_own_tensors(state.row.signature)) check_results(state);
    for (const Side side : times_parts ? random_order() : std::vector<Side>())
      parts_.value().batches_ns[side] = ask_for_parts(turn_to(side));
    release();
  } catch (const WorkerFault& fault) {
    sample.failed_side = active_;
    sample.failure = fault.what();
    sample.hung = fault.kind == FaultKind::hang;
    discard();
    testbed_.profile.charge("failed rounds");
  }
  return sample;
}

// Workers start one after the other, or their bound threads would fight over the same CPUs. Two
// that declare a start on one thread start at once, and so do parents.
void WorkerPair::start() {
  const std::vector<Side> order = random_order();
  // After a fault, the other rows still get their first time from this round's parents.
  if (!std::exchange(has_own_parents_, true)) renew_parents(testbed_, order, threads_);
  const bool start_at_once = threads_ > 1 && testbed_.builds.front().traits.starts_serially &&
                             testbed_.builds.back().traits.starts_serially;
  for (const Side side : order) {
    active_ = side;
    if (start_at_once) workers_[side] = spawn_worker(testbed_, side, threads_);
  }
  for (const Side side : order) {
    active_ = side;
    if (!workers_[side]) workers_[side] = spawn_worker(testbed_, side, threads_);
    greet(testbed_, side, *workers_[side]);
    workers_[side]->pause();
  }
  start_ns_ += testbed_.profile.charge("starting and ending workers");
}

void WorkerPair::discard() {
  for (const auto& worker : workers_) {
    if (worker) worker->kill();
  }
  workers_ = {};
}

Worker& WorkerPair::turn_to(Side side) {
  if (workers_[other(side)]) workers_[other(side)]->pause();
  active_ = side;
  return *workers_[side];
}

std::vector<Side> WorkerPair::random_order() {
  if (testbed_.builds.size() == 1) return {kBase};
  const Side first = kSides.at(testbed_.random() % 2);
  return {first, other(first)};
}

TimingRequest WorkerPair::request_for(Side side, const BatchPlan& plan,
                                      std::int64_t warmup_calls) const {
  return {warmup_calls,           plan.batches,
          plan.calls[side],       testbed_.settings.timing,
          testbed_.settings.cold, testbed_.settings.delay[side]};
}

void WorkerPair::take_turns(const BatchPlan& plan, const Sides<double>& call_estimate_ns,
                            RoundSample& sample) {
  StealWatch watch(first_cpus(testbed_, threads_));
  for (const Side side : turn_order(plan.turns, testbed_.random)) {
    if (!workers_[side]) continue;
    std::vector<std::int64_t>& batches_ns = sample.batches_ns[side];
    TimingRequest request = request_for(
        side, plan, batches_ns.empty() ? plan.first_warmup[side] : plan.turn_warmup[side]);
    request.copies_code = plan.copies_code && batches_ns.empty();
    const double expected_ns =
        call_estimate_ns[side] * static_cast<double>(request.batches * request.calls);
    const auto take_turn = [&] {
      return turn_to(side).time_batches_ns(request, call_estimate_ns[side]);
    };
    std::ranges::copy(unless_robbed(watch, retakes_turns_, expected_ns, take_turn),
                      std::back_inserter(batches_ns));
    sample.order.append(plan.batches, side == kBase ? 'b' : 'n');
  }
}

void WorkerPair::take_slices(const BatchPlan& plan, const Sides<double>& call_estimate_ns,
                             RoundSample& sample) {
  for (const Side side : random_order()) {
    turn_to(side).time_batches_ns({.warmup_calls = plan.first_warmup[side], .batches = 0},
                                  call_estimate_ns[side]);
  }
  workers_[active_]->pause();
  const SlicedBatch batch{
      {request_for(kBase, plan, 0), request_for(kNew, plan, 0)}, plan.slice_ns, call_estimate_ns};
  StealWatch watch(first_cpus(testbed_, threads_));
  const double expected_ns = call_estimate_ns[kBase] * static_cast<double>(plan.calls[kBase]) +
                             call_estimate_ns[kNew] * static_cast<double>(plan.calls[kNew]);
  for (int turn = 0; turn < plan.turns; ++turn) {
    const Sides<std::int64_t> times_ns = unless_robbed(watch, retakes_turns_, expected_ns, [&] {
      active_ = random_order().front();
      return time_in_slices({workers_[kBase].get(), workers_[kNew].get()}, testbed_.arena, batch,
                            active_);
    });
    for (const Side side : kSides) sample.batches_ns[side].push_back(times_ns[side]);
    sample.order += 's';
  }
}

void WorkerPair::prepare_and_time(const Program& program, const BatchPlan& plan,
                                  const Sides<double>& call_estimate_ns, RoundSample& sample) {
  testbed_.profile.charge("filling tensors");
  bool is_sliced = plan.slice_ns > 0 && !testbed_.settings.cold && testbed_.builds.size() > 1;
  for (const Side side : random_order()) {
    if (!turn_to(side).prepare(program).is_sliceable) is_sliced = false;
  }
  testbed_.profile.charge("mapping and preparing");

  is_sliced ? take_slices(plan, call_estimate_ns, sample)
            : take_turns(plan, call_estimate_ns, sample);
  double timed_ns = 0;
  for (const Side side : kSides) {
    for (const std::int64_t ns : sample.batches_ns[side]) timed_ns += static_cast<double>(ns);
    if (workers_[side]) sample.disturbances[side] = workers_[side]->take_disturbance();
  }
  const double turns_ns = testbed_.profile.charge("warming up and switching");
  testbed_.profile.move(std::min(timed_ns, turns_ns), "warming up and switching", "timed calls");
}

void WorkerPair::check_results(CheckedRow& state) {
  Sides<std::optional<LateResults>> results;
  for (const Side side : random_order())
    results[side] = call_after_timing(testbed_, state, side, turn_to(side));
  check_after_timing(testbed_, state, results);
  check_ns_ += testbed_.profile.charge("checking accuracy");
}

void WorkerPair::release() {
  for (const Side side : Sides<Side>{active_, other(active_)}) {
    if (workers_[side]) turn_to(side).release();
  }
  workers_[active_]->pause();
  testbed_.profile.charge("mapping and preparing");
}

}  // namespace opdiff
