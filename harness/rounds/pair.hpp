#pragma once

// Times one row on a pair of workers, one of each build. The two take turns on the same cores, so
// whatever disturbs the machine falls on both alike.

#include <memory>
#include <optional>

#include "harness/accuracy/check.hpp"
#include "harness/model/round.hpp"
#include "harness/rounds/batch_plan.hpp"
#include "harness/rounds/model_rows.hpp"
#include "harness/workers/testbed.hpp"
#include "harness/workers/worker.hpp"

namespace opdiff {

// A long call cannot be cut into batches, and the machine's speed changes more from one such call
// to the next than any threshold allows. So both sides make their call at once, and are stopped and
// continued in turn, each on a clock that leaves out the time it was stopped for.
struct SlicedBatch {
  Sides<TimingRequest> requests;
  double slice_ns = 0;
  Sides<double> expected_call_ns{};
};

// One batch's time for each side. Both workers are paused before and after. `active` starts as the
// side that leads, and names the side at fault if this throws.
Sides<std::int64_t> time_in_slices(const Sides<Worker*>& workers, Arena& arena,
                                   const SlicedBatch& batch, Side& active);

// A fresh worker for each side that the testbed has, of which only one runs at a time.
class WorkerPair {
 public:
  WorkerPair(Testbed& testbed, int threads) : testbed_(testbed), threads_(threads) {}
  WorkerPair(const WorkerPair&) = delete;
  WorkerPair& operator=(const WorkerPair&) = delete;
  ~WorkerPair() { discard(); }

  // Starts the workers if there are none. A fault ends up in the sample, and both are discarded,
  // so that the next row again meets two processes of the same age.
  // All parts of a model get their samples from the passes that the first of them causes.
  // With `checks`, the results are checked again after the timed calls.
  RoundSample time_row(CheckedRow& state, const BatchPlan& plan, bool checks);

  // What starting workers has taken since the last call of this.
  double take_start_ns() { return std::exchange(start_ns_, 0); }
  // The same for checking results.
  double take_check_ns() { return std::exchange(check_ns_, 0); }

 private:
  RoundSample time_program(CheckedRow& state, const BatchPlan& plan, bool checks);
  void start();
  void discard();
  Worker& turn_to(Side side);
  std::vector<Side> random_order();
  TimingRequest request_for(Side side, const BatchPlan& plan, std::int64_t warmup_calls) const;
  void take_turns(const BatchPlan& plan, const Sides<double>& call_estimate_ns,
                  RoundSample& sample);
  void take_slices(const BatchPlan& plan, const Sides<double>& call_estimate_ns,
                   RoundSample& sample);
  void prepare_and_time(const Program& program, const BatchPlan& plan,
                        const Sides<double>& call_estimate_ns, RoundSample& sample);
  void check_results(CheckedRow& state);
  void release();

  Testbed& testbed_;
  int threads_;
  Sides<std::unique_ptr<Worker>> workers_;
  std::optional<PartsSample> parts_;  // from the first of a model's parts that was timed
  bool retakes_turns_ = true;
  Side active_ = kBase;
  bool has_own_parents_ = false;
  double start_ns_ = 0;
  double check_ns_ = 0;
};

}  // namespace opdiff
