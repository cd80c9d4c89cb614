#include "tests/support/random_params.hpp"

#include <map>

#include "operators/core/activations.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff {
namespace {

NamedTexts batch_norm(Dice& dice) {
  const Shape data = dice.shape(dice.between(2, 5));
  return {{"data", format_shape(data)},
          {"axis", dice.coin() ? "1" : dice.axis(data)},
          {"eps", dice.pick({"0.001", "0.01", "0.5"})},
          {"fix_gamma", dice.flag()},
          {"use_global_stats", dice.flag()},
          {"output_mean_var", dice.flag()}};
}

NamedTexts pooling(Dice& dice) {
  const Shape data = dice.shape(dice.between(3, 5));
  const std::size_t rank = data.size() - 2;
  return {{"data", format_shape(data)},
          {"kernel", dice.extents(rank, 1, 4)},
          {"stride", dice.extents(rank, 1, 3)},
          {"pad", dice.extents(rank, 0, dice.between(0, 2))},
          {"pool_type", dice.pick({"max", "avg", "sum", "lp"})},
          {"p_value", dice.pick({"1", "2", "3"})},
          {"pooling_convention", dice.pick({"valid", "full", "same"})},
          {"count_include_pad", dice.flag()},
          {"global_pool", dice.between(0, 15) == 0 ? "true" : "false"}};
}

NamedTexts fully_connected(Dice& dice) {
  return {{"data", format_shape(dice.shape(dice.between(1, 4)))},
          {"num_hidden", std::to_string(dice.extent())},
          {"no_bias", dice.flag()},
          {"flatten", dice.flag()}};
}

NamedTexts product(const Shape& lhs, const Shape& rhs, bool transpose_a, bool transpose_b) {
  return {{"lhs", format_shape(lhs)},
          {"rhs", format_shape(rhs)},
          {"transpose_a", transpose_a ? "1" : "0"},
          {"transpose_b", transpose_b ? "1" : "0"}};
}

NamedTexts dot(Dice& dice) {
  Shape lhs = dice.shape(dice.between(1, 3));
  Shape rhs = dice.shape(dice.between(1, 3));
  const bool transpose_a = dice.coin();
  const bool transpose_b = dice.coin();
  (transpose_b ? rhs.back() : rhs.front()) = transpose_a ? lhs.front() : lhs.back();
  return product(lhs, rhs, transpose_a, transpose_b);
}

NamedTexts batch_dot(Dice& dice) {
  Shape lhs = dice.shape(dice.between(3, 4));
  Shape rhs = lhs;
  const bool transpose_a = dice.coin();
  const bool transpose_b = dice.coin();
  rhs.end()[-2] = lhs.back();
  rhs.back() = dice.extent();
  if (transpose_a) std::swap(lhs.end()[-2], lhs.back());
  if (transpose_b) std::swap(rhs.end()[-2], rhs.back());
  return product(lhs, rhs, transpose_a, transpose_b);
}

NamedTexts broadcast_mul(Dice& dice) {
  const Shape full = dice.shape(dice.between(1, 5));
  NamedTexts params;
  for (const char* name : {"lhs", "rhs"}) {
    Shape shape(full.begin() + dice.between(0, dice.coin() ? 0 : std::ssize(full) - 1), full.end());
    for (std::int64_t& extent : shape) extent = dice.between(0, 3) == 0 ? 1 : extent;
    params.emplace_back(name, format_shape(shape));
  }
  return params;
}

NamedTexts log_softmax(Dice& dice) {
  const Shape data = dice.shape(dice.between(1, 4));
  return {{"data", format_shape(data)},
          {"axis", dice.axis(data)},
          {"temperature", dice.pick({"1", "0.5", "0.1", "3"})}};
}

NamedTexts convolution(Dice& dice) {
  Shape data = dice.shape(dice.between(3, 5));
  const std::size_t rank = data.size() - 2;
  const std::int64_t groups = dice.coin() ? 1 : dice.between(1, 3);
  data[1] *= groups;
  return {{"data", format_shape(data)},
          {"kernel", dice.extents(rank, 1, 4)},
          {"stride", dice.extents(rank, 1, dice.between(1, 3))},
          {"dilate", dice.extents(rank, 1, dice.between(1, 2))},
          {"pad", dice.extents(rank, 0, dice.between(0, 2))},
          {"num_filter", std::to_string(groups * dice.extent())},
          {"num_group", std::to_string(groups)},
          {"no_bias", dice.flag()}};
}

NamedTexts matmul(Dice& dice) {
  Shape lhs = dice.shape(dice.between(2, 5));
  Shape rhs = lhs;
  rhs.end()[-2] = lhs.back();
  rhs.back() = dice.extent();
  for (Shape* shape : {&lhs, &rhs}) {
    if (dice.coin()) continue;
    for (std::size_t axis = 0; axis + 2 < shape->size(); ++axis)
      (*shape)[axis] = dice.coin() ? 1 : (*shape)[axis];
    shape->erase(shape->begin(), shape->begin() + dice.between(0, std::ssize(*shape) - 2));
    if (dice.between(0, 3) == 0) *shape = {lhs.back()};
  }
  return {{"lhs", format_shape(lhs)}, {"rhs", format_shape(rhs)}};
}

std::string any_shape(Dice& dice) {
  return format_shape(dice.shape(dice.between(1, 5)));
}

NamedTexts unary(Dice& dice) {
  return {{"data", any_shape(dice)}};
}

NamedTexts elemwise_add(Dice& dice) {
  return {{"lhs", any_shape(dice)}};
}

NamedTexts add_n(Dice& dice) {
  return {{"args", any_shape(dice)}, {"num_args", std::to_string(dice.between(2, 7))}};
}

NamedTexts sum(Dice& dice) {
  const Shape data = dice.shape(dice.between(1, 5));
  NamedTexts params = {
      {"data", format_shape(data)}, {"keepdims", dice.flag()}, {"exclude", dice.flag()}};
  if (dice.between(0, 4) > 0) params.emplace_back("axis", dice.axis(data));
  if (params.size() > 3 && dice.coin()) params.back().second += "x" + dice.axis(data);
  return params;
}

// Two axes give too few cases of small extents, so the batch is longer.
NamedTexts cross_entropy(Dice& dice) {
  return {{"data", format_shape({dice.between(1, 200), dice.extent()})}};
}

NamedTexts sgd_update(Dice& dice) {
  return {{"weight", any_shape(dice)},
          {"lr", dice.pick({"0.1", "1", "0.003"})},
          {"wd", dice.pick({"0", "0.05"})},
          {"rescale_grad", dice.pick({"1", "0.25", "-2"})},
          {"clip_gradient", dice.pick({"-1", "0.3"})}};
}

NamedTexts gram(Dice& dice) {
  return {{"data", format_shape({dice.extent(), dice.between(1, 60)})}};
}

NamedTexts dot_sum(Dice& dice) {
  const std::int64_t inner = dice.extent();
  return {{"lhs", format_shape({dice.extent(), inner})},
          {"rhs", format_shape({inner, dice.extent()})},
          {"num_args", std::to_string(dice.between(2, 4))}};
}

NamedTexts deconvolution(Dice& dice) {
  NamedTexts params = convolution(dice);
  params.emplace_back("adj",
                      dice.extents(Params(params).shape("kernel").size(), 0, dice.between(0, 1)));
  return params;
}

NamedTexts activation(Dice& dice) {
  const ActivationKind& kind = activation_kinds()[dice.random() % activation_kinds().size()];
  NamedTexts params = {{"data", any_shape(dice)}, {"act_type", kind.name}};
  if (kind.alpha && dice.coin()) params.emplace_back("alpha", dice.pick({"0.25", "-2", "1.5"}));
  if (kind.beta && dice.coin()) params.emplace_back("beta", dice.pick({"0.5", "3", "-1"}));
  return params;
}

NamedTexts layer_norm(Dice& dice) {
  return {{"data", format_shape(dice.shape(dice.between(2, 5)))},
          {"eps", dice.pick({"1e-5", "0.1"})},
          {"affine", dice.pick({"both", "both", "scale", "scale", "shift", "none"})}};
}

NamedTexts group_norm(Dice& dice) {
  Params params(layer_norm(dice));
  Shape data = params.shape("data");
  const std::int64_t groups = dice.between(1, 4);
  data[1] *= groups;
  params.set("data", format_shape(data));
  params.set("num_groups", std::to_string(groups));
  return params.all();
}

NamedTexts attention(Dice& dice) {
  const std::int64_t key_heads = dice.between(1, 3);
  return {{"query", format_shape({dice.between(1, 3), key_heads * dice.between(1, 3), dice.extent(),
                                  dice.extent()})},
          {"num_keys", std::to_string(dice.extent())},
          {"num_key_heads", std::to_string(key_heads)},
          {"mask", dice.pick({"none", "causal", "keys", "full"})}};
}

// Each attribute is left unset unless the dice choose it.
void maybe_set(Dice& dice, NamedTexts& params, const std::string& name, std::int64_t one_in,
               const std::vector<std::string>& values) {
  if (dice.between(1, one_in) == 1) params.emplace_back(name, dice.pick(values));
}

void add_reorder_attributes(Dice& dice, NamedTexts& params) {
  for (const std::string tensor : {"data", "output"}) {
    maybe_set(dice, params, tensor + "_type", 2, {"bf16", "f16", "s8", "u8", "s32"});
    maybe_set(dice, params, tensor + "_layout", 2,
              {"axb", "xba", "aBx4b", "ABx8b8a", "Abx3a", "strides64x2"});
    maybe_set(dice, params, tensor + "_scale", 4, {"common", "axes0"});
    maybe_set(dice, params, tensor + "_zero_point", 6, {"common"});
  }
}

void add_weighted_attributes(Dice& dice, const std::string& op, NamedTexts& params) {
  if (dice.coin()) {
    params.emplace_back("data_type", dice.pick({"u8", "s8"}));
    maybe_set(dice, params, "output_type", 1, {"u8", "s8", "s32", "f32"});
    maybe_set(dice, params, "bias_type", 4, {"s32"});
    for (const char* name : {"data_scale", "output_scale"})
      maybe_set(dice, params, name, 2, {"common"});
    maybe_set(dice, params, "weight_scale", 2, {"common", "channel"});
    for (const char* name : {"data_zero_point", "output_zero_point"})
      maybe_set(dice, params, name, 4, {"common"});
  } else if (op == "matmul" && dice.coin()) {
    Params sized(params);
    Shape lhs = sized.shape("lhs");
    Shape rhs = sized.shape("rhs");
    if (rhs.size() > 1) lhs.back() = rhs.end()[-2] = 32 * dice.between(2, 4);
    rhs.back() *= 2;
    params = {{"lhs", format_shape(lhs)},
              {"rhs", format_shape(rhs)},
              {"weight_type", dice.pick({"s8", "u8", "s4", "u4"})}};
    const std::string spread = dice.pick({"common", "channel", "group32"});
    params.emplace_back("weight_scale", spread);
    if (dice.coin())
      params.insert(params.end(),
                    {{"weight_zero_point", spread}, {"weight_zero_point_type", "u8"}});
    maybe_set(dice, params, "weight_scale_type", 4, {"bf16"});
  } else {
    maybe_set(dice, params, "math_mode", 4, {"bf16", "any"});
    maybe_set(dice, params, "precision", 8, {"bf16"});
    if (op != "matmul") maybe_set(dice, params, "gradients", 3, {"data", "weights"});
  }
  maybe_set(dice, params, "post_ops", 2,
            {"relu", "sum", "sum/0.5+relu/0.25", "gelu_erf", "silu+mul", "add/axes1+tanh",
             "clip/-1/2+max/common", "linear/2/1+div/axes0+sub"});
  if (op == "matmul") maybe_set(dice, params, "add_bias", 2, {"axes-1", "full"});
  if (op.ends_with("onvolution"))
    maybe_set(dice, params, "pad_after", 3,
              {dice.extents(Params(params).shape("kernel").size(), 0, 3)});
  maybe_set(dice, params, "memory_format", 1, {"plain", "channels_last", "library", "library"});
  maybe_set(dice, params, "data_layout", 6, {"axb", "aBx8b", "strides256x1"});
  maybe_set(dice, params, "weight_layout", 6, {"any", "xba"});
  maybe_set(dice, params, "output_layout", 8, {"any", "axb", "strides512x1"});
}

}  // namespace

