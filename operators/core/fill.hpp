#pragma once

// These functions generate the values of input tensors from a seed, so that both builds of a
// comparison, and any later run, get the same bytes.

#include <cstdint>
#include <span>

#include "operators/core/tensor.hpp"

namespace opdiff {

// Writes the tensor's elements from index `first` on. Each value depends only on the seed and its
// index, so a tensor can be filled in pieces.
void fill_elements(const TensorSpec& tensor, std::uint64_t seed, std::size_t first,
                   std::span<std::byte> elements);

void apply_last_bit(const TensorSpec& tensor, std::span<std::byte> elements);

// typical_size is the root mean square of a tensor with the usual fill.
double typical_size(const TensorSpec& tensor);

// Gives all elements of an f32 tensor.
std::vector<float> filled_values(const TensorSpec& tensor, std::uint64_t seed);

}  // namespace opdiff
