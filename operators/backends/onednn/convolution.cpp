#include "operators/backends/onednn/weighted.hpp"
#include "operators/core/windows.hpp"

namespace opdiff::onednn {
namespace {

void build_convolution(Chain& chain, const Call& call) {
  Shape strides;
  Shape gaps;  // oneDNN counts a dense kernel as 0
  Shape pads;
  for (const WindowAxis& axis : convolution_axes(call.params)) {
    strides.push_back(axis.stride);
    gaps.push_back(axis.dilate - 1);
    pads.push_back(axis.pad);
  }
  Shape filters = call.params.shape("weight");
  Shape filter_strides = strides_of(call.inputs[1].spec);
  if (const std::int64_t groups = call.params.integer("num_group"); groups > 1) {
    filters[0] /= groups;
    filter_strides.insert(filter_strides.begin(), filters[0] * filter_strides[0]);
    filters.insert(filters.begin(), groups);
  }
  const Tensor& result = call.pass == Pass::forward ? call.outputs[0] : call.inputs.back();
  const WeightedLayouts given{stored(call.inputs[0]), strided(call.type(), filters, filter_strides),
                              stored(result)};
  const auto data = chain.any_or(call.inputs[0].spec.shape, given.data);
  // The kernels for channels-last data all want weights of their own, and frameworks oblige.
  const auto weight = call.params.is("memory_format", "plain") ? given.weight : chain.any(filters);
  const auto bias = call.params.flag("no_bias") ? dnnl::memory::desc() : stored(call.inputs[2]);
  const auto output = chain.any_or(result.spec.shape, given.output);
  const auto direct = dnnl::algorithm::convolution_direct;
  const auto forward = describe<dnnl::convolution_forward>(
      chain.propagation(), direct, data, weight, bias, output, strides, gaps, pads, pads);
  if (call.pass == Pass::forward) return add_weighted_forward(chain, call, given, forward);
  add_weighted_backward(
      chain, call, given,
      describe_backward<dnnl::convolution_backward_data>(forward, direct, data, weight, output,
                                                         strides, gaps, pads, pads),
      describe_backward<dnnl::convolution_backward_weights>(forward, direct, data, weight, bias,
                                                            output, strides, gaps, pads, pads));
}

const Implementation kConvolution("Convolution", build_convolution);

}  // namespace
}  // namespace opdiff::onednn
