#pragma once

#include <cstdint>
#include <span>

#include "operators/core/tensor.hpp"

namespace opdiff {

// Elements `first` onwards of the tensor with this seed. Each depends only on its index.
void fill_values(const TensorSpec& tensor, std::uint64_t seed, std::size_t first,
                 std::span<float> values);

}  // namespace opdiff
