#include "operators/backends/onednn/primitives.hpp"

namespace opdiff::onednn {
namespace {

// oneDNN 2 has a primitive for each, and 3 an algorithm.
#if DNNL_VERSION_MAJOR >= 3
template <bool takes_logs>
auto describe_softmax(const dnnl::memory::desc& data, int axis) {
  const auto algorithm =
      takes_logs ? dnnl::algorithm::softmax_log : dnnl::algorithm::softmax_accurate;
  const auto forward = describe<dnnl::softmax_forward>(dnnl::prop_kind::forward_training, algorithm,
                                                       data, data, axis);
  return std::pair(forward, [=] {
    return describe_backward<dnnl::softmax_backward>(forward, algorithm, data, data, data, axis);
  });
}
#else
template <bool takes_logs>
auto describe_softmax(const dnnl::memory::desc& data, int axis) {
  using Forward = std::conditional_t<takes_logs, dnnl::logsoftmax_forward, dnnl::softmax_forward>;
  using Backward =
      std::conditional_t<takes_logs, dnnl::logsoftmax_backward, dnnl::softmax_backward>;
  const auto forward = describe<Forward>(dnnl::prop_kind::forward_training, data, axis);
  return std::pair(forward, [=] { return describe_backward<Backward>(forward, data, data, axis); });
}
#endif

// oneDNN has no temperature, so that costs a pass of its own: before forward, and after backward.
template <bool takes_logs>
void build_softmax(Chain& chain, const Call& call) {
  const Shape& shape = call.inputs[0].spec.shape;
  const auto data = plain(shape);
  const double temperature = call.params.real("temperature");
  const auto [forward, describe_gradient] = describe_softmax<takes_logs>(
      data, static_cast<int>(axis_index(shape, call.params.integer("axis"))));

  const dnnl::memory output =
      call.pass == Pass::forward ? view(call.outputs[0]) : chain.buffer(data);
  dnnl::memory source = view(call.inputs[0]);
  if (temperature != 1) {
    add_scaling(chain, source, 1 / temperature, output);
    source = output;
  }
  chain.add(forward, {{DNNL_ARG_SRC, source}, {DNNL_ARG_DST, output}});
  if (call.pass == Pass::forward) return;

  chain.run_as_preparation();
  const dnnl::memory gradient = view(call.outputs[0]);
  chain.add(describe_gradient(), {{DNNL_ARG_DST, output},
                                  {DNNL_ARG_DIFF_DST, view(call.inputs[1])},
                                  {DNNL_ARG_DIFF_SRC, gradient}});
  if (temperature != 1) add_scaling(chain, gradient, 1 / temperature, gradient);
}

// oneDNN has no cross-entropy, so the host visits each row's label.
void build_cross_entropy(Chain& chain, const Call& call) {
  const Shape& shape = call.inputs[0].spec.shape;
  const auto data = plain(shape);
  const auto labelled = [label = call.inputs[1].floats(), classes = shape[1]](
                            float* values, std::int64_t row) -> float& {
    return values[row * classes + static_cast<std::int64_t>(label[row])];
  };
  const dnnl::memory buffer = chain.buffer(data);
  const Arguments arguments = {{DNNL_ARG_SRC, view(call.inputs[0])}, {DNNL_ARG_DST, buffer}};
  float* const result = call.outputs[0].floats();
  if (call.pass == Pass::forward) {
    chain.add(describe_softmax<true>(data, 1).first, arguments);
    return chain.add_host_step([=, logs = static_cast<float*>(buffer.get_data_handle())] {
      double loss = 0;
      for (std::int64_t row = 0; row < shape[0]; ++row) loss -= labelled(logs, row);
      *result = static_cast<float>(loss);
    });
  }
  chain.add(describe_softmax<false>(data, 1).first, arguments);
  chain.run_as_preparation();
  add_multiplication(chain, buffer, view(call.inputs[2], plain({1, 1})), view(call.outputs[0]));
  chain.add_host_step([=, grad_output = call.inputs[2].floats()] {
    for (std::int64_t row = 0; row < shape[0]; ++row) labelled(result, row) -= *grad_output;
  });
}

const Implementation kLogSoftmax("log_softmax", build_softmax<true>);
const Implementation kSoftmax("softmax", build_softmax<false>);
const Implementation kCrossEntropy("softmax_cross_entropy", build_cross_entropy);

}  // namespace
}  // namespace opdiff::onednn
