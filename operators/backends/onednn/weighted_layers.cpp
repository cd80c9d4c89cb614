// Convolution, Deconvolution and FullyConnected. Each takes data, a weight and maybe a bias, in the
// layouts that the primitive asks for.

#include "operators/backends/onednn/attributes.hpp"
#include "operators/backends/onednn/primitives.hpp"
#include "operators/core/product.hpp"
#include "operators/core/windows.hpp"

namespace opdiff::onednn {
namespace {

template <typename Primitive, typename Forward, typename... Operation>
typename Primitive::primitive_desc describe_gradient(const Forward& forward,
                                                     const dnnl::primitive_attr& attributes,
                                                     const Operation&... operation) {
#if DNNL_VERSION_MAJOR >= 3
  return typename Primitive::primitive_desc(cpu_engine(), operation..., forward, attributes);
#else
  return typename Primitive::primitive_desc(typename Primitive::desc(operation...), attributes,
                                            cpu_engine(), forward);
#endif
}

// The two gradients are primitives of their own, and are described only if the case wants them.
template <typename ForData, typename ForWeight>
void add_weighted_backward(Chain& chain, const Call& call, const WeightedTensors& tensors,
                           ForData describe_for_data, ForWeight describe_for_weight) {
  const dnnl::memory given_gradient = view(call.inputs.back(), tensors.output.given);
  dnnl::memory grad_output = given_gradient;
  const auto incoming = [&](const dnnl::memory::desc& wanted) {
    if (grad_output.get_desc() != wanted) grad_output = chain.input(given_gradient, wanted);
    return grad_output;
  };
  if (!call.params.is("gradients", "weights")) {
    const auto primitive = describe_for_data();
    chain.add(primitive,
              {{DNNL_ARG_DIFF_DST, incoming(primitive.diff_dst_desc())},
               {DNNL_ARG_WEIGHTS,
                chain.input(view(call.inputs[1], tensors.weight.given), primitive.weights_desc())},
               {DNNL_ARG_DIFF_SRC, chain.output(view(call.outputs[0], tensors.data.given),
                                                primitive.diff_src_desc())}});
  }
  if (call.params.is("gradients", "data")) return;
  const auto primitive = describe_for_weight();
  const Tensor& gradient = call.outputs[call.params.has("gradients") ? 0 : 1];
  Arguments arguments = {
      {DNNL_ARG_SRC, chain.input(view(call.inputs[0], tensors.data.given), primitive.src_desc())},
      {DNNL_ARG_DIFF_DST, incoming(primitive.diff_dst_desc())},
      {DNNL_ARG_DIFF_WEIGHTS,
       chain.output(view(gradient, tensors.weight.given), primitive.diff_weights_desc())}};
  if (!call.params.flag("no_bias")) arguments[DNNL_ARG_DIFF_BIAS] = view(call.outputs.back());
  chain.add(primitive, arguments);
}

dnnl::memory::desc take_bias(const Call& call, Attributes& made) {
  if (call.params.flag("no_bias")) return {};
  made.arguments[DNNL_ARG_BIAS] = view(call.inputs[2]);
  return stored(call.inputs[2]);
}

WeightedTensors convolution_tensors(const Chain& chain, const Call& call) {
  Shape filters = call.params.shape("weight");
  Shape filter_strides = strides_of(call.inputs[1].spec);
  const std::int64_t groups = call.params.integer("num_group");
  if (groups > 1) {
    filters[0] /= groups;
    filter_strides.insert(filter_strides.begin(), filters[0] * filter_strides[0]);
    filters.insert(filters.begin(), groups);
  }
  const auto image = [&](const Tensor& tensor) {
    return WeightedTensor{tensor.spec.shape, stored(tensor),
                          chain.any_or(tensor, tensor.spec.shape, stored(tensor))};
  };
  const auto weight = strided(call.inputs[1].spec.type, filters, filter_strides);
  // oneDNN's kernels for channels-last data need the weights in a layout of their own choice, and
  // frameworks reorder the weights for them.
  WeightedTensors tensors{
      image(call.inputs[0]),
      {filters, weight,
       call.params.is("memory_format", "plain") ? weight : any(call.inputs[1], filters)},
      image(call.pass == Pass::forward ? call.outputs[0] : call.inputs.back()),
      groups > 1 ? 3 : 1};
  take_named_layouts(chain, call, tensors);
  return tensors;
}

template <typename Forward, typename ForData, typename ForWeight>
void add_convolution(Chain& chain, const Call& call, const std::vector<WindowAxis>& axes,
                     dnnl::algorithm algorithm) {
  Shape strides;
  Shape gaps;  // oneDNN counts a dense kernel as 0
  Shape before;
  Shape after;
  for (const WindowAxis& axis : axes) {
    strides.push_back(axis.stride);
    gaps.push_back(axis.dilate - 1);
    before.push_back(axis.pad);
    after.push_back(axis.pad_after);
  }
  const WeightedTensors tensors = convolution_tensors(chain, call);
  Attributes made = attributes_of(chain, call, tensors);
  const auto bias = take_bias(call, made);
  const auto& data = tensors.data.wanted;
  const auto& weight = tensors.weight.wanted;
  const auto& output = tensors.output.wanted;
  const auto forward = describe_with<Forward>(made.attributes, chain.propagation(), algorithm, data,
                                              weight, bias, output, strides, gaps, before, after);
  if (call.pass == Pass::forward)
    return add_weighted_forward(chain, call, tensors, forward, made.arguments);
  add_weighted_backward(
      chain, call, tensors,
      [&] {
        return describe_gradient<ForData>(forward, made.attributes, algorithm, data, weight, output,
                                          strides, gaps, before, after);
      },
      [&] {
        return describe_gradient<ForWeight>(forward, made.attributes, algorithm, data, weight, bias,
                                            output, strides, gaps, before, after);
      });
}

void build_convolution(Chain& chain, const Call& call) {
  add_convolution<dnnl::convolution_forward, dnnl::convolution_backward_data,
                  dnnl::convolution_backward_weights>(chain, call, convolution_axes(call.params),
                                                      call.params.has("algorithm")
                                                          ? dnnl::algorithm::convolution_auto
                                                          : dnnl::algorithm::convolution_direct);
}

void build_deconvolution(Chain& chain, const Call& call) {
  add_convolution<dnnl::deconvolution_forward, dnnl::deconvolution_backward_data,
                  dnnl::deconvolution_backward_weights>(
      chain, call, deconvolution_axes(call.params), dnnl::algorithm::deconvolution_direct);
}

void build_fully_connected(Chain& chain, const Call& call) {
  const Product product = fully_connected_products(call.params, Pass::forward).front();
  const auto matrix = [&](const Tensor& tensor, const Shape& shape) {
    return WeightedTensor{shape, plain(tensor, shape),
                          chain.any_or(tensor, shape, plain(tensor, shape))};
  };
  WeightedTensors tensors{matrix(call.inputs[0], {product.m, product.k}),
                          matrix(call.inputs[1], {product.n, product.k}),
                          matrix(call.pass == Pass::forward ? call.outputs[0] : call.inputs.back(),
                                 {product.m, product.n})};
  take_named_layouts(chain, call, tensors);
  Attributes made = attributes_of(chain, call, tensors);
  const auto bias = take_bias(call, made);
  const auto& data = tensors.data.wanted;
  const auto& weight = tensors.weight.wanted;
  const auto& output = tensors.output.wanted;
  const auto forward = describe_with<dnnl::inner_product_forward>(
      made.attributes, chain.propagation(), data, weight, bias, output);
  if (call.pass == Pass::forward)
    return add_weighted_forward(chain, call, tensors, forward, made.arguments);
  add_weighted_backward(
      chain, call, tensors,
      [&] {
        return describe_gradient<dnnl::inner_product_backward_data>(forward, made.attributes, data,
                                                                    weight, output);
      },
      [&] {
        return describe_gradient<dnnl::inner_product_backward_weights>(forward, made.attributes,
                                                                       data, weight, bias, output);
      });
}

const Implementation kFullyConnected("FullyConnected", build_fully_connected);
const Implementation kConvolution("Convolution", build_convolution);
const Implementation kDeconvolution("Deconvolution", build_deconvolution);

}  // namespace
}  // namespace opdiff::onednn
