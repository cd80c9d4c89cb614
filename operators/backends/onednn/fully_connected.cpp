#include "operators/backends/onednn/weighted.hpp"

namespace opdiff::onednn {
namespace {

void build_fully_connected(Chain& chain, const Call& call) {
  const Product product = fully_connected_products(call.params, Pass::forward).front();
  const WeightedLayouts given{chain.plain({product.m, product.k}),
                              chain.plain({product.n, product.k}),
                              chain.plain({product.m, product.n})};
  const auto data = chain.any_or({product.m, product.k}, given.data);
  const auto weight = chain.any_or({product.n, product.k}, given.weight);
  const auto bias = product.bias ? chain.plain({product.n}) : dnnl::memory::desc();
  const auto output = chain.any_or({product.m, product.n}, given.output);
  const auto forward =
      describe<dnnl::inner_product_forward>(chain.propagation(), data, weight, bias, output);
  if (call.pass == Pass::forward) return add_weighted_forward(chain, call, given, forward);
  add_weighted_backward(
      chain, call, given,
      describe_backward<dnnl::inner_product_backward_data>(forward, data, weight, output),
      describe_backward<dnnl::inner_product_backward_weights>(forward, data, weight, bias, output));
}

const Implementation kFullyConnected("FullyConnected", build_fully_connected);

}  // namespace
}  // namespace opdiff::onednn
