#pragma once

// What Convolution and FullyConnected share: data, a weight and maybe a bias, each in the layout
// that its primitive asks for.

#include "operators/backends/onednn/primitives.hpp"

namespace opdiff::onednn {

// Of the tensors as they are stored, and so of their gradients.
struct WeightedLayouts {
  dnnl::memory::desc data;
  dnnl::memory::desc weight;
  dnnl::memory::desc output;
};

template <typename Forward>
void add_weighted_forward(Chain& chain, const Call& call, const WeightedLayouts& given,
                          const Forward& forward) {
  Arguments arguments = {
      {DNNL_ARG_SRC, chain.input(view(call.inputs[0], given.data), forward.src_desc())},
      {DNNL_ARG_WEIGHTS, chain.input(view(call.inputs[1], given.weight), forward.weights_desc())},
      {DNNL_ARG_DST, chain.output(view(call.outputs[0], given.output), forward.dst_desc())}};
  if (!call.params.flag("no_bias")) arguments[DNNL_ARG_BIAS] = view(call.inputs[2]);
  chain.add(forward, arguments);
}

template <typename ForData, typename ForWeight>
void add_weighted_backward(Chain& chain, const Call& call, const WeightedLayouts& given,
                           const ForData& for_data, const ForWeight& for_weight) {
  const dnnl::memory given_gradient = view(call.inputs.back(), given.output);
  dnnl::memory grad_output = chain.input(given_gradient, for_data.diff_dst_desc());
  chain.add(
      for_data,
      {{DNNL_ARG_DIFF_DST, grad_output},
       {DNNL_ARG_WEIGHTS, chain.input(view(call.inputs[1], given.weight), for_data.weights_desc())},
       {DNNL_ARG_DIFF_SRC,
        chain.output(view(call.outputs[0], given.data), for_data.diff_src_desc())}});
  if (for_weight.diff_dst_desc() != for_data.diff_dst_desc())
    grad_output = chain.input(given_gradient, for_weight.diff_dst_desc());
  Arguments arguments = {
      {DNNL_ARG_SRC, chain.input(view(call.inputs[0], given.data), for_weight.src_desc())},
      {DNNL_ARG_DIFF_DST, grad_output},
      {DNNL_ARG_DIFF_WEIGHTS,
       chain.output(view(call.outputs[1], given.weight), for_weight.diff_weights_desc())}};
  if (!call.params.flag("no_bias")) arguments[DNNL_ARG_DIFF_BIAS] = view(call.outputs[2]);
  chain.add(for_weight, arguments);
}

}  // namespace opdiff::onednn
