#pragma once

// These functions work out where the sliding windows of Pooling and Convolution lie, so that the
// reference and the backends agree on padding, strides and output sizes.

#include <cstdint>
#include <vector>

#include "operators/core/params.hpp"

namespace opdiff {

struct WindowAxis {
  std::int64_t input = 1;
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t pad = 0;
  std::int64_t output = 1;
  std::int64_t dilate = 1;
  std::int64_t pad_after = 0;  // of a convolution; a Deconvolution with `adj` has a negative one
};

struct Window {
  std::int64_t begin = 0;          // clipped to the data
  std::int64_t end = 0;            // equals begin where the window holds no data
  std::int64_t padded_length = 0;  // clipped to the padding: overhang beyond that never counts
};

// Checks one of kernel, stride and pad, and drops it where it only spells out the default.
void normalise_extents(Params& params, const std::string& name, std::int64_t least,
                       bool least_is_default);

// These two give one entry for each spatial axis of a validated case.
std::vector<WindowAxis> window_axes(const Params& params);
std::vector<WindowAxis> convolution_axes(const Params& params);

// A Deconvolution is the gradient of a convolution, and these are that convolution's axes. So
// `input` is the extent of the Deconvolution's output.
std::vector<WindowAxis> deconvolution_axes(const Params& params);
Window window_at(const WindowAxis& axis, std::int64_t position);
bool has_empty_window(const WindowAxis& axis);

}  // namespace opdiff
