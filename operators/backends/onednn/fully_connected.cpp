#include "operators/backends/onednn/primitives.hpp"

namespace opdiff::onednn {
namespace {

void build_fully_connected(Chain& chain, const Call& call) {
  const Product product = fully_connected_products(call.params, Pass::forward).front();
  const auto data = plain({product.m, product.k});
  const auto weight = plain({product.n, product.k});
  const auto bias = product.bias ? plain({product.n}) : dnnl::memory::desc();
  const auto output = plain({product.m, product.n});
  const auto forward = describe<dnnl::inner_product_forward>(dnnl::prop_kind::forward_training,
                                                             data, weight, bias, output);
  if (call.pass == Pass::forward) {
    Arguments arguments = {{DNNL_ARG_SRC, view(call.inputs[0], data)},
                           {DNNL_ARG_WEIGHTS, view(call.inputs[1])},
                           {DNNL_ARG_DST, view(call.outputs[0], output)}};
    if (product.bias) arguments[DNNL_ARG_BIAS] = view(call.inputs[2]);
    chain.add(forward, arguments);
    return;
  }

  const dnnl::memory grad_output = view(call.inputs.back(), output);
  chain.add(describe_backward<dnnl::inner_product_backward_data>(forward, data, weight, output),
            {{DNNL_ARG_DIFF_DST, grad_output},
             {DNNL_ARG_WEIGHTS, view(call.inputs[1])},
             {DNNL_ARG_DIFF_SRC, view(call.outputs[0], data)}});
  Arguments arguments = {{DNNL_ARG_SRC, view(call.inputs[0], data)},
                         {DNNL_ARG_DIFF_DST, grad_output},
                         {DNNL_ARG_DIFF_WEIGHTS, view(call.outputs[1])}};
  if (product.bias) arguments[DNNL_ARG_DIFF_BIAS] = view(call.outputs[2]);
  chain.add(
      describe_backward<dnnl::inner_product_backward_weights>(forward, data, weight, bias, output),
      arguments);
}

const Implementation kFullyConnected("FullyConnected", build_fully_connected);

}  // namespace
}  // namespace opdiff::onednn
