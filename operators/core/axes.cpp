#include "operators/core/axes.hpp"

#include <algorithm>

#include "operators/core/elements.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

// TF32 keeps ten bits of each factor, so a product can be off by 2^-9. The worst element of many
// reaches about twice that, relative to the size of its terms.
constexpr double kTf32Tolerance = 6e-3;
// Sums of 16-bit numbers are expected to be kept in f32. What is stored on the way is rounded by
// half a step each time, and may be a few times the typical size that errors are measured against.
constexpr double kShortTypeSteps = 6;

double tolerance_in(ElementType type, double f32_tolerance) {
  const double epsilon = limits_of(type).epsilon;
  return element_bytes(type) == 2 ? f32_tolerance + kShortTypeSteps * epsilon
                                  : f32_tolerance * epsilon / limits_of(ElementType::f32).epsilon;
}

// Products of two ranges would overflow, and of two subnormal numbers vanish, so only `uniform` is
// for more than the first input. An input that the operator has its own values for keeps them.
bool apply_init(Fill init, std::vector<TensorSpec>& inputs) {
  bool has_applied = false;
  for (TensorSpec& input : inputs) {
    if (input.role == Role::input && input.fill == Fill::normal) {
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
      axis("precision", {"f32", "tf32", "f64", "bf16", "f16"}),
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
      tensor.type = tensor.needs_f32 && element_bytes(type) == 2 ? ElementType::f32 : type;
      tensor.channels_last = params.is("memory_format", "channels_last") && tensor.shape.size() > 2;
    }
  }
  const bool rounds_factors =
      (op.products || signature.multiplies_matrices) && params.is("precision", "tf32");
  for (Work* work : {&signature.forward, &signature.backward})
    work->tolerance = tolerance_in(type, work->tolerance) + (rounds_factors ? kTf32Tolerance : 0);
}

}  // namespace opdiff
