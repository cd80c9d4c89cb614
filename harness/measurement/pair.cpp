#include "harness/measurement/pair.hpp"

#include <algorithm>

#include "harness/measurement/slices.hpp"

namespace opdiff {

Visit WorkerPair::visit(const Row& row, const BatchPlan& plan,
                        const Sides<double>& call_estimate_ns) {
  Visit visit;
  visit.sample.calls = plan.calls;
  try {
    if (!workers_[kBase]) start();
    time_row(row, plan, call_estimate_ns, visit.sample);
  } catch (const WorkerFault& fault) {
    visit.sample.failed_side = active_;
    visit.sample.failure = fault.what();
    visit.hung = fault.kind == FaultKind::hang;
    discard();
    rig_.profile.charge("failed rounds");
  }
  return visit;
}

// Quick starters go one after the other, or their bound threads would only fight over the same
// CPUs. A framework's import runs on one thread, so two go at once.
void WorkerPair::start() {
  const std::vector<Side> order = random_order();
  if (threads_ > 1 && std::all_of(rig_.builds.begin(), rig_.builds.end(), starts_slowly)) {
    for (const Side side : order) workers_[side] = spawn_worker(rig_, side, threads_);
  }
  for (const Side side : order) {
    active_ = side;
    if (!workers_[side]) workers_[side] = spawn_worker(rig_, side, threads_);
    greet(rig_, side, *workers_[side]);
    workers_[side]->pause();
  }
  start_ns_ += rig_.profile.charge("starting and ending workers");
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
  if (rig_.builds.size() == 1) return {kBase};
  const Side first = kSides.at(rig_.random() % 2);
  return {first, other(first)};
}

TimingRequest WorkerPair::request_for(Side side, const BatchPlan& plan,
                                      std::int64_t warmup_calls) const {
  return {warmup_calls,       1,
          plan.calls[side],   rig_.settings.timing,
          rig_.settings.cold, rig_.settings.delay[side]};
}

void WorkerPair::take_turns(const BatchPlan& plan, const Sides<double>& call_estimate_ns,
                            RoundSample& sample) {
  for (const Side side : turn_order(plan.turns, rig_.random)) {
    if (!workers_[side]) continue;
    std::vector<std::int64_t>& batches_ns = sample.batches_ns[side];
    const TimingRequest request = request_for(
        side, plan, batches_ns.empty() ? plan.first_warmup[side] : plan.turn_warmup[side]);
    batches_ns.push_back(turn_to(side).time_batches_ns(request, call_estimate_ns[side]).front());
    sample.order += side == kBase ? 'b' : 'n';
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
  for (int turn = 0; turn < plan.turns; ++turn) {
    active_ = random_order().front();
    const Sides<std::int64_t> times_ns =
        time_in_slices({workers_[kBase].get(), workers_[kNew].get()}, rig_.arena, batch, active_);
    for (const Side side : kSides) sample.batches_ns[side].push_back(times_ns[side]);
    sample.order += 's';
  }
}

void WorkerPair::time_row(const Row& row, const BatchPlan& plan,
                          const Sides<double>& call_estimate_ns, RoundSample& sample) {
  const Program program = rig_.arena.program_for(row);
  rig_.profile.charge("filling tensors");
  bool is_sliced = plan.slice_ns > 0 && !rig_.settings.cold && rig_.builds.size() > 1;
  for (const Side side : random_order()) {
    if (!turn_to(side).prepare(program).is_sliceable) is_sliced = false;
  }
  rig_.profile.charge("mapping and preparing");

  is_sliced ? take_slices(plan, call_estimate_ns, sample)
            : take_turns(plan, call_estimate_ns, sample);
  double timed_ns = 0;
  for (const Side side : kSides) {
    for (const std::int64_t ns : sample.batches_ns[side]) timed_ns += static_cast<double>(ns);
    if (workers_[side]) sample.disturbances[side] = workers_[side]->take_disturbance();
  }
  const double turns_ns = rig_.profile.charge("warming up and switching");
  rig_.profile.move(std::min(timed_ns, turns_ns), "warming up and switching", "timed calls");

  for (const Side side : Sides<Side>{active_, other(active_)}) {
    if (workers_[side]) turn_to(side).release();
  }
  workers_[active_]->pause();
  rig_.profile.charge("mapping and preparing");
}

}  // namespace opdiff
