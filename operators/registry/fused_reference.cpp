#include "operators/registry/fused_reference.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "operators/core/broadcast.hpp"
#include "operators/core/post_ops.hpp"

namespace opdiff::fusion {
namespace {

using Inputs = std::map<std::string, std::pair<Shape, const Values*>>;

double common_value(const Inputs& inputs, const std::string& name, double fallback) {
  return inputs.contains(name) ? inputs.at(name).second->front() : fallback;
}

void dequantise_weights(Weighted kind, const Inputs& inputs, const Shape& shape, Values& weights) {
  const std::int64_t channels = kind == Weighted::matmul ? shape.back() : shape.front();
  const std::int64_t terms =
      kind == Weighted::matmul ? shape.end()[-2] : std::ssize(weights) / channels;
  for (const std::string name : {"weight_zero_point", "weight_scale"}) {
    if (!inputs.contains(name)) continue;
    const auto& [spread, values] = inputs.at(name);
    const bool is_scale = name == "weight_scale";
    for (std::int64_t i = 0; i < std::ssize(weights); ++i) {
      const std::int64_t channel = kind == Weighted::matmul ? i % channels : i / terms;
      const std::int64_t group = i / channels % terms / (terms / spread[0]);
      const double value = (*values)[group * spread[1] + channel % spread[1]];
      weights[i] = is_scale ? weights[i] * value : weights[i] - value;
    }
  }
}

double combine(BinaryKind kind, double left, double right) {
  switch (kind) {
    case BinaryKind::add:
      return left + right;
    case BinaryKind::sub:
      return left - right;
    case BinaryKind::mul:
      return left * right;
    case BinaryKind::div:
      return left / right;
    case BinaryKind::min:
      return std::min(left, right);
    case BinaryKind::max:
      break;
  }
  return std::max(left, right);
}

// The size that errors are measured against grows with what the operation does to an error.
void apply_binary(BinaryKind kind, const Shape& output, const Inputs::mapped_type& operand,
                  Expected& y) {
  const Values& values = *operand.second;
  for_each_broadcast(output, operand.first, {}, [&](auto index, auto at, auto /*none*/) {
    y.values[index] = combine(kind, y.values[index], values[at]);
  });
  const auto [least, most] =
      std::ranges::minmax(values, {}, [](double value) { return std::abs(value); });
  y.scale = kind == BinaryKind::mul   ? y.scale * std::abs(most)
            : kind == BinaryKind::div ? y.scale / std::abs(least)
                                      : std::hypot(y.scale, root_mean_square(values));
}

void apply_post_op(const PostOp& post_op, const Shape& output, const Inputs& inputs,
                   std::size_t index, Expected& y) {
  if (const auto* activation = std::get_if<Activation>(&post_op)) {
    double steepest = 0;
    for (double& value : y.values) {
      steepest = std::max(
          {steepest, std::abs(activation->slope(value)), std::abs(activation->slope(0.1))});
      value = activation->value(value);
    }
    y.scale = std::max(1.0, y.scale * steepest);
  } else if (const auto* sum = std::get_if<SumOp>(&post_op)) {
    Values terms = *inputs.at(operand_name(index)).second;
    for (double& term : terms) term = sum->scale * (term - static_cast<double>(sum->zero_point));
    apply_binary(BinaryKind::add, output, {output, &terms}, y);
  } else {
    apply_binary(std::get<BinaryOp>(post_op).kind, output, inputs.at(operand_name(index)), y);
  }
}

}  // namespace

Expected fused_forward(Weighted kind, const Operator& plain, const Signature& signature,
                       const Params& params, const std::vector<Values>& values) {
  Inputs inputs;
  for (std::size_t i = 0; i < values.size(); ++i)
    inputs[signature.inputs.at(i).name] = {signature.inputs[i].shape, &values[i]};
  const bool has_own_bias = kind != Weighted::matmul && inputs.contains("bias");
  std::vector<Values> factors(values.begin(), values.begin() + (has_own_bias ? 3 : 2));
  const double data_scale = common_value(inputs, "data_scale", 1);
  const double data_zero = common_value(inputs, "data_zero_point", 0);
  for (double& value : factors[0]) value = data_scale * (value - data_zero);
  dequantise_weights(kind, inputs, signature.inputs[1].shape, factors[1]);
  Expected y = std::move(evaluate_reference(plain, params, Pass::forward, factors).front());

  const TensorSpec& output = signature.outputs[0];
  if (has_own_bias) y.scale = std::max(y.scale, root_mean_square(factors[2]));
  if (params.has("add_bias")) apply_binary(BinaryKind::add, output.shape, inputs.at("bias"), y);
  std::size_t index = 0;
  for (const PostOp& post_op : parse_post_ops(params.has("post_ops") ? params.text("post_ops") : "",
                                              output.shape, output.type))
    apply_post_op(post_op, output.shape, inputs, index++, y);
  const double output_scale = common_value(inputs, "output_scale", 1);
  const double output_zero = common_value(inputs, "output_zero_point", 0);
  for (double& value : y.values) value = value / output_scale + output_zero;
  y.scale /= output_scale;
  return y;
}

}  // namespace opdiff::fusion
