#include <algorithm>

#include "operators/backends/onednn/primitives.hpp"
#include "operators/core/elements.hpp"
#include "operators/core/windows.hpp"

namespace opdiff::onednn {
namespace {

struct PoolingPlan {
  std::vector<WindowAxis> axes;
  Shape output;
  Shape kernel;
  Shape stride;
  Shape pad_before;
  Shape pad_after;  // holds the overhang of the conventions `full` and `same`
  dnnl::algorithm algorithm = dnnl::algorithm::pooling_max;
  // oneDNN has no sum, and its average would count an overhang. Both come from its average over
  // the data alone, times a factor for each window.
  bool needs_factors = false;
};

PoolingPlan plan_pooling(const Params& params) {
  PoolingPlan plan;
  plan.axes = window_axes(params);
  plan.output = params.shape("data");
  plan.output.resize(2);
  bool padded = false;
  bool overhangs = false;
  for (const WindowAxis& axis : plan.axes) {
    if (has_empty_window(axis)) throw Unsupported("oneDNN has no windows that hold only padding");
    const std::int64_t reach =
        (axis.output - 1) * axis.stride + axis.kernel - axis.pad - axis.input;
    plan.output.push_back(axis.output);
    plan.kernel.push_back(axis.kernel);
    plan.stride.push_back(axis.stride);
    plan.pad_before.push_back(axis.pad);
    plan.pad_after.push_back(std::max<std::int64_t>(reach, 0));
    padded = padded || axis.pad > 0;
    overhangs = overhangs || reach > axis.pad;
  }
  const std::string& type = params.text("pool_type");
  if (type == "max") return plan;
  const bool counts_padding = params.flag("count_include_pad");
  plan.algorithm = type == "avg" && counts_padding && !overhangs
                       ? dnnl::algorithm::pooling_avg_include_padding
                       : dnnl::algorithm::pooling_avg_exclude_padding;
  plan.needs_factors = type != "avg" || (counts_padding && padded && overhangs);
  return plan;
}

dnnl::memory window_factors(Chain& chain, ElementType type, const PoolingPlan& plan,
                            bool averages) {
  Shape shape = plan.output;
  shape[0] = shape[1] = 1;
  dnnl::memory memory = chain.buffer(strided(type, shape, row_major_strides(shape)));
  for (std::int64_t index = 0, count = element_count(shape); index < count; ++index) {
    double factor = 1;
    std::int64_t rest = index;
    for (std::size_t i = plan.axes.size(); i-- > 0;) {
      const Window window = window_at(plan.axes[i], rest % plan.axes[i].output);
      rest /= plan.axes[i].output;
      factor *= static_cast<double>(window.end - window.begin);
      if (averages) factor /= static_cast<double>(window.padded_length);
    }
    store_element(type, memory.get_data_handle(), index, factor);
  }
  return memory;
}

// lp is the p-th root of the sum of p-th powers, put together as frameworks do it.
void build_pooling(Chain& chain, const Call& call) {
  const PoolingPlan plan = plan_pooling(call.params);
  const auto data = activation_layout(chain, call.inputs[0]);
  const Tensor& result = call.pass == Pass::forward ? call.outputs[0] : call.inputs[1];
  const double power = call.params.has("p_value") ? call.params.real("p_value") : 1;
  const dnnl::memory factors =
      plan.needs_factors
          ? window_factors(chain, result.spec.type, plan, call.params.text("pool_type") == "avg")
          : dnnl::memory();
#if DNNL_VERSION_MAJOR >= 3
  const Shape no_dilation(plan.kernel.size(), 0);
#endif
  const auto forward = describe<dnnl::pooling_forward>(
      chain.propagation(), plan.algorithm, data,
      call.params.has("data_layout") ? any(result, plan.output)
                                     : chain.any_or(result, plan.output, stored(result)),
      plan.stride, plan.kernel,
#if DNNL_VERSION_MAJOR >= 3
      no_dilation,
#endif
      plan.pad_before, plan.pad_after);

  const auto pooled = forward.dst_desc();
  const dnnl::memory input = chain.input(view(call.inputs[0]), data);
  const dnnl::memory output =
      call.pass == Pass::forward ? chain.output(view(result), pooled) : chain.buffer(pooled);
  const dnnl::memory powers = power == 1 ? input : chain.buffer(data);
  Arguments arguments;
  if (plan.algorithm == dnnl::algorithm::pooling_max && !call.is_inference()) {
    arguments[DNNL_ARG_WORKSPACE] = chain.buffer(forward.workspace_desc());
  }
  Arguments forward_arguments = arguments;
  forward_arguments.insert({{DNNL_ARG_SRC, powers}, {DNNL_ARG_DST, output}});
  if (power != 1) add_power(chain, input, power, powers);
  chain.add(forward, forward_arguments);
  if (plan.needs_factors) add_multiplication(chain, output, factors, output);
  if (power != 1) add_power(chain, output, 1 / power, output);
  if (call.pass == Pass::forward) return;

  chain.run_as_preparation();
  dnnl::memory incoming = chain.input(view(result), pooled);
  if (plan.needs_factors) {
    const dnnl::memory weighted = chain.buffer(pooled);
    add_multiplication(chain, incoming, factors, weighted);
    incoming = weighted;
  }
  if (power != 1) {
    const dnnl::memory root_slope = chain.buffer(pooled);
    add_power(chain, output, 1 - power, root_slope);
    add_multiplication(chain, incoming, root_slope, incoming);
  }
  const dnnl::memory gradient = chain.output(view(call.outputs[0]), data);
  arguments.insert({{DNNL_ARG_DIFF_DST, incoming}, {DNNL_ARG_DIFF_SRC, gradient}});
  chain.add(describe_backward<dnnl::pooling_backward>(forward, plan.algorithm, data, pooled,
                                                      plan.stride, plan.kernel,
#if DNNL_VERSION_MAJOR >= 3
                                                      no_dilation,
#endif
                                                      plan.pad_before, plan.pad_after),
            arguments);
  if (power != 1) {
    add_power(chain, input, power - 1, powers);
    add_multiplication(chain, gradient, powers, gradient);
  }
}

const Implementation kPooling("Pooling", build_pooling);

}  // namespace
}  // namespace opdiff::onednn
