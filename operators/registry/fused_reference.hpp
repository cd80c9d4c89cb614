#pragma once

// The f64 reference of a product or a convolution with attributes. In oneDNN's order, such a case
// computes
//   y = scale_x (x - zero_x) * scale_w (w - zero_w) + bias,
//   output = saturate(post_ops(y) / scale_y + zero_y).

#include <vector>

#include "operators/registry/attributes.hpp"

namespace opdiff::fusion {

// The further inputs are found by their names in the case's signature.
Expected fused_forward(Weighted kind, const Operator& plain, const Signature& signature,
                       const Params& params, const std::vector<Values>& values);

}  // namespace opdiff::fusion
