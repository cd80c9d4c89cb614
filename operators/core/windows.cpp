#include "operators/core/windows.hpp"

#include <algorithm>

#include "operators/core/error.hpp"

namespace opdiff {

void normalise_extents(Params& params, const std::string& name, std::int64_t least,
                       bool least_is_default) {
  if (!params.has(name)) return;
  const Shape extents = params.shape(name);
  const std::size_t spatial_rank = params.shape("data").size() - 2;
  if (extents.size() != spatial_rank) {
    throw ParamError(name, name + "=" + params.text(name) +
                               " does not fit data=" + params.text("data") +
                               "; give one number for each axis after " + "the second, as in " +
                               format_shape(Shape(spatial_rank, extents[0])));
  }
  if (*std::min_element(extents.begin(), extents.end()) < least) {
    throw ParamError(name, name + " must be " + std::to_string(least) + " or more on every axis");
  }
  if (least_is_default && extents == Shape(spatial_rank, least)) params.unset(name);
}

std::vector<WindowAxis> window_axes(const Params& params) {
  const Shape data = params.shape("data");
  const std::string& convention = params.text("pooling_convention");
  std::vector<WindowAxis> axes;
  for (std::size_t i = 0; i + 2 < data.size(); ++i) {
    WindowAxis axis{.input = data[i + 2], .kernel = data[i + 2]};
    if (!params.flag("global_pool")) {
      axis.kernel = params.shape("kernel").at(i);
      if (params.has("stride")) axis.stride = params.shape("stride").at(i);
      if (params.has("pad")) axis.pad = params.shape("pad").at(i);
      const std::int64_t travel = axis.input + 2 * axis.pad - axis.kernel;
      if (convention == "valid") axis.output = 1 + travel / axis.stride;
      if (convention == "full") axis.output = 1 + (travel + axis.stride - 1) / axis.stride;
      if (convention == "same") axis.output = (axis.input + axis.stride - 1) / axis.stride;
    }
    axes.push_back(axis);
  }
  return axes;
}

namespace {

std::vector<WindowAxis> axes_as_given(const Params& params) {
  const Shape data = params.shape("data");
  std::vector<WindowAxis> axes;
  for (std::size_t i = 0; i + 2 < data.size(); ++i) {
    const auto extent = [&](const char* name, std::int64_t fallback) {
      return params.has(name) ? params.shape(name).at(i) : fallback;
    };
    axes.push_back({data[i + 2], extent("kernel", 1), extent("stride", 1), extent("pad", 0), 0,
                    extent("dilate", 1), extent("pad_after", extent("pad", 0)) - extent("adj", 0)});
  }
  return axes;
}

}  // namespace

std::vector<WindowAxis> convolution_axes(const Params& params) {
  std::vector<WindowAxis> axes = axes_as_given(params);
  for (WindowAxis& axis : axes) {
    const std::int64_t last = axis.input + axis.pad + axis.pad_after - 1;
    // A window that does not fit has no output.
    if (axis.kernel - 1 <= last / axis.dilate)
      axis.output = 1 + (last - axis.dilate * (axis.kernel - 1)) / axis.stride;
  }
  return axes;
}

std::vector<WindowAxis> deconvolution_axes(const Params& params) {
  std::vector<WindowAxis> axes = axes_as_given(params);
  for (WindowAxis& axis : axes) {
    axis.output = axis.input;
    const std::int64_t full = element_count(Shape{axis.output - 1, axis.stride}) +
                              element_count(Shape{axis.kernel - 1, axis.dilate}) + 1;
    axis.input = std::max<std::int64_t>(0, full - axis.pad - axis.pad_after);
  }
  return axes;
}

Window window_at(const WindowAxis& axis, std::int64_t position) {
  const std::int64_t start = position * axis.stride - axis.pad;
  const std::int64_t stop = std::min(start + axis.kernel, axis.input + axis.pad);
  const std::int64_t begin = std::clamp<std::int64_t>(start, 0, axis.input);
  return {begin, std::clamp(stop, begin, axis.input), std::max<std::int64_t>(stop - start, 0)};
}

bool has_empty_window(const WindowAxis& axis) {
  const Window first = window_at(axis, 0);
  const Window last = window_at(axis, axis.output - 1);
  return first.begin == first.end || last.begin == last.end;
}

}  // namespace opdiff
