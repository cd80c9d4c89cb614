#pragma once

// Turns a case's attributes into oneDNN's: the math mode, scales, zero points and post-operations.

#include "operators/backends/onednn/chain.hpp"
#include "operators/core/activations.hpp"

namespace opdiff::onednn {

// Throws Unsupported where this release lacks the function, or these constants of it.
dnnl::algorithm algorithm_of(const Activation& activation, bool takes_output = false);

struct Attributes {
  dnnl::primitive_attr attributes;
  Arguments arguments = {};  // the scales, zero points and operands
};

// The shapes and layouts in which a primitive takes its tensors.
struct WeightedTensor {
  Shape shape;
  dnnl::memory::desc given;   // as the call's tensor is stored
  dnnl::memory::desc wanted;  // as the primitive is asked for it
};

struct WeightedTensors {
  WeightedTensor data;
  WeightedTensor weight;
  WeightedTensor output;
  int channel_mask = 1;  // the axes of the weights that are the output's channels
};

// Puts the layouts that the case names in the place of `wanted`.
void take_named_layouts(const Chain& chain, const Call& call, WeightedTensors& tensors);

Attributes attributes_of(Chain& chain, const Call& call, const WeightedTensors& tensors);
Attributes reorder_attributes(const Call& call);

// Adds a product or a convolution, with each tensor in the layout that the primitive asks for.
void add_weighted_forward(Chain& chain, const Call& call, const WeightedTensors& tensors,
                          const dnnl::primitive_desc_base& primitive, Arguments arguments);

// Gives null if the call has no such tensor.
const Tensor* find_tensor(const std::vector<Tensor>& tensors, const std::string& name);

}  // namespace opdiff::onednn
