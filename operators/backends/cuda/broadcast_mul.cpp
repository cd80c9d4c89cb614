#include "operators/backends/cuda/broadcasting.hpp"

namespace opdiff::cuda {
namespace {

// cuDNN's own product broadcasts one side only, and has no backward pass.
void build_broadcast_mul(const Site& site) {
  const Call& call = site.call;
  const auto input = [&](std::size_t index) {
    return View{site.input(index), call.inputs[index].spec.shape};
  };
  const auto output = [&](std::size_t index) {
    return View{site.output(index), call.outputs[index].spec.shape};
  };
  if (call.pass == Pass::forward) return add_multiplication(site, input(0), input(1), output(0));
  add_summed_products(site, input(2), input(1), output(0));
  add_summed_products(site, input(2), input(0), output(1));
}

const Implementation kBroadcastMul("broadcast_mul", build_broadcast_mul);

}  // namespace
}  // namespace opdiff::cuda
