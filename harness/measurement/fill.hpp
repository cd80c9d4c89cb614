#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "operators/core/tensor.hpp"

namespace opdiff {

// The same on every machine and in every run.
std::uint64_t seed_of(std::string_view text);

// Elements `first` onwards of the tensor with this seed. Each depends only on its index.
void fill_values(Fill fill, std::uint64_t seed, std::size_t first, std::span<float> values);

}  // namespace opdiff
