#pragma once

#include <cstdint>
#include <span>

#include "operators/core/tensor.hpp"

namespace opdiff {

// Elements `first` onwards of the tensor with this seed, in its type. Each depends only on where it
// is stored.
void fill_elements(const TensorSpec& tensor, std::uint64_t seed, std::size_t first,
                   std::span<std::byte> elements);

// All elements of an f32 tensor.
std::vector<float> filled_values(const TensorSpec& tensor, std::uint64_t seed);

}  // namespace opdiff
