// The attributes of products and convolutions: their types, further inputs and tolerances.

#include <algorithm>
#include <cmath>

#include "operators/core/axes.hpp"
#include "operators/core/broadcast.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/core/fill.hpp"
#include "operators/core/post_ops.hpp"
#include "operators/registry/attributes.hpp"
#include "operators/registry/fused_reference.hpp"

namespace opdiff::fusion {

// An integer output is scaled to have about this size, so that few of its elements saturate.
constexpr double kTypicalSteps = 32;

constexpr std::array kQuantisers = {"data_scale",      "weight_scale",      "output_scale",
                                    "data_zero_point", "weight_zero_point", "output_zero_point"};

std::vector<ParamSpec> specs_of(Weighted kind) {
  using enum ParamKind;
  const std::vector<std::string> results = {"f32", "bf16", "f16", "s8", "u8", "s32"};
  std::vector<std::string> spreads = {"common", "channel"};
  if (kind == Weighted::matmul) spreads.insert(spreads.end(), {"group32", "group128"});
  std::vector<ParamSpec> specs = {
      attribute("data_type", choice, {"u8", "s8", "f32", "bf16", "f16"}),
      attribute("weight_type", choice, {"s8", "u8", "s4", "u4", "f32", "bf16", "f16"}),
      attribute("bias_type", choice, results),
      attribute("output_type", choice, results),
      attribute("data_scale", choice, {"common"}),
      attribute("weight_scale", text, spreads),
      attribute("output_scale", choice, {"common"}),
      attribute("data_zero_point", choice, {"common"}),
      attribute("weight_zero_point", text, spreads),
      attribute("output_zero_point", choice, {"common"}),
      attribute("post_ops", text,
                {"relu", "sum", "sum+relu", "gelu_erf", "gelu_tanh", "silu+mul", "add/axes1",
                 "add+relu", "mul/common", "clip"}),
      attribute("math_mode", choice, {"bf16", "f16", "any"}),
      layout_attribute("data_layout"),
      layout_attribute("weight_layout"),
      layout_attribute("output_layout")};
  if (kind != Weighted::matmul) return specs;
  specs.insert(specs.begin(), attribute("add_bias", text, {"axes-1", "common", "full"}));
  specs.push_back(attribute("weight_scale_type", choice, {"bf16", "f16", "f32"}));
  specs.push_back(attribute("weight_zero_point_type", choice, {"s8", "u8", "s4", "u4", "s32"}));
  return specs;
}

bool changes_values(const Params& params) {
  const auto is_set = [&](const char* name) { return params.has(name); };
  const auto is_integer_type = [&](const char* name) {
    return is_set(name) && is_integer(parse_name<ElementType>(params.text(name), name));
  };
  return is_set("post_ops") || is_set("add_bias") || std::ranges::any_of(kQuantisers, is_set) ||
         std::ranges::any_of(std::array{"data_type", "weight_type", "bias_type", "output_type"},
                             is_integer_type);
}

// The shapes are those that the library sees: groups are an axis, and a layer's rows are one.
std::vector<LayoutSlot> layout_slots(Weighted kind, const Params& params,
                                     const Signature& signature) {
  const Shape& data = signature.inputs[0].shape;
  Shape weight = signature.inputs[1].shape;
  const Shape& output = signature.outputs[0].shape;
  if (kind == Weighted::matmul) {
    return {{"data_layout", with_rank(data, output.size()), {"abx", nullptr, "abx"}},
            {"weight_layout", with_rank(weight, output.size()), {"abx", nullptr, "any"}},
            {"output_layout", output, {"abx", nullptr, "abx"}}};
  }
  if (kind == Weighted::fully_connected) {
    const std::int64_t rows = element_count(data) / weight[1];
    return {{"data_layout", {rows, weight[1]}, {"abx", nullptr, "any"}},
            {"weight_layout", weight, {"abx", nullptr, "any"}},
            {"output_layout", {rows, weight[0]}, {"abx", nullptr, "any"}}};
  }
  if (const std::int64_t groups = params.integer("num_group"); groups > 1) {
    weight[0] /= groups;
    weight.insert(weight.begin(), groups);
  }
  return {{"data_layout", data, {"abx", "axb", "any"}},
          {"weight_layout", weight, {"abx", "any", "any"}},
          {"output_layout", output, {"abx", "axb", "any"}}};
}

// The scales or zero points of the weights are a matrix: a row for each group of terms, and a
// column for each output channel. It has one row or one column where they do not vary.
Shape weight_spread(Weighted kind, Params& params, const std::string& name, const Shape& weight) {
  const std::string text = params.text(name);
  if (text == "common") return {1, 1};
  if (text == "channel") return {1, kind == Weighted::matmul ? weight.back() : weight.front()};
  const std::int64_t size =
      text.starts_with("group") ? parse_integer(text.substr(5)).value_or(0) : 0;
  if (size < 1 || kind != Weighted::matmul)
    throw ParamError(name,
                     name + " cannot be " + in_quotes(text) +
                         "; write common or channel, or for matmul a group's size as in group32");
  const std::int64_t terms = weight.end()[-2];
  if (terms % size != 0)
    throw ParamError(name, name + "=" + text + " does not divide the " + std::to_string(terms) +
                               " rows of rhs; choose a size that does");
  params.set(name, "group" + std::to_string(size));
  return {terms / size, weight.back()};
}

ElementType quantiser_type(Params& params, const std::string& quantiser, ElementType usual) {
  const std::string name = quantiser + "_type";
  if (params.is(name, name_of(usual))) params.unset(name);
  return params.has(name) ? parse_name<ElementType>(params.text(name), name) : usual;
}

void give_types(Params& params, Signature& signature) {
  std::vector<TensorSpec*> tensors = {&signature.inputs[0], &signature.inputs[1],
                                      &signature.outputs[0]};
  std::vector<std::string> others = {"weight_type", "output_type"};
  if (signature.inputs.size() > 2) {
    tensors.push_back(&signature.inputs[2]);
    others.emplace_back("bias_type");
  } else {
    params.unset("bias_type");
  }
  const std::vector<ElementType> types = normalise_types(params, others);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    tensors[i]->type = types[i];
    tensors[i]->type_rule = TypeRule::fixed;
  }
  TensorSpec& weight = signature.inputs[1];
  if (!is_integer(types[0])) return;
  if (!is_integer(weight.type))
    throw ParamError("weight_type", "integer data needs integer weights; write weight_type=s8");
  // Without VNNI, oneDNN adds pairs of products in 16 bits, which saturates unless the weights are
  // within 64 of 0. Under signed data it also halves them.
  weight.magnitude = 0.5;
  weight.last_bit = LastBit::clear;
}

