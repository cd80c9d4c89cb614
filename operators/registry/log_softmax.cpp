// The shortest complete operator: copy this file to add one.

#include <algorithm>
#include <cmath>

#include "operators/core/error.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff {
namespace {

// Refuses what makes no sense, and states the tensors, the work and the tolerance.
Signature describe(Params& params) {
  const Shape data = params.shape("data");
  const double temperature = params.real("temperature");
  if (temperature < 1e-3 || temperature > 1e6) {
    throw ParamError("temperature", "temperature must be from 0.001 to 1e6");
  }
  const std::int64_t length = split_at_axis(data, params.integer("axis")).length;
  const auto count = static_cast<double>(element_count(data));
  // A low temperature magnifies the rounding of what goes into exp. Backward multiplies forward's
  // error by a sum of gradients, which in the worst of many lanes is four times its usual size.
  const double tolerance = tolerance_for(length) * std::max(1.0, 1 / temperature);
  return {
      .inputs = {{"data", data}},
      .outputs = {{"output", data}},
      .forward = {5 * count, tolerance},
      .backward = {5 * count, 4 * tolerance},
      .caveat = length == 1 ? "checks nothing: over an axis of length 1 every result is 0" : ""};
}

// Calls visit(first, end, step) for each run of indices along the axis.
template <typename Visit>
void for_each_lane(const Params& params, Visit visit) {
  const AxisSplit split = split_at_axis(params.shape("data"), params.integer("axis"));
  for (std::int64_t outer = 0; outer < split.outer; ++outer) {
    for (std::int64_t inner = 0; inner < split.inner; ++inner) {
      const std::int64_t first = outer * split.length * split.inner + inner;
      visit(first, first + split.length * split.inner, split.inner);
    }
  }
}

// References are plain f64 loops: they are for being right, and are never the yardstick of speed.
std::vector<Expected> forward(const Params& params, const std::vector<Values>& inputs) {
  const Values& x = inputs[0];
  const double temperature = params.real("temperature");
  Values y(x.size());
  for_each_lane(params, [&](auto first, auto end, auto step) {
    double largest = x[first];
    for (auto i = first; i < end; i += step) largest = std::max(largest, x[i]);
    double sum = 0;
    for (auto i = first; i < end; i += step) sum += std::exp((x[i] - largest) / temperature);
    const double log_sum = std::log(sum);
    for (auto i = first; i < end; i += step) y[i] = (x[i] - largest) / temperature - log_sum;
  });
  return {{std::move(y), 1.0}};
}

// Backward gets the forward inputs, then the output's gradient.
std::vector<Expected> backward(const Params& params, const std::vector<Values>& inputs) {
  const Values y = std::move(forward(params, inputs)[0].values);
  const Values& dy = inputs[1];
  const double temperature = params.real("temperature");
  Values dx(y.size());
  for_each_lane(params, [&](auto first, auto end, auto step) {
    double sum = 0;
    for (auto i = first; i < end; i += step) sum += dy[i];
    for (auto i = first; i < end; i += step) dx[i] = (dy[i] - std::exp(y[i]) * sum) / temperature;
  });
  return {{std::move(dx), root_mean_square(dy) / temperature}};
}

// The order of the parameters is their order in a case's canonical spelling. Append new ones.
const Registration registration({
    .name = "log_softmax",
    .summary = "Logarithm of the softmax of data / temperature along one axis",
    .params = {{"data"},
               {"axis", ParamKind::integer, Presence::optional, "-1"},
               {"temperature", ParamKind::real, Presence::optional, "1"}},
    .describe = describe,
    .forward = forward,
    .backward = backward,
});

}  // namespace
}  // namespace opdiff
