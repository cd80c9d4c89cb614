#include "harness/measurement/pair.hpp"

#include <algorithm>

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

// One after the other: bound threads would only fight over the same CPUs.
void WorkerPair::start() {
  for (const Side side : random_order()) {
    active_ = side;
    workers_[side] = spawn_worker(rig_, side, threads_);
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
  workers_[other(side)]->pause();
  active_ = side;
  return *workers_[side];
}

Sides<Side> WorkerPair::random_order() {
  const Side first = kSides.at(rig_.random() % 2);
  return {first, other(first)};
}

void WorkerPair::time_row(const Row& row, const BatchPlan& plan,
                          const Sides<double>& call_estimate_ns, RoundSample& sample) {
  const Program program = rig_.arena.program_for(row);
  rig_.profile.charge("filling tensors");
  for (const Side side : random_order()) turn_to(side).prepare(program);
  rig_.profile.charge("mapping and preparing");

  double timed_ns = 0;
  for (const Side side : turn_order(plan.turns, rig_.random)) {
    std::vector<std::int64_t>& batches_ns = sample.batches_ns[side];
    const TimingRequest request{
        batches_ns.empty() ? plan.first_warmup[side] : plan.turn_warmup[side],
        1,
        plan.calls[side],
        rig_.settings.timing,
        rig_.settings.cold,
        rig_.settings.delay[side]};
    for (const std::int64_t ns : turn_to(side).time_batches_ns(request, call_estimate_ns[side])) {
      batches_ns.push_back(ns);
      sample.order += side == kBase ? 'b' : 'n';
      timed_ns += static_cast<double>(ns);
    }
  }
  const double turns_ns = rig_.profile.charge("warming up and switching");
  rig_.profile.move(std::min(timed_ns, turns_ns), "warming up and switching", "timed calls");

  for (const Side side : Sides<Side>{active_, other(active_)}) turn_to(side).release();
  workers_[active_]->pause();
  rig_.profile.charge("mapping and preparing");
}

}  // namespace opdiff
