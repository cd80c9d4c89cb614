#pragma once

#include "operators/core/params.hpp"

namespace opdiff {

// The data's shape in a validated case of sum, with an extent of 1 on each axis that is summed.
inline Shape summed_shape(const Params& params) {
  Shape shape = params.shape("data");
  if (!params.has("axis")) shape.assign(shape.size(), 1);
  for (const std::int64_t axis : params.has("axis") ? params.shape("axis") : Shape())
    shape.at(axis) = 1;
  return shape;
}

}  // namespace opdiff
