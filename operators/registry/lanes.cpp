#include "operators/registry/lanes.hpp"

#include <algorithm>
#include <cmath>

#include "operators/core/error.hpp"

namespace opdiff {

AxisSplit lanes_of(const Params& params) {
  return split_at_axis(params.shape("data"), params.integer("axis"));
}

Values log_softmax_of(const Values& x, const AxisSplit& lanes, double temperature) {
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

double softmax_tolerance(const Params& params) {
  const double temperature = params.real("temperature");
  if (temperature < 1e-3 || temperature > 1e6) {
    throw ParamError("temperature", "temperature must be from 0.001 to 1e6");
  }
  return tolerance_for(lanes_of(params).length) * std::max(1.0, 1 / temperature);
}

}  // namespace opdiff
