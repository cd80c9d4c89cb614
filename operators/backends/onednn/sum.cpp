#include "operators/backends/onednn/primitives.hpp"
#include "operators/core/reduction.hpp"

namespace opdiff::onednn {
namespace {

void build_sum(Chain& chain, const Call& call) {
  const auto sums = chain.plain(summed_shape(call.params));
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

}  // namespace
}  // namespace opdiff::onednn
