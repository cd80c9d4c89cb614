// An annotated operator: copy this file to add one.

#include <cmath>

#include "operators/registry/lanes.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff::log_softmax_operator {
namespace {

// Refuses what makes no sense, and states the tensors, the work and the tolerance.
Signature describe(Params& params) {
  const Shape data = params.shape("data");
  const std::int64_t length = lanes_of(params).length;
  const auto count = static_cast<double>(element_count(data));
  // Backward multiplies forward's error by a sum of gradients, which in the worst of many lanes is
  // four times its usual size.
  const double tolerance = softmax_tolerance(params);
  return {
      .inputs = {{"data", data}},
      .outputs = {{"output", data}},
      .forward = {5 * count, tolerance},
      .backward = {5 * count, 4 * tolerance},
      .caveat = length == 1 ? "checks nothing: over an axis of length 1 every result is 0" : ""};
}

// References are plain f64 loops: they define the right answer, and their speed does not matter.
std::vector<Expected> forward(const Params& params, const std::vector<Values>& inputs) {
  return {{log_softmax_of(inputs[0], lanes_of(params), params.real("temperature")), 1.0}};
}

// Backward gets the forward inputs, then the output's gradient.
std::vector<Expected> backward(const Params& params, const std::vector<Values>& inputs) {
  const Values y = std::move(forward(params, inputs)[0].values);
  const Values& dy = inputs[1];
  const double temperature = params.real("temperature");
  Values dx(y.size());
  for_each_lane(lanes_of(params), [&](auto first, auto end, auto step) {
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
    .hard_values = large_logits,
});

}  // namespace
}  // namespace opdiff::log_softmax_operator
