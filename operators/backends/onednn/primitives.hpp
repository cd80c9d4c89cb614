#pragma once

// What differs between oneDNN 2 and 3 in creating a primitive, and the small primitives that
// several operators are put together from.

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

void add_scaling(Chain& chain, const dnnl::memory& source, double factor,
                 const dnnl::memory& target);
void add_power(Chain& chain, const dnnl::memory& source, double exponent,
               const dnnl::memory& target);

// The sources have the target's rank, and may broadcast.
void add_multiplication(Chain& chain, const dnnl::memory& first, const dnnl::memory& second,
                        const dnnl::memory& target);

// Sums over the axes on which the target has an extent of 1.
void add_summation(Chain& chain, const dnnl::memory& source, const dnnl::memory& target);

}  // namespace opdiff::onednn
