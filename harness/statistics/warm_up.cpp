#include "harness/statistics/warm_up.hpp"

#include <algorithm>
#include <cmath>

#include "harness/model/comparison.hpp"
#include "harness/statistics/sign_test.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kWindowSteps = 5;
constexpr double kSettledFactor = 1.1;

double median_ns(const std::vector<TrainingStep>& steps, Side side, std::size_t first,
                 std::size_t count) {
  std::vector<double> times_ns;
  for (std::size_t step = first; step < std::min(first + count, steps.size()); ++step)
    times_ns.push_back(steps[step].time_ns[side]);
  return median(times_ns);
}

}  // namespace

StepRange parse_step_range(const std::string& text) {
  const std::vector<std::string> ends = split(text, '-');
  const std::int64_t first = ends.size() == 2 ? parse_integer(trim(ends[0])).value_or(-1) : -1;
  const std::int64_t last = ends.size() == 2 ? parse_integer(trim(ends[1])).value_or(-1) : -1;
  if (first < 0 || last < first)
    throw InputError(in_quotes(text) + " is not a range of steps; write one such as 10-49");
  return {static_cast<std::size_t>(first), static_cast<std::size_t>(last)};
}

StepRange steady_steps(const std::vector<TrainingStep>& steps) {
  const std::size_t half = steps.size() / 2;
  std::size_t warm_up = std::min<std::size_t>(1, half);
  for (const Side side : kSides) {
    if (std::isnan(steps[0].time_ns[side])) continue;
    const double limit_ns = kSettledFactor * median_ns(steps, side, half, steps.size());
    std::size_t step = 0;
    while (step < half && std::max(steps[step].time_ns[side],
                                   median_ns(steps, side, step, kWindowSteps)) > limit_ns)
      ++step;
    warm_up = std::max(warm_up, step);
  }
  return {warm_up, steps.size() - 1};
}

}  // namespace opdiff
