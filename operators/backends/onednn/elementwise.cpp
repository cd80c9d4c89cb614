#include "operators/backends/onednn/primitives.hpp"

#include <utility>

namespace opdiff::onednn {
namespace {

void build_relu(Chain& chain, const Call& call) {
  const auto data = chain.plain(call.inputs[0].spec.shape);
  const auto relu = dnnl::algorithm::eltwise_relu;
  const auto forward = describe_eltwise(chain.propagation(), relu, data, 0, 0);
  if (call.pass == Pass::forward)
    return chain.add(forward,
                     {{DNNL_ARG_SRC, view(call.inputs[0])}, {DNNL_ARG_DST, view(call.outputs[0])}});
#if DNNL_VERSION_MAJOR >= 3
  const auto backward =
      describe_backward<dnnl::eltwise_backward>(forward, relu, data, data, data, 0.0F, 0.0F);
#else
  const auto backward =
      describe_backward<dnnl::eltwise_backward>(forward, relu, data, data, 0.0F, 0.0F);
#endif
  chain.add(backward, {{DNNL_ARG_SRC, view(call.inputs[0])},
                       {DNNL_ARG_DIFF_DST, view(call.inputs[1])},
                       {DNNL_ARG_DIFF_SRC, view(call.outputs[0])}});
}

void add_gradient_copies(Chain& chain, const Call& call) {
  for (const Tensor& gradient : call.outputs)
    add_copy(chain, view(call.inputs.back()), view(gradient));
}

void build_elemwise_add(Chain& chain, const Call& call) {
  if (call.pass == Pass::backward) return add_gradient_copies(chain, call);
  const auto data = chain.plain(call.inputs[0].spec.shape);
  chain.add(describe<dnnl::binary>(dnnl::algorithm::binary_add, data, data, data),
            {{DNNL_ARG_SRC_0, view(call.inputs[0])},
             {DNNL_ARG_SRC_1, view(call.inputs[1])},
             {DNNL_ARG_DST, view(call.outputs[0])}});
}

void build_add_n(Chain& chain, const Call& call) {
  if (call.pass == Pass::backward) return add_gradient_copies(chain, call);
  std::vector<dnnl::memory> terms;
  terms.reserve(call.inputs.size());
  for (const Tensor& term : call.inputs) terms.push_back(view(term));
  add_weighted_sum(chain, std::vector(terms.size(), 1.0F), terms, view(call.outputs[0]));
}

void build_sgd_update(Chain& chain, const Call& call) {
  const double rate = call.params.real("lr");
  const double limit = call.params.real("clip_gradient");
  double rescale = call.params.real("rescale_grad");
  dnnl::memory gradient = view(call.inputs[1]);
  if (limit >= 0) {
    const dnnl::memory clipped = chain.buffer(gradient.get_desc());
    add_scaling(chain, gradient, std::exchange(rescale, 1), clipped);
    add_eltwise(chain, dnnl::algorithm::eltwise_clip, -limit, limit, clipped, clipped);
    gradient = clipped;
  }
  add_weighted_sum(
      chain,
      {static_cast<float>(1 - rate * call.params.real("wd")), static_cast<float>(-rate * rescale)},
      {view(call.inputs[0]), gradient}, view(call.outputs[0]));
}

const Implementation kRelu("relu", build_relu);
const Implementation kElemwiseAdd("elemwise_add", build_elemwise_add);
const Implementation kAddN("add_n", build_add_n);
const Implementation kSgdUpdate("sgd_update", build_sgd_update);

}  // namespace
}  // namespace opdiff::onednn
