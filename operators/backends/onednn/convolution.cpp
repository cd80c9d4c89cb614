#include "operators/backends/onednn/primitives.hpp"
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
  if (const std::int64_t groups = call.params.integer("num_group"); groups > 1) {
    filters[0] /= groups;
    filters.insert(filters.begin(), groups);
  }
  const bool has_bias = !call.params.flag("no_bias");
  const Tensor& result = call.pass == Pass::forward ? call.outputs[0] : call.inputs.back();
  const auto data = plain(call.inputs[0].spec.shape);
  const auto weight = plain(filters);
  const auto bias = has_bias ? plain(call.params.shape("bias")) : dnnl::memory::desc();
  const auto output = plain(result.spec.shape);
  const auto direct = dnnl::algorithm::convolution_direct;
  const auto forward =
      describe<dnnl::convolution_forward>(dnnl::prop_kind::forward_training, direct, data, weight,
                                          bias, output, strides, gaps, pads, pads);
  if (call.pass == Pass::forward) {
    Arguments arguments = {{DNNL_ARG_SRC, view(call.inputs[0])},
                           {DNNL_ARG_WEIGHTS, view(call.inputs[1], weight)},
                           {DNNL_ARG_DST, view(result)}};
    if (has_bias) arguments[DNNL_ARG_BIAS] = view(call.inputs[2]);
    return chain.add(forward, arguments);
  }

  chain.add(describe_backward<dnnl::convolution_backward_data>(forward, direct, data, weight,
                                                               output, strides, gaps, pads, pads),
            {{DNNL_ARG_DIFF_DST, view(result)},
             {DNNL_ARG_WEIGHTS, view(call.inputs[1], weight)},
             {DNNL_ARG_DIFF_SRC, view(call.outputs[0])}});
  Arguments arguments = {{DNNL_ARG_SRC, view(call.inputs[0])},
                         {DNNL_ARG_DIFF_DST, view(result)},
                         {DNNL_ARG_DIFF_WEIGHTS, view(call.outputs[1], weight)}};
  if (has_bias) arguments[DNNL_ARG_DIFF_BIAS] = view(call.outputs[2]);
  chain.add(describe_backward<dnnl::convolution_backward_weights>(
                forward, direct, data, weight, bias, output, strides, gaps, pads, pads),
            arguments);
}

const Implementation kConvolution("Convolution", build_convolution);

}  // namespace
}  // namespace opdiff::onednn
