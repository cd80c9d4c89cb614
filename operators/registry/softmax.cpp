#include <algorithm>
#include <cmath>

#include "operators/registry/lanes.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff::softmax_operator {
namespace {

// Backward's error is forward's times a gradient, which at worst is four times its usual size.
Signature describe(Params& params) {
  const Shape data = params.shape("data");
  const auto count = static_cast<double>(element_count(data));
  const double tolerance = softmax_tolerance(params);
  return {.inputs = {{"data", data}},
          .outputs = {{"output", data}},
          .forward = {5 * count, tolerance},
          .backward = {4 * count, 4 * tolerance},
          .caveat = lanes_of(params).length == 1
                        ? "checks nothing: over an axis of length 1 every result is 1"
                        : ""};
}

std::vector<Expected> forward(const Params& params, const std::vector<Values>& inputs) {
  Values y = log_softmax_of(inputs[0], lanes_of(params), params.real("temperature"));
  for (double& value : y) value = std::exp(value);
  return {{std::move(y), 1 / static_cast<double>(lanes_of(params).length)}};
}

std::vector<Expected> backward(const Params& params, const std::vector<Values>& inputs) {
  const Values y = std::move(forward(params, inputs)[0].values);
  const Values& dy = inputs[1];
  const double temperature = params.real("temperature");
  Values dx(y.size());
  for_each_lane(lanes_of(params), [&](auto first, auto end, auto step) {
    double sum = 0;
    for (auto i = first; i < end; i += step) sum += dy[i] * y[i];
    for (auto i = first; i < end; i += step) dx[i] = y[i] * (dy[i] - sum) / temperature;
  });
  return {
      {std::move(dx), *std::max_element(y.begin(), y.end()) * root_mean_square(dy) / temperature}};
}

const Registration registration({
    .name = "softmax",
    .summary = "Softmax of data / temperature along one axis",
    .params = {{"data"},
               {"axis", ParamKind::integer, Presence::optional, "-1"},
               {"temperature", ParamKind::real, Presence::optional, "1"}},
    .describe = describe,
    .forward = forward,
    .backward = backward,
    .hard_values = large_logits,
});

}  // namespace
}  // namespace opdiff::softmax_operator
