#pragma once

#include "harness/measurement/worker.hpp"

// A long call cannot be cut into batches, and the machine's speed changes more from one such call
// to the next than any threshold allows. So both sides make their call at once, and are stopped and
// continued in turn, each on a clock that leaves out the time it was stopped for.
namespace opdiff {

struct SlicedBatch {
  Sides<TimingRequest> requests;
  double slice_ns = 0;
  Sides<double> expected_call_ns{};
};

// One batch's time for each side. Both workers are paused before and after. `active` starts as the
// side that leads, and names the side at fault if this throws.
Sides<std::int64_t> time_in_slices(const Sides<Worker*>& workers, Arena& arena,
                                   const SlicedBatch& batch, Side& active);

}  // namespace opdiff
