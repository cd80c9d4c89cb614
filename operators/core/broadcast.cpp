#include "operators/core/broadcast.hpp"

#include <algorithm>

namespace opdiff {

std::optional<Shape> broadcast_shape(const Shape& lhs, const Shape& rhs) {
  const std::size_t rank = std::max(lhs.size(), rhs.size());
  const Shape aligned = with_rank(rhs, rank);
  Shape full = with_rank(lhs, rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (full[axis] != aligned[axis] && full[axis] != 1 && aligned[axis] != 1) return std::nullopt;
    full[axis] = std::max(full[axis], aligned[axis]);
  }
  return full;
}

Shape stretched_strides(const Shape& shape, std::size_t rank) {
  const Shape aligned = with_rank(shape, rank);
  Shape strides = row_major_strides(aligned);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (aligned[axis] == 1) strides[axis] = 0;
  }
  return strides;
}

}  // namespace opdiff
