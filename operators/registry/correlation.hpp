#pragma once

// The reference code that Convolution and Deconvolution share: a cross-correlation, and its two
// gradients. Each operator's forward pass is the other's gradient of the data.

#include "operators/core/operator.hpp"
#include "operators/core/windows.hpp"

namespace opdiff {

// The weights are filters by channels of a group by the kernel.
struct Correlation {
  std::int64_t batch = 1;
  std::int64_t channels = 1;
  std::int64_t filters = 1;
  std::int64_t groups = 1;
  std::vector<WindowAxis> axes;
};

Values correlate(const Correlation& sizes, const Values& x, const Values& w);
Values correlation_data_gradient(const Correlation& sizes, const Values& w, const Values& dy);
Values correlation_weight_gradient(const Correlation& sizes, const Values& x, const Values& dy);

}  // namespace opdiff
