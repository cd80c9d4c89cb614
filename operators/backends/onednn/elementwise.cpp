// The elementwise operators, with and without broadcasting, and sum and reorder.

#include <utility>

#include "operators/backends/onednn/attributes.hpp"
#include "operators/backends/onednn/primitives.hpp"
#include "operators/core/reduction.hpp"

namespace opdiff::onednn {
namespace {

void add_activation(Chain& chain, const Call& call, const Activation& activation,
                    const dnnl::memory::desc& data) {
  const bool takes_output = call.params.has("from_output");
  const dnnl::algorithm algorithm = algorithm_of(activation, takes_output);
  const auto forward =
      describe_eltwise(chain.propagation(), algorithm, data, activation.alpha, activation.beta);
  const dnnl::memory input = chain.input(view(call.inputs[0]), data);
  const dnnl::memory result = chain.output(view(call.outputs[0]), data);
  if (call.pass == Pass::forward)
    return chain.add(forward, {{DNNL_ARG_SRC, input}, {DNNL_ARG_DST, result}});
  const dnnl::memory kept = takes_output ? chain.buffer(data) : input;
  if (takes_output) {
    chain.add(forward, {{DNNL_ARG_SRC, input}, {DNNL_ARG_DST, kept}});
    chain.run_as_preparation();
  }
  chain.add(describe_backward<dnnl::eltwise_backward>(forward, algorithm, data, data,
#if DNNL_VERSION_MAJOR >= 3
                                                      data,
#endif
                                                      static_cast<float>(activation.alpha),
                                                      static_cast<float>(activation.beta)),
            {{takes_output ? DNNL_ARG_DST : DNNL_ARG_SRC, kept},
             {DNNL_ARG_DIFF_DST, chain.input(view(call.inputs[1]), data)},
             {DNNL_ARG_DIFF_SRC, result}});
}

void build_relu(Chain& chain, const Call& call) {
  add_activation(chain, call, make_activation("relu", {}, {}), stored(call.inputs[0]));
}

void build_activation(Chain& chain, const Call& call) {
  add_activation(chain, call, activation_of(call.params), activation_layout(chain, call.inputs[0]));
}

void build_reorder(Chain& chain, const Call& call) {
  const auto laid_out = [&](const Tensor& tensor, const char* attribute) {
    const Shape& shape = tensor.spec.shape;
    return chain.laid_out(
        tensor, shape,
        parse_layout(call.params.has(attribute) ? call.params.text(attribute) : "abx", shape));
  };
  Attributes made = reorder_attributes(call);
  const dnnl::memory& source = made.arguments[DNNL_ARG_FROM] =
      laid_out(call.inputs[0], "data_layout");
  const dnnl::memory& target = made.arguments[DNNL_ARG_TO] =
      laid_out(call.outputs[0], "output_layout");
  chain.add(dnnl::reorder::primitive_desc(source, target, made.attributes), made.arguments);
}

void add_gradient_copies(Chain& chain, const Call& call) {
  for (const Tensor& gradient : call.outputs)
    add_copy(chain, view(call.inputs.back()), view(gradient));
}

void build_elemwise_add(Chain& chain, const Call& call) {
  if (call.pass == Pass::backward) return add_gradient_copies(chain, call);
  const auto data = stored(call.inputs[0]);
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

void build_broadcast_mul(Chain& chain, const Call& call) {
  const Tensor& full = call.pass == Pass::forward ? call.outputs[0] : call.inputs[2];
  const auto aligned = [&](const Tensor& tensor) {
    return view(tensor, plain(tensor, with_rank(tensor.spec.shape, full.spec.shape.size())));
  };
  if (call.pass == Pass::forward) {
    add_multiplication(chain, aligned(call.inputs[0]), aligned(call.inputs[1]), view(full));
    return;
  }
  // binary has no backward pass: multiply, then sum over the axes that were stretched.
  for (std::size_t side = 0; side < 2; ++side) {
    const dnnl::memory gradient = aligned(call.outputs[side]);
    const bool stretched = element_count(call.outputs[side].spec) < element_count(full.spec);
    const dnnl::memory terms =
        stretched ? chain.buffer(plain(call.outputs[side], full.spec.shape)) : gradient;
    add_multiplication(chain, view(full), aligned(call.inputs[1 - side]), terms);
    if (stretched) add_summation(chain, terms, gradient);
  }
}

void build_sum(Chain& chain, const Call& call) {
  const auto sums = plain(call.pass == Pass::forward ? call.outputs[0] : call.inputs[1],
                          summed_shape(call.params));
  if (call.pass == Pass::forward)
    return add_summation(chain, view(call.inputs[0]), view(call.outputs[0], sums));
  // oneDNN broadcasts only within a binary operation, so the gradient is added to zeros.
  const dnnl::memory gradient = view(call.outputs[0]);
  chain.add(describe<dnnl::binary>(dnnl::algorithm::binary_add, gradient.get_desc(), sums,
                                   gradient.get_desc()),
            {{DNNL_ARG_SRC_0, chain.buffer(gradient.get_desc())},
             {DNNL_ARG_SRC_1, view(call.inputs[1], sums)},
             {DNNL_ARG_DST, gradient}});
}

const Implementation kSum("sum", build_sum);
const Implementation kBroadcastMul("broadcast_mul", build_broadcast_mul);
const Implementation kActivation("Activation", build_activation);
const Implementation kReorder("reorder", build_reorder);
const Implementation kRelu("relu", build_relu);
const Implementation kElemwiseAdd("elemwise_add", build_elemwise_add);
const Implementation kAddN("add_n", build_add_n);
const Implementation kSgdUpdate("sgd_update", build_sgd_update);

}  // namespace
}  // namespace opdiff::onednn
