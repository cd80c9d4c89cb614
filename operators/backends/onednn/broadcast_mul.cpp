#include "operators/backends/onednn/primitives.hpp"

namespace opdiff::onednn {
namespace {

void build_broadcast_mul(Chain& chain, const Call& call) {
  const Tensor& full = call.pass == Pass::forward ? call.outputs[0] : call.inputs[2];
  const auto aligned = [&](const Tensor& tensor) {
    return view(tensor, chain.plain(with_rank(tensor.spec.shape, full.spec.shape.size())));
  };
  if (call.pass == Pass::forward) {
    add_multiplication(chain, aligned(call.inputs[0]), aligned(call.inputs[1]), view(full));
    return;
  }
  // binary has no backward pass: multiply, then sum over the axes that were stretched.
  for (std::size_t side = 0; side < 2; ++side) {
    const dnnl::memory gradient = aligned(call.outputs[side]);
    const bool stretched = element_count(call.outputs[side].spec) < element_count(full.spec);
    const dnnl::memory terms = stretched ? chain.buffer(chain.plain(full.spec.shape)) : gradient;
    add_multiplication(chain, view(full), aligned(call.inputs[1 - side]), terms);
    if (stretched) add_summation(chain, terms, gradient);
  }
}

const Implementation kBroadcastMul("broadcast_mul", build_broadcast_mul);

}  // namespace
}  // namespace opdiff::onednn
