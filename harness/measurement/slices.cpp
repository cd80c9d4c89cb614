#include "harness/measurement/slices.hpp"

namespace opdiff {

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
    if (runs_alone || worker.answers_within(slice_ns) || run_ns[active] > worker.timeout_ns()) {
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

}  // namespace opdiff
