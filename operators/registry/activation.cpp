#include <algorithm>
#include <cmath>

#include "operators/core/activations.hpp"
#include "operators/registry/attributes.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff::activation_operator {
namespace {

Signature describe(Params& params) {
  const Activation activation = activation_of(params);
  const ActivationKind& kind = *activation.kind;
  if (activation.alpha == kind.alpha) params.unset("alpha");
  if (activation.beta == kind.beta) params.unset("beta");
  if (params.is("from_output", "false")) params.unset("from_output");
  const bool is_monotonic = activation.alpha >= 0 || kind.beta.has_value();
  if (params.has("from_output") && !(kind.has_slope_from_output && is_monotonic))
    throw ParamError("from_output", "the slope of this " + kind.name +
                                        " does not follow from its output; leave out from_output");
  if (params.is("init", "arange") && kind.name == "exp")
    throw InputError("exp of init=arange overflows; choose another init");
  const Shape data = params.shape("data");
  // A power magnifies the rounding of the logarithm that it is computed from.
  const Work work{
      kind.flops * static_cast<double>(element_count(data)),
      tolerance_for(1) * (kind.name == "pow" ? std::max(1.0, std::abs(activation.beta)) : 1)};
  return {.inputs = {{.name = "data",
                      .shape = data,
                      .fill = activation.needs_positive_input() ? Fill::positive : Fill::normal,
                      .last_bit = LastBit::set}},
          .outputs = {{"output", data}},
          .forward = work,
          .backward = work,
          .has_backward = kind.slope != nullptr,
          .has_channels = data.size() > 2 && data.size() <= 5};
}

// Most of these functions are differences of terms of about 1, times their constants.
double size_of_terms(const Activation& activation) {
  const bool is_clip = activation.kind->name.starts_with("clip");
  const double divisor = activation.kind->name == "soft_relu" ? std::abs(activation.alpha) : 1;
  return is_clip ? 0 : std::max({1 / divisor, std::abs(activation.alpha), 1.0});
}

std::vector<Expected> forward(const Params& params, const std::vector<Values>& inputs) {
  const Activation activation = activation_of(params);
  Values y = inputs[0];
  for (double& value : y) value = activation.value(value);
  return {{std::move(y), size_of_terms(activation)}};
}

std::vector<Expected> backward(const Params& params, const std::vector<Values>& inputs) {
  const Activation activation = activation_of(params);
  Values dx = inputs[1];
  for (std::size_t i = 0; i < dx.size(); ++i) dx[i] *= activation.slope(inputs[0][i]);
  return {{std::move(dx), size_of_terms(activation) * root_mean_square(inputs[1])}};
}

// The exponential inside most of these overflows from 89 on, where the function itself does not.
std::vector<HardValues> hard_values(const Params& params, Pass /*pass*/) {
  const Activation activation = activation_of(params);
  if (activation.needs_positive_input())
    return {{"magnitudes far from 1", [](double x) { return std::pow(x, 4); }, 4}};
  const double factor = activation.kind->name == "exp" ? 20 : 40;
  return {{"large magnitudes", [=](double x) { return factor * x; }, factor}};
}

const Registration registration(with_data_layout({
    .name = "Activation",
    .summary = "One of the family of activation functions, of each element",
    .params = {{"data"},
               {"act_type", ParamKind::choice, Presence::required, "", activation_names()},
               {"alpha", ParamKind::real, Presence::optional},
               {"beta", ParamKind::real, Presence::optional},
               attribute("from_output", ParamKind::boolean)},
    .describe = describe,
    .forward = forward,
    .backward = backward,
    .hard_values = hard_values,
}));

}  // namespace
}  // namespace opdiff::activation_operator
