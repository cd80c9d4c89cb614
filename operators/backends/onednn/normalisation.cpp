// LayerNorm, RMSNorm and GroupNorm.

#include "operators/backends/onednn/primitives.hpp"

namespace opdiff::onednn {
namespace {

// `describe_gradient` takes the kind of backward pass.
template <typename Forward, typename DescribeGradient>
void add_normalisation(Chain& chain, const Call& call, const Forward& forward,
                       DescribeGradient describe_gradient) {
  const std::string& affine = call.params.text("affine");
  const auto data = forward.src_desc();
  Arguments shared = {{DNNL_ARG_SRC, chain.input(view(call.inputs[0]), data)}};
  if (has_scale(affine)) shared[DNNL_ARG_SCALE] = view(call.inputs[1]);
  if (has_shift(affine)) shared[DNNL_ARG_SHIFT] = view(call.inputs[has_scale(affine) ? 2 : 1]);
  if (!call.is_inference()) {
    if (call.op != "RMSNorm") shared[DNNL_ARG_MEAN] = chain.buffer(forward.mean_desc());
    shared[DNNL_ARG_VARIANCE] = chain.buffer(forward.variance_desc());
  }
  // Backward needs only the statistics, so its own first output can take the forward result.
  const dnnl::memory result = chain.output(view(call.outputs[0]), data);
  Arguments arguments = shared;
  arguments[DNNL_ARG_DST] = result;
  chain.add(forward, arguments);
  if (call.pass == Pass::forward) return;

  chain.run_as_preparation();
  // oneDNN 2.3 wants the shift in backward too, and most releases of 3 refuse it.
  if (DNNL_VERSION_MAJOR >= 3) shared.erase(DNNL_ARG_SHIFT);
  shared[DNNL_ARG_DIFF_DST] = chain.input(view(call.inputs.back()), data);
  shared[DNNL_ARG_DIFF_SRC] = result;
  const bool has_all = call.outputs.size() > 1;
  if (has_all && has_scale(affine)) shared[DNNL_ARG_DIFF_SCALE] = view(call.outputs[1]);
  if (has_all && has_shift(affine)) shared[DNNL_ARG_DIFF_SHIFT] = view(call.outputs.back());
  add_normalisation_gradient(
      chain,
      describe_gradient(has_all ? dnnl::prop_kind::backward : dnnl::prop_kind::backward_data),
      affine, shared);
}

void build_layer_norm(Chain& chain, const Call& call) {
  auto flags = affine_flags(call.params.text("affine"));
  if (call.op == "RMSNorm") {
#if OPDIFF_ONEDNN_FROM(3, 9)
    flags |= dnnl::normalization_flags::rms_norm;
#else
    refuse_before("3.9", "RMSNorm");
#endif
  }
  const auto data = stored(call.inputs[0]);
  const auto eps = static_cast<float>(call.params.real("eps"));
  const auto forward = describe<dnnl::layer_normalization_forward>(chain.propagation(), data,
#if DNNL_VERSION_MAJOR >= 3
                                                                   data,
#endif
                                                                   eps, flags);
  add_normalisation(chain, call, forward, [&](dnnl::prop_kind kind) {
    return describe_backward<dnnl::layer_normalization_backward>(forward, kind, data, data,
#if DNNL_VERSION_MAJOR >= 3
                                                                 data,
#endif
                                                                 eps, flags);
  });
}

void build_group_norm([[maybe_unused]] Chain& chain, [[maybe_unused]] const Call& call) {
#if OPDIFF_ONEDNN_FROM(3, 3)
  const auto data = activation_layout(chain, call.inputs[0]);
  const auto flags = affine_flags(call.params.text("affine"));
  const auto eps = static_cast<float>(call.params.real("eps"));
  const std::int64_t groups = call.params.integer("num_groups");
  const auto forward = describe<dnnl::group_normalization_forward>(chain.propagation(), data, data,
                                                                   groups, eps, flags);
  add_normalisation(chain, call, forward, [&](dnnl::prop_kind kind) {
    return describe_backward<dnnl::group_normalization_backward>(forward, kind, data, data, data,
                                                                 groups, eps, flags);
  });
#else
  refuse_before("3.3", "GroupNorm");
#endif
}

const Implementation kLayerNorm("LayerNorm", build_layer_norm);
const Implementation kRmsNorm("RMSNorm", build_layer_norm);
const Implementation kGroupNorm("GroupNorm", build_group_norm);

}  // namespace
}  // namespace opdiff::onednn