void add_attributes(Dice& dice, const std::string& op, NamedTexts& params) {
  if (op == "reorder") return add_reorder_attributes(dice, params);
  if (find_attribute("post_ops", find_operator(op)) != nullptr)
    return add_weighted_attributes(dice, op, params);
  if (op == "Activation") maybe_set(dice, params, "from_output", 3, {"true"});
  if (op == "BatchNorm") maybe_set(dice, params, "affine", 2, {"scale", "shift", "none"});
  if (op.ends_with("Norm")) maybe_set(dice, params, "gradients", 3, {"data"});
  if (op != "LayerNorm" && op != "RMSNorm")
    maybe_set(dice, params, "data_layout", 2, {"axb", "aBx8b"});
}

NamedTexts draw_params(const std::string& op, Dice& dice) {
  // An operator without an entry here fails every test that uses random cases.
  const std::map<std::string, NamedTexts (*)(Dice&)> makers = {
      {"BatchNorm", batch_norm},
      {"Pooling", pooling},
      {"FullyConnected", fully_connected},
      {"dot", dot},
      {"batch_dot", batch_dot},
      {"broadcast_mul", broadcast_mul},
      {"log_softmax", log_softmax},
      {"softmax", log_softmax},
      {"softmax_cross_entropy", cross_entropy},
      {"Convolution", convolution},
      {"matmul", matmul},
      {"relu", unary},
      {"sin", unary},
      {"elemwise_add", elemwise_add},
      {"add_n", add_n},
      {"sum", sum},
      {"gram", gram},
      {"dot_sum", dot_sum},
      {"sgd_update", sgd_update},
      {"Deconvolution", deconvolution},
      {"Activation", activation},
      {"LayerNorm", layer_norm},
      {"RMSNorm", layer_norm},
      {"GroupNorm", group_norm},
      {"Attention", attention},
      {"reorder", unary}};
  return makers.at(op)(dice);
}

NamedTexts any_axes(Dice& dice) {
  return {{"precision", dice.pick({"f32", "f64", "bf16", "f16"})},
          {"memory_format", dice.pick({"plain", "channels_last", "library"})},
          {"mode", dice.pick({"training", "training", "inference"})},
          {"init", dice.pick({"normal", "normal", "normal", "uniform", "subnormal"})}};
}

}  // namespace opdiff
