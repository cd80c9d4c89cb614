#include "operators/backends/cuda/broadcasting.hpp"
#include "operators/backends/cuda/descriptors.hpp"

namespace opdiff::cuda {
namespace {

std::string suffix_of(cudnnSoftmaxAlgorithm_t algorithm) {
  return algorithm == CUDNN_SOFTMAX_LOG ? ":log" : ":accurate";
}

void add_softmax(const Site& site, cudnnSoftmaxAlgorithm_t algorithm, const TensorDescriptor& lanes,
                 const float* data, float* output) {
  site.forward_part().add(
      "cudnnSoftmaxForward" + suffix_of(algorithm),
      [=, one = site.one(), cudnn = site.device.cudnn()] {
        check(cudnnSoftmaxForward(cudnn, algorithm, CUDNN_SOFTMAX_MODE_CHANNEL, one, lanes.get(),
                                  data, &kZero, lanes.get(), output),
              "run softmax");
      });
}

// cuDNN scales only its result. That serves for backward's temperature; forward's costs a pass.
template <cudnnSoftmaxAlgorithm_t algorithm>
void build_softmax(const Site& site) {
  const Call& call = site.call;
  const TensorDescriptor lanes = describe_softmax(
      call.type(), split_at_axis(call.params.shape("data"), call.params.integer("axis")));
  const std::int64_t count = element_count(call.params.shape("data"));
  const auto factor = static_cast<float>(1 / call.params.real("temperature"));

  float* data = site.input(0);
  if (factor != 1) {
    float* scaled = site.scratch(count);
    add_multiplication(site.forward_part(), {data, {count}}, {}, {scaled, {count}}, factor);
    data = scaled;
  }
  float* output = call.pass == Pass::forward ? site.output(0) : site.scratch(count);
  add_softmax(site, algorithm, lanes, data, output);
  if (call.pass == Pass::forward) return;

  site.add("cudnnSoftmaxBackward" + suffix_of(algorithm),
           [=, cudnn = site.device.cudnn(), scale = Factor(call.type(), factor),
            grad_output = site.grad_output(), grad_data = site.output(0)] {
             check(cudnnSoftmaxBackward(cudnn, algorithm, CUDNN_SOFTMAX_MODE_CHANNEL, scale.get(),
                                        lanes.get(), output, lanes.get(), grad_output, &kZero,
                                        lanes.get(), grad_data),
                   "run softmax backward");
           });
}

void build_cross_entropy(const Site& site) {
  const AxisSplit lanes = split_at_axis(site.call.params.shape("data"), 1);
  const auto rows = static_cast<std::uint32_t>(lanes.outer);
  const auto classes = static_cast<std::uint32_t>(lanes.length);
  float* logs = site.scratch(lanes.outer * lanes.length);
  add_softmax(site, CUDNN_SOFTMAX_LOG, describe_softmax(site.call.type(), lanes), site.input(0),
              logs);
  if (site.call.pass == Pass::backward)
    return site.add_kernel("loss_gradient",
                           LossGradient{rows * classes, classes, logs, site.input(1),
                                        site.grad_output(), site.output(0)});
  float* losses = site.scratch(rows);
  site.add_kernel("label_losses", LabelLosses{rows, classes, logs, site.input(1), losses});
  add_summed_products(site, {losses, {rows}}, {}, {site.output(0), {1}});
}

const Implementation kLogSoftmax("log_softmax", build_softmax<CUDNN_SOFTMAX_LOG>);
const Implementation kSoftmax("softmax", build_softmax<CUDNN_SOFTMAX_ACCURATE>);
const Implementation kCrossEntropy("softmax_cross_entropy", build_cross_entropy);

}  // namespace
}  // namespace opdiff::cuda