// Adds the inputs that scale the factors, and gives the typical size of their product.
double quantise_factors(Weighted kind, Params& params, Signature& signature, double terms) {
  std::vector<TensorSpec>& inputs = signature.inputs;
  // Many post-operations do nothing of interest to large values.
  if (params.has("post_ops") && !is_integer(inputs[1].type))
    inputs[1].magnitude = 1 / std::sqrt(terms);
  const TensorSpec data = inputs[0];
  const TensorSpec weight = inputs[1];
  double size = typical_size(data) * typical_size(weight) * std::sqrt(terms);
  if (params.has("data_scale"))
    inputs.push_back(scale_tensor("data_scale", {1}, 1 / typical_size(data)));
  if (params.has("weight_scale")) {
    inputs.push_back(scale_tensor("weight_scale",
                                  weight_spread(kind, params, "weight_scale", weight.shape),
                                  1 / (typical_size(weight) * std::sqrt(terms)),
                                  quantiser_type(params, "weight_scale", ElementType::f32)));
  }
  for (const TensorSpec& input : inputs)
    size *= input.name.ends_with("_scale") ? input.magnitude : 1;
  if (params.has("data_zero_point")) inputs.push_back(zero_point_tensor("data_zero_point", {1}));
  if (params.has("weight_zero_point")) {
    inputs.push_back(zero_point_tensor(
        "weight_zero_point", weight_spread(kind, params, "weight_zero_point", weight.shape),
        quantiser_type(params, "weight_zero_point", ElementType::s32)));
  }
  return size;
}

