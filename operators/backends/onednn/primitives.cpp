#include "operators/backends/onednn/primitives.hpp"

namespace opdiff::onednn {
namespace {

void add_eltwise(Chain& chain, dnnl::algorithm algorithm, double alpha, double beta,
                 const dnnl::memory& source, const dnnl::memory& target) {
  chain.add(describe<dnnl::eltwise_forward>(dnnl::prop_kind::forward_inference, algorithm,
                                            source.get_desc(),
#if DNNL_VERSION_MAJOR >= 3
                                            target.get_desc(),
#endif
                                            static_cast<float>(alpha), static_cast<float>(beta)),
            {{DNNL_ARG_SRC, source}, {DNNL_ARG_DST, target}});
}

}  // namespace

void add_scaling(Chain& chain, const dnnl::memory& source, double factor,
                 const dnnl::memory& target) {
  add_eltwise(chain, dnnl::algorithm::eltwise_linear, factor, 0, source, target);
}

void add_power(Chain& chain, const dnnl::memory& source, double exponent,
               const dnnl::memory& target) {
  add_eltwise(chain, dnnl::algorithm::eltwise_pow, 1, exponent, source, target);
}

void add_multiplication(Chain& chain, const dnnl::memory& first, const dnnl::memory& second,
                        const dnnl::memory& target) {
  // The fast kernels broadcast only their second source.
  const bool swap = first.get_desc().get_size() < second.get_desc().get_size();
  const dnnl::memory& larger = swap ? second : first;
  const dnnl::memory& smaller = swap ? first : second;
  chain.add(describe<dnnl::binary>(dnnl::algorithm::binary_mul, larger.get_desc(),
                                   smaller.get_desc(), target.get_desc()),
            {{DNNL_ARG_SRC_0, larger}, {DNNL_ARG_SRC_1, smaller}, {DNNL_ARG_DST, target}});
}

void add_summation(Chain& chain, const dnnl::memory& source, const dnnl::memory& target) {
  chain.add(describe<dnnl::reduction>(dnnl::algorithm::reduction_sum, source.get_desc(),
                                      target.get_desc(), 0.0F, 0.0F),
            {{DNNL_ARG_SRC, source}, {DNNL_ARG_DST, target}});
}

}  // namespace opdiff::onednn
