#include "harness/sampling/gpu_profiles.hpp"

#include <algorithm>

#include "harness/statistics/sign_test.hpp"

namespace opdiff {
namespace {

constexpr std::int64_t kTimedBatches = 5;
// The profiler keeps every launch, and takes long to read them.
constexpr std::int64_t kMostProfiledCalls = 20;

CallProfile profile_of_kernels(Worker& worker, Timing timing, double side_ns) {
  const double rough_ns =
      std::max(1.0, static_cast<double>(
                        worker.time_batches_ns({.warmup_calls = 2, .timing = timing}, 0).front()));
  const auto calls = 1 + static_cast<std::int64_t>(side_ns / kTimedBatches / rough_ns);
  const std::vector<std::int64_t> batches_ns = worker.time_batches_ns(
      {.batches = kTimedBatches, .calls = calls, .timing = timing}, rough_ns);
  CallProfile profile{
      .call_ns = median({batches_ns.begin(), batches_ns.end()}) / static_cast<double>(calls),
      .is_of_gpu = true};
  double busy_ns = 0;
  for (const GpuKernel& kernel : worker.gpu_kernels(std::min(calls, kMostProfiledCalls))) {
    profile.stacks.push_back({{kernel.name}, Activity::working, kernel.ns});
    busy_ns += kernel.ns;
  }
  if (busy_ns < profile.call_ns)
    profile.stacks.push_back({{"the GPU is idle"}, Activity::waiting, profile.call_ns - busy_ns});
  profile.call_ns = std::max(profile.call_ns, busy_ns);
  return profile;
}

}  // namespace

Sides<CallProfile> profile_on_gpu(Testbed& testbed, const Row& row, double side_ns) {
  const Program program = testbed.arena.program_for(row);
  Sides<CallProfile> profiles;
  for (const Side side : kSides) {
    const std::unique_ptr<Worker> worker = spawn_worker(testbed, side, row.threads);
    greet(testbed, side, *worker);
    worker->prepare(program);
    profiles[side] = profile_of_kernels(*worker, testbed.settings.timing, side_ns);
  }
  testbed.profile.charge("sampling");
  return profiles;
}

}  // namespace opdiff
