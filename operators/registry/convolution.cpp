// Convolution and Deconvolution.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "operators/core/error.hpp"
#include "operators/registry/attributes.hpp"
#include "operators/registry/correlation.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff::convolution_operators {
namespace {

template <bool is_transposed>
Correlation sizes_of(const Params& params) {
  const Shape data = params.shape("data");
  const std::int64_t filters = params.integer("num_filter");
  const std::int64_t groups = params.integer("num_group");
  return is_transposed ? Correlation{data[0], filters, data[1], groups, deconvolution_axes(params)}
                       : Correlation{data[0], data[1], filters, groups, convolution_axes(params)};
}

template <bool is_transposed>
Shape output_shape(const Params& params) {
  Shape output = {params.shape("data")[0], params.integer("num_filter")};
  for (const WindowAxis& axis : sizes_of<is_transposed>(params).axes)
    output.push_back(is_transposed ? axis.input : axis.output);
  return output;
}

// Many paddings at the end give one output. A case has the padding of the start where that does,
// and else the least. A Deconvolution has `adj` only where no padding is left to take from.
template <bool is_transposed>
void normalise_end_padding(Params& params) {
  normalise_extents(params, "pad_after", 0, false);
  normalise_extents(params, "adj", 0, true);
  Shape before;
  Shape after;
  Shape extra;
  for (const WindowAxis& axis : sizes_of<is_transposed>(params).axes) {
    if (axis.output == 0) return;
    const std::int64_t least = (axis.output - 1) * axis.stride + (axis.kernel - 1) * axis.dilate +
                               1 - axis.pad - axis.input;
    const bool is_even = !is_transposed && axis.pad >= least && axis.pad < least + axis.stride;
    if (is_transposed && -axis.pad_after >= axis.stride)
      throw ParamError("adj", "adj must be less than the stride plus the padding at the end");
    before.push_back(axis.pad);
    after.push_back(is_even ? axis.pad
                            : std::max<std::int64_t>(is_transposed ? axis.pad_after : least, 0));
    extra.push_back(std::max<std::int64_t>(-axis.pad_after, 0));
  }
  after == before ? params.unset("pad_after") : params.set("pad_after", format_shape(after));
  std::ranges::max(extra) == 0 ? params.unset("adj") : params.set("adj", format_shape(extra));
}

template <bool is_transposed>
Signature describe(Params& params) {
  const Shape data = params.shape("data");
  if (data.size() < 3 || data.size() > 5)
    throw ParamError("data", "data needs 3 to 5 axes: batch, channel, and 1 to 3 spatial ones");
  normalise_extents(params, "kernel", 1, false);
  normalise_extents(params, "stride", 1, true);
  normalise_extents(params, "dilate", 1, true);
  normalise_extents(params, "pad", 0, true);
  const std::int64_t filters = params.integer("num_filter");
  const std::int64_t groups = params.integer("num_group");
  if (filters < 1 || filters > kMaxElements)
    throw ParamError("num_filter", "num_filter must be from 1 to 2^40");
  if (groups < 1 || filters % groups != 0 || data[1] % groups != 0)
    throw ParamError("num_group", "num_group must divide both num_filter and the channels of data");
  normalise_end_padding<is_transposed>(params);
  const Shape output = output_shape<is_transposed>(params);
  if (element_count(output) == 0) {
    throw is_transposed
        ? ParamError("pad", "pad takes away all of the output; use less")
        : ParamError("kernel",
                     "the dilated kernel is larger than the padded data; shrink it or add pad");
  }
  Shape weight = params.shape("kernel");
  weight.insert(weight.begin(), {filters, data[1] / groups});
  params.derive("weight", weight);
  params.derive("bias", {filters});
  const std::int64_t terms = element_count(weight) / filters;
  const std::int64_t places =
      is_transposed ? element_count(data) / data[1] : element_count(output) / filters;
  const double flops = 2 * static_cast<double>(places) * static_cast<double>(element_count(weight));
  const std::int64_t longest_gradient_sum =
      std::max(element_count(output) / filters, element_count(weight) / data[1]);
  Signature signature{.inputs = {{"data", data}, {"weight", weight}},
                      .outputs = {{"output", output}},
                      .forward = {flops, tolerance_for(terms)},
                      .backward = {2 * flops, tolerance_for(longest_gradient_sum)},
                      .multiplies_matrices = true,
                      .has_channels = true};
  if (!params.flag("no_bias")) signature.inputs.push_back({"bias", {filters}});
  return signature;
}

// Within each group, the weights' first two axes change places.
Values with_channels_swapped(const Values& w, std::int64_t groups, std::int64_t first,
                             std::int64_t second) {
  const std::int64_t rows = first / groups;
  const std::int64_t columns = second / groups;
  const std::int64_t taps = std::ssize(w) / (first * columns);
  Values swapped(w.size());
  for (std::int64_t i = 0; i < first * columns; ++i) {
    const std::int64_t row = i / columns;
    std::copy_n(&w[i * taps], taps,
                &swapped[((row / rows * columns + i % columns) * rows + row % rows) * taps]);
  }
  return swapped;
}

double scale_of(std::size_t terms, const Values& one, const Values& another) {
  return std::sqrt(terms) * root_mean_square(one) * root_mean_square(another);
}

// An output of a Deconvolution gets only those taps that a stride leaves it.
std::size_t taps_of_an_output(const std::vector<WindowAxis>& axes, bool is_transposed) {
  std::int64_t taps = 1;
  for (const WindowAxis& axis : axes) {
    const std::int64_t period = axis.stride / std::gcd(axis.stride, axis.dilate);
    taps *=
        is_transposed ? std::min((axis.kernel + period - 1) / period, axis.output) : axis.kernel;
  }
  return static_cast<std::size_t>(taps);
}

template <bool is_transposed>
std::vector<Expected> forward(const Params& params, const std::vector<Values>& inputs) {
  const Correlation sizes = sizes_of<is_transposed>(params);
  const Values& x = inputs[0];
  const Values& w = inputs[1];
  Values y =
      is_transposed
          ? correlation_data_gradient(
                sizes, with_channels_swapped(w, sizes.groups, sizes.channels, sizes.filters), x)
          : correlate(sizes, x, w);
  const AxisSplit output = split_at_axis(output_shape<is_transposed>(params), 1);
  for (std::int64_t plane = 0; inputs.size() > 2 && plane < output.outer * output.length; ++plane) {
    for (double& value : std::span(y).subspan(plane * output.inner, output.inner))
      value += inputs[2][plane % output.length];
  }
  const std::size_t terms =
      params.shape("weight")[1] * taps_of_an_output(sizes.axes, is_transposed);
  return {{std::move(y),
           std::hypot(scale_of(terms, x, w), inputs.size() > 2 ? root_mean_square(inputs[2]) : 0)}};
}

template <bool is_transposed>
std::vector<Expected> backward(const Params& params, const std::vector<Values>& inputs) {
  const Correlation sizes = sizes_of<is_transposed>(params);
  const Values& x = inputs[0];
  const Values& w = inputs[1];
  const Values& dy = inputs.back();
  const AxisSplit output = split_at_axis(output_shape<is_transposed>(params), 1);
  const std::size_t channels = params.shape("data")[1];
  const std::size_t places = dy.size() / output.length;
  std::vector<Expected> gradients = {
      {is_transposed
           ? correlate(sizes, dy,
                       with_channels_swapped(w, sizes.groups, sizes.channels, sizes.filters))
           : correlation_data_gradient(sizes, w, dy),
       scale_of(w.size() / channels, dy, w)},
      {is_transposed ? with_channels_swapped(correlation_weight_gradient(sizes, dy, x),
                                             sizes.groups, sizes.filters, sizes.channels)
                     : correlation_weight_gradient(sizes, x, dy),
       scale_of(is_transposed ? x.size() / channels : places, dy, x)}};
  if (params.flag("no_bias")) return gradients;
  gradients.push_back({Values(output.length), scale_of(places, dy, {1})});
  for (std::int64_t i = 0; i < std::ssize(dy); ++i)
    gradients[2].values[i / output.inner % output.length] += dy[i];
  return gradients;
}

template <bool is_transposed>
Operator convolution(const std::string& name, const std::string& summary) {
  Operator op{name,
              summary,
              {{"data"},
               {"weight", ParamKind::tensor, Presence::derived},
               {"bias", ParamKind::tensor, Presence::derived},
               {"kernel", ParamKind::extents},
               {"stride", ParamKind::extents, Presence::optional},
               {"dilate", ParamKind::extents, Presence::optional},
               {"pad", ParamKind::extents, Presence::optional},
               {"num_filter", ParamKind::integer},
               {"num_group", ParamKind::integer, Presence::optional, "1"},
               {"no_bias", ParamKind::boolean, Presence::optional, "false"},
               attribute("pad_after", ParamKind::extents)},
              describe<is_transposed>,
              forward<is_transposed>,
              backward<is_transposed>};
  op.params.push_back(is_transposed ? ParamSpec{"adj", ParamKind::extents, Presence::optional}
                                    : attribute("algorithm", ParamKind::choice, {"auto"}));
  // A kernel may skip zeros, which the spreading of the data is full of.
  if (is_transposed) op.hard_values = [](const Params&, Pass) { return std::vector{many_zeros()}; };
  return with_attributes(op, Weighted::convolution);
}

const Registration kConvolution(
    convolution<false>("Convolution", "Cross-correlation over 1 to 3 dimensions, plus a bias"));
const Registration kDeconvolution(convolution<true>(
    "Deconvolution", "Transposed convolution over 1 to 3 dimensions, plus a bias"));

}  // namespace
}  // namespace opdiff::convolution_operators
