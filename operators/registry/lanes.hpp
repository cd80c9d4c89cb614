#pragma once

// This is the reference code that softmax, log_softmax and softmax_cross_entropy share. A lane is
// one of the one-dimensional slices, along the chosen axis, that a softmax normalises.

#include <algorithm>
#include <cmath>

#include "operators/core/error.hpp"
#include "operators/core/operator.hpp"

namespace opdiff {

inline AxisSplit lanes_of(const Params& params) {
  return split_at_axis(params.shape("data"), params.integer("axis"));
}

// Calls callback(first, end, step) for each lane.
template <typename Callback>
void for_each_lane(const AxisSplit& split, Callback callback) {
  for (std::int64_t outer = 0; outer < split.outer; ++outer) {
    for (std::int64_t inner = 0; inner < split.inner; ++inner) {
      const std::int64_t first = outer * split.length * split.inner + inner;
      callback(first, first + split.length * split.inner, split.inner);
    }
  }
}

inline Values log_softmax_of(const Values& x, const AxisSplit& lanes, double temperature) {
  Values y(x.size());
  for_each_lane(lanes, [&](auto first, auto end, auto step) {
    double largest = x[first];
    for (auto i = first; i < end; i += step) largest = std::max(largest, x[i]);
    double sum = 0;
    for (auto i = first; i < end; i += step) sum += std::exp((x[i] - largest) / temperature);
    const double log_sum = std::log(sum);
    for (auto i = first; i < end; i += step) y[i] = (x[i] - largest) / temperature - log_sum;
  });
  return y;
}

// The tolerance grows at a low temperature, which magnifies the rounding of what goes into exp.
// Throws ParamError for a temperature that is out of range.
inline double softmax_tolerance(const Params& params) {
  const double temperature = params.real("temperature");
  if (temperature < 1e-3 || temperature > 1e6) {
    throw ParamError("temperature", "temperature must be from 0.001 to 1e6");
  }
  return tolerance_for(lanes_of(params).length) * std::max(1.0, 1 / temperature);
}

// exp overflows on these even in f64, unless each lane's maximum is subtracted first.
inline std::vector<HardValues> large_logits(const Params& params, Pass /*pass*/) {
  constexpr double kMagnitude = 1000;
  const double factor = kMagnitude * (params.has("temperature") ? params.real("temperature") : 1);
  return {{"large magnitudes", [=](double x) { return factor * x; }, kMagnitude}};
}

}  // namespace opdiff
