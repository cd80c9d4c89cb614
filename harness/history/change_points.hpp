#pragma once

// Change points in values that come without intervals.
//
// The logarithms are cut into segments, each with a Laplace distribution of its own level and
// scale, for the greatest likelihood less a penalty for each cut. Laplace's tails forgive a spike,
// and the scale keeps a noisy stretch from being cut to pieces. Trying every cut would take
// quadratic time, so overlapping windows of every size first propose the likely ones.

#include <cstddef>
#include <span>
#include <vector>

namespace opdiff {

// The index of the first value at each new level. NaN stands for a missing value.
std::vector<std::size_t> find_change_points(std::span<const double> values);

}  // namespace opdiff
