#include "operators/core/axes.hpp"

#include <algorithm>

#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

double tolerance_in(ElementType type, double f32_tolerance) {
  const double epsilon = limits_of(type).epsilon;
  return is_reduced_precision(type) ? f32_tolerance + kReducedPrecisionSteps * epsilon
                                    : f32_tolerance * epsilon / limits_of(ElementType::f32).epsilon;
}

ElementType type_under(ElementType precision, const TensorSpec& tensor) {
  if (tensor.type_rule == TypeRule::fixed) return tensor.type;
  const bool accumulates = tensor.type_rule == TypeRule::accumulator || tensor.needs_f32;
  return accumulates ? info_of(precision).accumulator : precision;
}

// tf32 is a precision without being an element type: its tensors are f32.
std::vector<std::string> precision_names() {
  std::vector<std::string> names = names_of(ElementType());
  std::erase_if(names, [](auto& name) { return is_integer(parse_name<ElementType>(name, "")); });
  names.insert(names.begin() + 1, "tf32");
  return names;
}

// `init` fills only the first input, because the product of two `arange` inputs would overflow and
// that of two subnormal ones would vanish. `uniform` fills all. A fill that the operator chose
// stays.
bool apply_init(Fill init, std::vector<TensorSpec>& inputs) {
  bool has_applied = false;
  for (TensorSpec& input : inputs) {
    if (input.role == Role::input && input.fill == Fill::normal && !is_integer(input.type)) {
      input.fill = init;
      has_applied = true;
    }
    if (init != Fill::uniform) break;
  }
  return has_applied;
}

}  // namespace

const std::vector<ParamSpec>& common_params() {
  const auto axis = [](const std::string& name, const std::vector<std::string>& choices) {
    return ParamSpec{name, ParamKind::choice, Presence::optional, choices.front(), choices};
  };
  static const std::vector<ParamSpec> specs = {
      axis("precision", precision_names()),
      axis("memory_format", {"plain", "channels_last", "library"}),
      {"threads", ParamKind::integer, Presence::optional},
      axis("mode", {"training", "inference"}),
      axis("init", {"normal", "uniform", "arange", "subnormal"}),
  };
  return specs;
}

ElementType element_type_of(const Params& params) {
  if (!params.has("precision") || params.is("precision", "tf32")) return ElementType::f32;
  return parse_name<ElementType>(params.text("precision"), "precision");
}

void apply_axes(const Operator& op, Params& params, Signature& signature) {
  if (params.is("memory_format", "channels_last") && !signature.has_channels)
    params.set("memory_format", "plain");
  if (!apply_init(parse_name<Fill>(params.text("init"), "init"), signature.inputs))
    params.set("init", "normal");
  if (params.is("init", "subnormal"))
    signature.caveat = "checks little: a library may take subnormal numbers for 0";
  if (params.is("mode", "inference")) signature.has_backward = false;

  const ElementType type = element_type_of(params);
  for (auto* tensors :
       {&signature.inputs, &signature.outputs, &signature.composition.temporaries}) {
    for (TensorSpec& tensor : *tensors) {
      tensor.type = type_under(type, tensor);
      tensor.channels_last = params.is("memory_format", "channels_last") && tensor.shape.size() > 2;
    }
  }
  const bool rounds_factors =
      (op.products || signature.multiplies_matrices) && params.is("precision", "tf32");
  for (Work* work : {&signature.forward, &signature.backward})
    work->tolerance = tolerance_in(type, work->tolerance) + (rounds_factors ? kTf32Tolerance : 0);
}

}  // namespace opdiff
