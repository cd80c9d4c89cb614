#pragma once

#include <memory>
#include <optional>

#include "harness/measurement/batch_plan.hpp"
#include "harness/measurement/rig.hpp"
#include "harness/model/round.hpp"

namespace opdiff {

struct Visit {
  RoundSample sample;
  bool hung = false;
};

// A fresh worker for each side that the rig has, of which only one runs at a time.
class WorkerPair {
 public:
  WorkerPair(Rig& rig, int threads) : rig_(rig), threads_(threads) {}
  WorkerPair(const WorkerPair&) = delete;
  WorkerPair& operator=(const WorkerPair&) = delete;
  ~WorkerPair() { discard(); }

  // Starts the workers if there are none. A fault ends up in the sample, and both are discarded,
  // so that the next row again meets two processes of the same age.
  Visit visit(const Row& row, const BatchPlan& plan, const Sides<double>& call_estimate_ns);

  // What starting workers has taken since the last call of this.
  double take_start_ns() { return std::exchange(start_ns_, 0); }

 private:
  void start();
  void discard();
  Worker& turn_to(Side side);
  std::vector<Side> random_order();
  TimingRequest request_for(Side side, const BatchPlan& plan, std::int64_t warmup_calls) const;
  void take_turns(const BatchPlan& plan, const Sides<double>& call_estimate_ns,
                  RoundSample& sample);
  void take_slices(const BatchPlan& plan, const Sides<double>& call_estimate_ns,
                   RoundSample& sample);
  void time_row(const Row& row, const BatchPlan& plan, const Sides<double>& call_estimate_ns,
                RoundSample& sample);

  Rig& rig_;
  int threads_;
  Sides<std::unique_ptr<Worker>> workers_;
  Side active_ = kBase;
  double start_ns_ = 0;
};

}  // namespace opdiff
