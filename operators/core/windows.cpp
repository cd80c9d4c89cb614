#include "operators/core/windows.hpp"

#include <algorithm>

namespace opdiff {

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
