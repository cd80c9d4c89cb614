#include "harness/statistics/observation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/statistics/sign_test.hpp"

namespace opdiff {
namespace {

// A coarse clock can report no time at all.
std::vector<double> times_per_call_ns(const RoundSample& sample, Side side) {
  std::vector<double> times_ns;
  times_ns.reserve(sample.batches_ns[side].size());
  for (const std::int64_t batch_ns : sample.batches_ns[side]) {
    times_ns.push_back(std::max(1.0, static_cast<double>(batch_ns)) /
                       static_cast<double>(sample.calls[side]));
  }
  return times_ns;
}

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// Disturbances only ever add time, so the slower half is dropped. The minimum alone would hang on
// one lucky batch.
double mean_of_faster_half(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  values.resize((values.size() + 1) / 2);
  return mean(values);
}

}  // namespace

std::optional<Observation> observe(const RoundSample& sample) {
  if (sample.failed_side) return std::nullopt;
  const std::vector<double> base_ns = times_per_call_ns(sample, kBase);
  const std::vector<double> new_ns =
      times_per_call_ns(sample, sample.batches_ns[kNew].empty() ? kBase : kNew);

  return Observation{std::log(mean_of_faster_half(new_ns) / mean_of_faster_half(base_ns)),
                     std::log(mean(new_ns) / mean(base_ns)),
                     {median(base_ns), median(new_ns)}};
}

}  // namespace opdiff