// Adds the post-operation's input, and gives the typical size of its result.
double add_post_op(const PostOp& post_op, std::size_t index, double size, Signature& signature) {
  TensorSpec operand{.name = operand_name(index),
                     .shape = signature.outputs[0].shape,
                     .type_rule = TypeRule::fixed};
  const auto count = static_cast<double>(element_count(operand));
  if (const auto* activation = std::get_if<Activation>(&post_op)) {
    const std::string& name = activation->kind->name;
    if (activation->needs_positive_input() || activation->kind->slope == nullptr)
      throw InputError(name + " cannot be checked on a product's result; leave it out");
    const double largest =
        std::max(std::abs(activation->value(8 * size)), std::abs(activation->value(-8 * size)));
    if (largest > 1e30)
      throw InputError(name + " would overflow here; add scales, or leave it out");
    signature.forward.flops += activation->kind->flops * count;
    return std::max({std::abs(activation->value(size)), std::abs(activation->value(-size)), 1e-3});
  }
  signature.forward.flops += count;
  if (const auto* sum = std::get_if<SumOp>(&post_op)) {
    operand.type = sum->type;
    signature.inputs.push_back(operand);
    return std::hypot(size, sum->scale * typical_size(operand));
  }
  const auto& binary = std::get<BinaryOp>(post_op);
  operand.type = binary.type;
  operand.shape = masked_shape(binary.mask, operand.shape);
  if (binary.kind == BinaryKind::div) operand.fill = Fill::positive;
  signature.inputs.push_back(operand);
  return binary.kind == BinaryKind::mul   ? size * typical_size(operand)
         : binary.kind == BinaryKind::div ? size / typical_size(operand)
                                          : std::hypot(size, typical_size(operand));
}

void require_sense(const Params& params, const Signature& signature) {
  for (const auto& [name, tensor] : {std::pair{"data_zero_point", &signature.inputs[0]},
                                     {"weight_zero_point", &signature.inputs[1]}}) {
    if (params.has(name) && !is_integer(tensor->type))
      throw ParamError(
          name, std::string(name) +
                    " is for an integer tensor; leave it out, or give one a type such as u8");
  }
  for (const std::string name : {"weight_scale", "weight_zero_point"}) {
    if (params.has(name + "_type") && !params.has(name))
      throw ParamError(name + "_type",
                       name + "_type needs " + name + "; add that, as in " + name + "=channel");
  }
}

void set_tolerances(const Params& params, Signature& signature) {
  const ElementType output = signature.outputs[0].type;
  const bool has_groups = std::ranges::any_of(signature.inputs, [](const TensorSpec& input) {
    return input.name.starts_with("weight_") && input.shape[0] > 1;
  });
  // Sums of integers are exact. Only what follows them is done in f32.
  if (is_integer(signature.inputs[0].type) && !has_groups) {
    const bool is_bare = signature.inputs.size() == 2 && !params.has("post_ops");
    signature.forward.tolerance =
        is_bare ? 2 * limits_of(ElementType::f32).epsilon : tolerance_for(1);
  }
  const double rounding = !params.has("math_mode") ? 0
                          : params.is("math_mode", "f16")
                              ? kTf32Tolerance
                              : kReducedPrecisionSteps * limits_of(ElementType::bf16).epsilon;
  signature.forward.tolerance += std::max(rounding, storing_tolerance(params, output));
  double worst = rounding;
  for (const TensorSpec& input : signature.inputs)
    worst = std::max(worst, storing_tolerance(params, input.type));
  signature.backward.tolerance += worst;
}

