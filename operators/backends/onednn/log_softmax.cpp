#include "operators/backends/onednn/primitives.hpp"

namespace opdiff::onednn {
namespace {

// oneDNN has no temperature, so that costs a pass of its own: before forward, and after backward.
void build_log_softmax(Chain& chain, const Call& call) {
  const Shape& shape = call.inputs[0].spec.shape;
  const auto data = plain(shape);
  const int axis = static_cast<int>(axis_index(shape, call.params.integer("axis")));
  const double temperature = call.params.real("temperature");
  const auto training = dnnl::prop_kind::forward_training;
#if DNNL_VERSION_MAJOR >= 3
  const auto algorithm = dnnl::algorithm::softmax_log;
  const auto forward = describe<dnnl::softmax_forward>(training, algorithm, data, data, axis);
#else
  const auto forward = describe<dnnl::logsoftmax_forward>(training, data, axis);
#endif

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
#if DNNL_VERSION_MAJOR >= 3
  const auto backward =
      describe_backward<dnnl::softmax_backward>(forward, algorithm, data, data, data, axis);
#else
  const auto backward = describe_backward<dnnl::logsoftmax_backward>(forward, data, data, axis);
#endif
  const dnnl::memory gradient = view(call.outputs[0]);
  chain.add(backward, {{DNNL_ARG_DST, output},
                       {DNNL_ARG_DIFF_DST, view(call.inputs[1])},
                       {DNNL_ARG_DIFF_SRC, gradient}});
  if (temperature != 1) add_scaling(chain, gradient, 1 / temperature, gradient);
}

const Implementation kLogSoftmax("log_softmax", build_log_softmax);

}  // namespace
}  // namespace opdiff::onednn
