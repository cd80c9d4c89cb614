#include "operators/backends/onednn/attributes.hpp"

#include <oneapi/dnnl/dnnl_debug.h>

#include <algorithm>

#include "operators/core/enum_names.hpp"
#include "operators/core/post_ops.hpp"

namespace opdiff::onednn {
namespace {

// Algorithms are looked up by name, since each release declares other ones.
std::optional<dnnl::algorithm> algorithm_named(const std::string& name, dnnl_alg_kind_t first) {
  for (int number = first; number < first + 0x200; ++number) {
    if (name == dnnl_alg_kind2str(static_cast<dnnl_alg_kind_t>(number)))
      return static_cast<dnnl::algorithm>(number);
  }
  return std::nullopt;
}

void set_math_mode([[maybe_unused]] dnnl::primitive_attr& attributes, const Call& call) {
  const bool expands_weights = is_integer(call.inputs[1].spec.type) && !is_integer(call.type());
  const std::string mode = call.params.has("math_mode") ? call.params.text("math_mode")
                           : call.params.is("precision", "tf32") || expands_weights
                               ? call.params.text("precision")
                               : "f32";
#if OPDIFF_ONEDNN_FROM(3, 0)
  using Mode = dnnl::fpmath_mode;
  const Mode chosen = mode == "bf16"   ? Mode::bf16
                      : mode == "f16"  ? Mode::f16
                      : mode == "tf32" ? Mode::tf32
                      : mode == "any"  ? Mode::any
                                       : Mode::strict;
  attributes.set_fpmath_mode(chosen);
#elif OPDIFF_ONEDNN_FROM(2, 5)
  using Mode = dnnl::fpmath_mode;
  attributes.set_fpmath_mode(mode == "bf16"  ? Mode::bf16
                             : mode == "f16" ? Mode::f16
                             : mode == "any" ? Mode::any
                                             : Mode::strict);
#else
  if (call.params.has("math_mode")) refuse_before("2.5", "math mode");
#endif
  if (!expands_weights) return;
#if OPDIFF_ONEDNN_FROM(3, 5)
  attributes.set_fpmath_mode(chosen, true);
#else
  refuse_before("3.5", "integer weights under floating-point data");
#endif
}

// `groups` is empty unless several weights in a column share a value.
void add_quantiser([[maybe_unused]] Attributes& made, const Tensor& tensor,
                   [[maybe_unused]] const dnnl::memory& values, [[maybe_unused]] int mask,
                   [[maybe_unused]] const Shape& groups) {
  [[maybe_unused]] const std::string& name = tensor.spec.name;
#if OPDIFF_ONEDNN_FROM(3, 0)
  const int argument = name.starts_with("data")     ? DNNL_ARG_SRC
                       : name.starts_with("weight") ? DNNL_ARG_WEIGHTS
                                                    : DNNL_ARG_DST;
  const bool is_scale = name.ends_with("scale");
  made.arguments[(is_scale ? DNNL_ARG_ATTR_SCALES : DNNL_ARG_ATTR_ZERO_POINTS) | argument] = values;
  if (groups.empty() && tensor.spec.type == (is_scale ? ElementType::f32 : ElementType::s32))
    return is_scale ? made.attributes.set_scales_mask(argument, mask)
                    : made.attributes.set_zero_points_mask(argument, mask);
#if OPDIFF_ONEDNN_FROM(3, 5)
  const auto type = data_type(tensor.spec.type);
  is_scale ? made.attributes.set_scales(argument, mask, groups, type)
           : made.attributes.set_zero_points(argument, mask, groups, type);
#else
  refuse_before("3.5", "groups or types of scales and zero points");
#endif
#else
  refuse_before("3.0", "scale or zero point for each tensor");
#endif
}

bool is_quantiser(const Tensor& tensor) {
  return tensor.spec.name.ends_with("_scale") || tensor.spec.name.ends_with("_zero_point");
}

void add_quantisers(Chain& chain, const Call& call, const WeightedTensors& tensors,
                    Attributes& made) {
  for (const Tensor& tensor : call.inputs) {
    if (!is_quantiser(tensor)) continue;
    const std::string& spread = call.params.text(tensor.spec.name);
    const bool has_groups = spread.starts_with("group");
    const Shape shape = has_groups ? tensor.spec.shape : Shape{element_count(tensor.spec.shape)};
    const int mask =
        spread == "common" ? 0 : tensors.channel_mask | (has_groups ? tensors.channel_mask / 2 : 0);
    add_quantiser(made, tensor, chain.laid_out(tensor, shape, parse_layout("abx", shape)), mask,
                  has_groups ? Shape{tensors.weight.shape.end()[-2] / shape[0], 1} : Shape());
  }
}

std::vector<PostOp> post_ops_of(const Call& call) {
  if (!call.params.has("post_ops")) return {};
  return parse_post_ops(call.params.text("post_ops"), call.outputs[0].spec.shape,
                        call.outputs[0].spec.type);
}

void append_sum(dnnl::post_ops& list, const SumOp& sum, ElementType output) {
  const auto type = sum.type == output ? dnnl::memory::data_type::undef : data_type(sum.type);
#if OPDIFF_ONEDNN_FROM(2, 4)
  list.append_sum(static_cast<float>(sum.scale), static_cast<std::int32_t>(sum.zero_point), type);
#else
  if (sum.zero_point != 0) refuse_before("2.4", "zero point in a sum");
  list.append_sum(static_cast<float>(sum.scale), type);
#endif
}

// A whole operand lies as the output does, which is what the quick kernels take. Before 3.0, a
// primitive does not tell which layout it chose for one.
dnnl::memory::desc operand_layout(const Tensor& operand, const WeightedTensor& output) {
  return DNNL_VERSION_MAJOR >= 3 && operand.spec.shape == output.shape &&
                 output.wanted != output.given && output.shape.size() > 2
             ? any(operand, operand.spec.shape)
             : stored(operand);
}

void add_post_ops(const Call& call, const WeightedTensors& tensors, Attributes& made) {
  dnnl::post_ops list;
  for (const PostOp& post_op : post_ops_of(call)) {
    if (const auto* activation = std::get_if<Activation>(&post_op)) {
      list.append_eltwise(
#if DNNL_VERSION_MAJOR < 3
          1,
#endif
          algorithm_of(*activation), static_cast<float>(activation->alpha),
          static_cast<float>(activation->beta));
    } else if (const auto* sum = std::get_if<SumOp>(&post_op)) {
      append_sum(list, *sum, call.outputs[0].spec.type);
    } else {
      const std::string name = "binary_" + name_of(std::get<BinaryOp>(post_op).kind);
      list.append_binary(
          algorithm_named(name, dnnl_binary_add).value(),
          operand_layout(*find_tensor(call.inputs, operand_name(list.len())), tensors.output));
    }
  }
  made.attributes.set_post_ops(list);
}

}  // namespace

const Tensor* find_tensor(const std::vector<Tensor>& tensors, const std::string& name) {
  const auto found =
      std::ranges::find_if(tensors, [&](auto& each) { return each.spec.name == name; });
  return found == tensors.end() ? nullptr : &*found;
}

dnnl::algorithm algorithm_of(const Activation& activation, bool takes_output) {
  const ActivationKind& kind = *activation.kind;
  const bool has_usual_constants =
      activation.alpha == kind.alpha.value_or(0) && activation.beta == kind.beta.value_or(0);
  if (DNNL_VERSION_MAJOR < 3 && !has_usual_constants &&
      (kind.name == "soft_relu" || kind.name == "hardswish"))
    refuse_before("3.0", "constants in " + kind.name);
  const std::string name = "eltwise_" + kind.onednn_name + (takes_output ? "_use_dst_for_bwd" : "");
  if (const auto algorithm = algorithm_named(name, dnnl_eltwise_relu)) return *algorithm;
  throw Unsupported("this oneDNN has no " + kind.name);
}

void take_named_layouts(const Chain& chain, const Call& call, WeightedTensors& tensors) {
  const Tensor& result = call.pass == Pass::forward ? call.outputs[0] : call.inputs.back();
  tensors.data.wanted =
      chain.named_or("data_layout", call.inputs[0], tensors.data.shape, tensors.data.wanted);
  tensors.weight.wanted =
      chain.named_or("weight_layout", call.inputs[1], tensors.weight.shape, tensors.weight.wanted);
  tensors.output.wanted =
      chain.named_or("output_layout", result, tensors.output.shape, tensors.output.wanted);
}

Attributes attributes_of(Chain& chain, const Call& call, const WeightedTensors& tensors) {
  Attributes made;
  set_math_mode(made.attributes, call);
  add_quantisers(chain, call, tensors, made);
  add_post_ops(call, tensors, made);
  return made;
}

Attributes reorder_attributes(const Call& call) {
  Attributes made;
  for (const Tensor& tensor : call.inputs) {
    if (!is_quantiser(tensor)) continue;
    const auto mask =
        static_cast<int>(parse_mask(call.params.text(tensor.spec.name), call.inputs[0].spec.shape));
    add_quantiser(made, tensor, view(tensor, plain(tensor, {element_count(tensor.spec.shape)})),
                  mask, {});
  }
  return made;
}

void add_weighted_forward(Chain& chain, const Call& call, const WeightedTensors& tensors,
                          const dnnl::primitive_desc_base& primitive, Arguments arguments) {
  const auto wanted = [&](int argument) {
    return primitive.query_md(dnnl::query::exec_arg_md, argument);
  };
  const Tensor& weight = call.inputs[1];
  const bool is_packed = weight.spec.type == ElementType::s4 || weight.spec.type == ElementType::u4;
  const Shape& shape = tensors.weight.shape;
  const std::string packing =
      call.params.has("weight_layout") && !call.params.is("weight_layout", "any")
          ? call.params.text("weight_layout")
          : "abx";
  arguments[DNNL_ARG_SRC] =
      chain.input(view(call.inputs[0], tensors.data.given), wanted(DNNL_ARG_SRC));
  arguments[DNNL_ARG_WEIGHTS] =
      chain.input(is_packed ? chain.laid_out(weight, shape, parse_layout(packing, shape))
                            : view(weight, tensors.weight.given),
                  wanted(DNNL_ARG_WEIGHTS));
  const dnnl::memory output = view(call.outputs[0], tensors.output.given);
  std::size_t index = 0;
  for (const PostOp& post_op : post_ops_of(call)) {
    const int argument = DNNL_ARG_ATTR_MULTIPLE_POST_OP(static_cast<int>(index)) | DNNL_ARG_SRC_1;
    const Tensor* operand = find_tensor(call.inputs, operand_name(index++));
    if (std::holds_alternative<BinaryOp>(post_op))
      arguments[argument] = chain.input(
          view(*operand), DNNL_VERSION_MAJOR >= 3 ? wanted(argument) : stored(*operand));
    // The operand of a sum is as wide as the output, so its bits can be moved as the output's type.
    if (std::holds_alternative<SumOp>(post_op))
      arguments[DNNL_ARG_DST] =
          chain.accumulator(output, wanted(DNNL_ARG_DST), view(*operand, tensors.output.given));
  }
  if (!arguments.contains(DNNL_ARG_DST))
    arguments[DNNL_ARG_DST] = chain.output(output, wanted(DNNL_ARG_DST));
  chain.add(primitive, arguments);
}

}  // namespace opdiff::onednn