void apply_attributes(Weighted kind, Params& params, Signature& signature) {
  const Shape& weight = signature.inputs[1].shape;
  if (kind == Weighted::matmul && std::min(signature.inputs[0].shape.size(), weight.size()) < 2)
    throw ParamError("rhs",
                     "with attributes, lhs and rhs need 2 or more axes; write a vector as in 1x64");
  const auto terms = static_cast<double>(
      kind == Weighted::matmul ? weight.end()[-2] : element_count(weight) / weight[0]);
  const std::vector<LayoutSlot> slots = layout_slots(kind, params, signature);
  normalise_layouts(params, slots);
  TensorSpec& output = signature.outputs[0];
  if (params.has("add_bias")) {
    const std::uint32_t mask =
        blaming("add_bias", [&] { return parse_mask(params.text("add_bias"), output.shape); });
    params.set("add_bias", format_mask(mask, output.shape));
    signature.inputs.push_back({"bias", masked_shape(mask, output.shape)});
  }
  const bool has_bias = signature.inputs.size() > 2;
  give_types(params, signature);
  require_sense(params, signature);
  if (params.is("math_mode", params.text("precision")) && is_integer(signature.inputs[1].type))
    params.unset("math_mode");
  double size = quantise_factors(kind, params, signature, terms);
  if (has_bias) size = std::hypot(size, typical_size(signature.inputs[2]));
  if (params.has("post_ops")) {
    if (slots[2].shape != output.shape)
      throw ParamError("post_ops",
                       "post_ops needs an output of 2 axes here; merge the leading axes of data");
    blaming("post_ops", [&] {
      const std::vector<PostOp> post_ops =
          parse_post_ops(params.text("post_ops"), output.shape, output.type);
      params.set("post_ops", format_post_ops(post_ops, output.shape, output.type));
      for (std::size_t i = 0; i < post_ops.size(); ++i)
        size = add_post_op(post_ops[i], i, size, signature);
    });
  }
  if (params.has("output_scale")) {
    signature.inputs.push_back(
        scale_tensor("output_scale", {1}, size / (is_integer(output.type) ? kTypicalSteps : 1)));
  } else if (is_integer(output.type) && size > 4 * limits_of(output.type).largest) {
    signature.caveat = "checks little: without scales, most results saturate";
  }
  if (params.has("output_zero_point"))
    signature.inputs.push_back(zero_point_tensor("output_zero_point", {1}));
  set_tolerances(params, signature);
  // A matmul's gradients are other products, of which its types and layouts say nothing.
  const auto is_named = [&](const std::string& name) { return params.has(name); };
  signature.has_backward =
      !changes_values(params) &&
      (kind != Weighted::matmul ||
       std::ranges::none_of(std::array{"weight_type", "output_type", "data_layout", "weight_layout",
                                       "output_layout"},
                            is_named));
  if (kind == Weighted::matmul && !signature.has_backward) params.set("mode", "training");
}

}  // namespace opdiff::fusion

namespace opdiff {

Operator with_attributes(Operator op, Weighted kind) {
  const Operator plain = op;
  const std::vector<ParamSpec> specs = fusion::specs_of(kind);
  op.params.insert(op.params.end(), specs.begin(), specs.end());
  op.describe = [=](Params& params) {
    Signature signature = plain.describe(params);
    if (std::ranges::any_of(specs, [&](const ParamSpec& spec) { return params.has(spec.name); }))
      fusion::apply_attributes(kind, params, signature);
    return signature;
  };
  op.forward = [=, describe = op.describe](const Params& params,
                                           const std::vector<Values>& inputs) {
    if (!fusion::changes_values(params))
      return evaluate_reference(plain, params, Pass::forward, inputs);
    Params described = params;
    return std::vector{fusion::fused_forward(kind, plain, describe(described), params, inputs)};
  };
  if (plain.products) {
    op.products = [=](const Params& params, Pass pass) {
      return fusion::changes_values(params) ? std::vector<Product>() : plain.products(params, pass);
    };
  }
  return kind == Weighted::matmul ? op : with_choice_of_gradients(op, {"data", "weights"});
}

}  // namespace opdiff
