#include "harness/model/training.hpp"

#include <cmath>

namespace opdiff {

std::array<double, 2> total_ns(const std::vector<TrainingStep>& steps, StepRange range) {
  std::array<double, 2> total{};
  for (std::size_t step = range.first; step <= range.last; ++step) {
    for (std::size_t side = 0; side < total.size(); ++side)
      total[side] += steps.at(step).time_ns[side];
  }
  return total;
}

std::array<double, 2> mean_ns(const std::vector<TrainingStep>& steps, StepRange range) {
  const auto [base_ns, new_ns] = total_ns(steps, range);
  const auto count = static_cast<double>(range.last - range.first + 1);
  return {base_ns / count, new_ns / count};
}

bool have_parted(const TrainingStep& step) {
  const auto [base, changed] = step.loss;
  if (std::isnan(base) || std::isnan(changed)) return std::isnan(base) != std::isnan(changed);
  return std::abs(base - changed) > kPartingDifference * std::max(std::abs(base), kLeastLoss);
}

Divergence divergence_of(const Training& training) {
  for (const TrainingCall& call : training.calls) {
    for (const CallProbe& probe : call.probes) {
      if (!probe.faults[0].empty() || !probe.faults[1].empty()) return Divergence::wrong;
    }
  }
  return training.parting_step ? Divergence::drift : Divergence::none;
}

}  // namespace opdiff
