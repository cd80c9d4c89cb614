#pragma once

// These helpers create primitives in the same way for oneDNN 2 and 3, whose interfaces differ, and
// add the small primitives that several operators are put together from.

#include "operators/backends/onednn/chain.hpp"

namespace opdiff::onednn {

// oneDNN 2 makes a primitive descriptor from an operation descriptor; 3 takes the latter's
// arguments directly.
template <typename Primitive, typename... Operation>
typename Primitive::primitive_desc describe(const Operation&... operation) {
#if DNNL_VERSION_MAJOR >= 3
  return typename Primitive::primitive_desc(cpu_engine(), operation...);
#else
  return typename Primitive::primitive_desc(typename Primitive::desc(operation...), cpu_engine());
#endif
}

template <typename Primitive, typename... Operation>
typename Primitive::primitive_desc describe_with(const dnnl::primitive_attr& attributes,
                                                 const Operation&... operation) {
#if DNNL_VERSION_MAJOR >= 3
  return typename Primitive::primitive_desc(cpu_engine(), operation..., attributes);
#else
  return typename Primitive::primitive_desc(typename Primitive::desc(operation...), attributes,
                                            cpu_engine());
#endif
}

template <typename Primitive, typename Forward, typename... Operation>
typename Primitive::primitive_desc describe_backward(const Forward& forward,
                                                     const Operation&... operation) {
#if DNNL_VERSION_MAJOR >= 3
  return typename Primitive::primitive_desc(cpu_engine(), operation..., forward);
#else
  return typename Primitive::primitive_desc(typename Primitive::desc(operation...), cpu_engine(),
                                            forward);
#endif
}

// Pooling, the activations and the normalisations take their data as it comes. The library's choice
// for them is the layout that a convolution would leave it in.
inline dnnl::memory::desc activation_layout(const Chain& chain, const Tensor& data) {
  const Shape& shape = data.spec.shape;
  if (!chain.lets_library_choose() || shape.size() < 3 || shape.size() > 5)
    return chain.named_or("data_layout", data, shape, stored(data));
  Shape weight(shape.size(), 1);
  weight[0] = weight[1] = shape[1];
  const Shape ones(shape.size() - 2, 1);
  const Shape zeros(shape.size() - 2, 0);
  return describe<dnnl::convolution_forward>(
             chain.propagation(), dnnl::algorithm::convolution_direct, any(data, shape),
             any(data, weight), any(data, shape), ones, zeros, zeros)
      .dst_desc();
}

// These read a normalisation's `affine`.
inline bool has_scale(const std::string& affine) {
  return affine == "both" || affine == "scale";
}

inline bool has_shift(const std::string& affine) {
  return affine == "both" || affine == "shift";
}

inline dnnl::normalization_flags affine_flags(const std::string& affine) {
  using Flags = dnnl::normalization_flags;
  return (has_scale(affine) ? Flags::use_scale : Flags::none) |
         (has_shift(affine) ? Flags::use_shift : Flags::none);
}

// Adds a normalisation's backward pass. Some releases write the gradients of the scale and the
// shift even where only that of the data is asked for, so those get buffers.
inline void add_normalisation_gradient(Chain& chain, const dnnl::primitive_desc_base& primitive,
                                       const std::string& affine, Arguments arguments) {
  for (const auto& [argument, is_used] : {std::pair{DNNL_ARG_DIFF_SCALE, has_scale(affine)},
                                          {DNNL_ARG_DIFF_SHIFT, has_shift(affine)}}) {
    const auto description = primitive.query_md(dnnl::query::exec_arg_md, argument);
    if (is_used && !arguments.contains(argument) && description.get_size() > 0)
      arguments[argument] = chain.buffer(description);
  }
  chain.add(primitive, arguments);
}

inline dnnl::eltwise_forward::primitive_desc describe_eltwise(dnnl::prop_kind kind,
                                                              dnnl::algorithm algorithm,
                                                              const dnnl::memory::desc& data,
                                                              double alpha, double beta) {
  return describe<dnnl::eltwise_forward>(kind, algorithm, data,
#if DNNL_VERSION_MAJOR >= 3
                                         data,
#endif
                                         static_cast<float>(alpha), static_cast<float>(beta));
}

inline void add_eltwise(Chain& chain, dnnl::algorithm algorithm, double alpha, double beta,
                        const dnnl::memory& source, const dnnl::memory& target) {
  chain.add(describe_eltwise(dnnl::prop_kind::forward_inference, algorithm, source.get_desc(),
                             alpha, beta),
            {{DNNL_ARG_SRC, source}, {DNNL_ARG_DST, target}});
}

inline void add_copy(Chain& chain, const dnnl::memory& source, const dnnl::memory& target) {
  chain.add(dnnl::reorder::primitive_desc(source, target),
            {{DNNL_ARG_FROM, source}, {DNNL_ARG_TO, target}});
}

// The sum of the terms, each times its factor. All have the target's shape.
inline void add_weighted_sum(Chain& chain, const std::vector<float>& factors,
                             const std::vector<dnnl::memory>& terms, const dnnl::memory& target) {
  const std::vector<dnnl::memory::desc> descriptions(terms.size(), target.get_desc());
  Arguments arguments = {{DNNL_ARG_DST, target}};
  for (std::size_t i = 0; i < terms.size(); ++i)
    arguments[DNNL_ARG_MULTIPLE_SRC + static_cast<int>(i)] = terms[i];
#if DNNL_VERSION_MAJOR >= 3
  chain.add(dnnl::sum::primitive_desc(cpu_engine(), target.get_desc(), factors, descriptions),
            arguments);
#else
  chain.add(dnnl::sum::primitive_desc(target.get_desc(), factors, descriptions, cpu_engine()),
            arguments);
#endif
}

inline void add_scaling(Chain& chain, const dnnl::memory& source, double factor,
                        const dnnl::memory& target) {
  add_eltwise(chain, dnnl::algorithm::eltwise_linear, factor, 0, source, target);
}

inline void add_power(Chain& chain, const dnnl::memory& source, double exponent,
                      const dnnl::memory& target) {
  add_eltwise(chain, dnnl::algorithm::eltwise_pow, 1, exponent, source, target);
}

// The sources have the target's rank, and may broadcast.
inline void add_multiplication(Chain& chain, const dnnl::memory& first, const dnnl::memory& second,
                               const dnnl::memory& target) {
  // The fast kernels broadcast only their second source.
  const bool swap = first.get_desc().get_size() < second.get_desc().get_size();
  const dnnl::memory& larger = swap ? second : first;
  const dnnl::memory& smaller = swap ? first : second;
  chain.add(describe<dnnl::binary>(dnnl::algorithm::binary_mul, larger.get_desc(),
                                   smaller.get_desc(), target.get_desc()),
            {{DNNL_ARG_SRC_0, larger}, {DNNL_ARG_SRC_1, smaller}, {DNNL_ARG_DST, target}});
}

// Sums over the axes on which the target has an extent of 1, or copies if there is none.
inline void add_summation(Chain& chain, const dnnl::memory& source, const dnnl::memory& target) {
  if (source.get_desc().get_size() == target.get_desc().get_size())
    return add_copy(chain, source, target);
  chain.add(describe<dnnl::reduction>(dnnl::algorithm::reduction_sum, source.get_desc(),
                                      target.get_desc(), 0.0F, 0.0F),
            {{DNNL_ARG_SRC, source}, {DNNL_ARG_DST, target}});
}

}  // namespace opdiff::onednn
