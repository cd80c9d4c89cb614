#include <algorithm>
#include <cmath>

#include "operators/backends/onednn/primitives.hpp"

namespace opdiff::onednn {
namespace {

// oneDNN wants the channels on axis 1, of at most five axes. A last axis is its channels-last
// layout.
bool has_channels_second(const Shape& shape, std::int64_t axis) {
  return axis_index(shape, axis) == 1 && shape.size() <= 5;
}

dnnl::memory::desc channels_second(const Tensor& data, std::int64_t axis) {
  const Shape& shape = data.spec.shape;
  if (has_channels_second(shape, axis)) return stored(data);
  const AxisSplit split = split_at_axis(shape, axis);
  if (split.inner > 1) return plain(data, {split.outer, split.length, 1, split.inner});
  const std::int64_t batch = axis_index(shape, axis) == 0 ? 1 : shape[0];
  const Shape extents = {batch, split.length, 1, split.outer / batch};
  return strided(data.spec.type, extents, channels_last_strides(extents));
}

void add_mean_and_invstd(Chain& chain, const Call& call, const dnnl::memory& mean,
                         const dnnl::memory& variance, float eps) {
  chain.add_host_step([outputs = call.outputs, mean, variance, eps] {
    const std::size_t channels = element_count(outputs[1].spec);
    std::copy_n(static_cast<const float*>(mean.get_data_handle()), channels, outputs[1].floats());
    const auto* variances = static_cast<const float*>(variance.get_data_handle());
    std::transform(variances, variances + channels, outputs[2].floats(),
                   [eps](float value) { return 1 / std::sqrt(value + eps); });
  });
}

// oneDNN keeps no moving statistics, so their update (a few operations a channel) is left out.
void build_batch_norm(Chain& chain, const Call& call) {
  const Shape& shape = call.inputs[0].spec.shape;
  const std::int64_t axis = call.params.integer("axis");
  const auto given = channels_second(call.inputs[0], axis);
  const auto data = has_channels_second(shape, axis) && shape.size() > 2
                        ? activation_layout(chain, call.inputs[0])
                        : given;
  const auto channels = stored(call.inputs[1]);
  const auto eps = static_cast<float>(call.params.real("eps"));
  const bool global = call.params.flag("use_global_stats");
  const bool fix_gamma = call.params.flag("fix_gamma");
  const std::string affine = call.params.has("affine") ? call.params.text("affine") : "both";
  auto flags = affine_flags(affine);
  if (global) flags |= dnnl::normalization_flags::use_global_stats;
  const auto forward = describe<dnnl::batch_normalization_forward>(chain.propagation(), data,
#if DNNL_VERSION_MAJOR >= 3
                                                                   data,
#endif
                                                                   eps, flags);

  // fix_gamma is a scale of ones, as in MXNet's own use of oneDNN.
  const dnnl::memory scale = fix_gamma ? chain.buffer(channels) : view(call.inputs[1]);
  const std::size_t channel_count = element_count(call.inputs[1].spec);
  if (fix_gamma) std::fill_n(static_cast<float*>(scale.get_data_handle()), channel_count, 1.0F);
  const dnnl::memory mean = global ? view(call.inputs[3]) : chain.buffer(channels);
  const dnnl::memory variance = global ? view(call.inputs[4]) : chain.buffer(channels);
  Arguments shared = {{DNNL_ARG_SRC, chain.input(view(call.inputs[0], given), data)},
                      {DNNL_ARG_MEAN, mean},
                      {DNNL_ARG_VARIANCE, variance}};
  if (has_scale(affine)) shared[DNNL_ARG_SCALE] = scale;
  if (has_shift(affine)) shared[DNNL_ARG_SHIFT] = view(call.inputs[2]);

  // Backward needs only the statistics, so its own first output can take the forward result.
  Arguments arguments = shared;
  const dnnl::memory result = chain.output(view(call.outputs[0], given), data);
  arguments[DNNL_ARG_DST] = result;
  chain.add(forward, arguments);
  if (call.pass == Pass::forward) {
    if (call.params.flag("output_mean_var")) add_mean_and_invstd(chain, call, mean, variance, eps);
    return;
  }

  chain.run_as_preparation();
  arguments = shared;
  // oneDNN 2.3 wants the shift in backward too, and most releases of 3 refuse it.
  if (DNNL_VERSION_MAJOR >= 3) arguments.erase(DNNL_ARG_SHIFT);
  arguments[DNNL_ARG_DIFF_DST] = chain.input(view(call.inputs.back(), given), data);
  arguments[DNNL_ARG_DIFF_SRC] = result;
  const bool has_all = call.outputs.size() > 1;
  if (has_all && has_scale(affine)) arguments[DNNL_ARG_DIFF_SCALE] = view(call.outputs[1]);
  if (has_all && has_shift(affine)) arguments[DNNL_ARG_DIFF_SHIFT] = view(call.outputs[2]);
  add_normalisation_gradient(
      chain,
      describe_backward<dnnl::batch_normalization_backward>(
          forward, has_all ? dnnl::prop_kind::backward : dnnl::prop_kind::backward_data, data,
#if DNNL_VERSION_MAJOR >= 3
          data,
#endif
          data, eps, flags),
      affine, arguments);
  for (const auto& [index, is_zero] : {std::pair{1, fix_gamma}, {2, !has_shift(affine)}}) {
    if (!has_all || !is_zero) continue;
    chain.add_host_step([gradient = call.outputs[index].floats(), channel_count] {
      std::fill_n(gradient, channel_count, 0.0F);
    });
  }
}

const Implementation kBatchNorm("BatchNorm", build_batch_norm);

}  // namespace
}  // namespace opdiff::onednn
