#include "operators/backends/cuda/broadcasting.hpp"
#include "operators/backends/cuda/descriptors.hpp"

namespace opdiff::cuda {
namespace {

// cuDNN scales only its result. That serves for backward's temperature; forward's costs a pass.
void build_log_softmax(const Site& site) {
  const Call& call = site.call;
  const TensorDescriptor lanes = describe_softmax(call.params);
  const std::int64_t count = element_count(call.params.shape("data"));
  const auto factor = static_cast<float>(1 / call.params.real("temperature"));
  cudnnHandle_t cudnn = site.device.cudnn();

  float* data = site.input(0);
  if (factor != 1) {
    float* scaled = site.scratch(count);
    add_multiplication(site.forward_part(), {data, {count}}, {}, {scaled, {count}}, factor);
    data = scaled;
  }
  float* output = call.pass == Pass::forward ? site.output(0) : site.scratch(count);
  site.forward_part().add("cudnnSoftmaxForward:log", [=] {
    check(cudnnSoftmaxForward(cudnn, CUDNN_SOFTMAX_LOG, CUDNN_SOFTMAX_MODE_CHANNEL, &kOne,
                              lanes.get(), data, &kZero, lanes.get(), output),
          "run log_softmax");
  });
  if (call.pass == Pass::forward) return;

  site.add("cudnnSoftmaxBackward:log",
           [=, grad_output = site.grad_output(), grad_data = site.output(0)] {
             check(cudnnSoftmaxBackward(cudnn, CUDNN_SOFTMAX_LOG, CUDNN_SOFTMAX_MODE_CHANNEL,
                                        &factor, lanes.get(), output, lanes.get(), grad_output,
                                        &kZero, lanes.get(), grad_data),
                   "run log_softmax backward");
           });
}

const Implementation kLogSoftmax("log_softmax", build_log_softmax);

}  // namespace
}  // namespace opdiff::cuda
