#include "operators/backends/cuda/broadcasting.hpp"
#include "operators/backends/cuda/descriptors.hpp"

namespace opdiff::cuda {
namespace {

struct Normalisation {
  BatchNormDescriptors descriptors;
  AxisSplit split;
  std::uint32_t channels;
  double eps;
  bool fix_gamma;
  float* data;
  float* gamma;
  float* beta;
  float* moving_mean;
  float* moving_var;
};

void add_clearing(const Site& site, float* grad_gamma) {
  site.add("", [=, bytes = size_bytes(site.call.outputs[1].spec), stream = site.device.stream()] {
    check(cudaMemsetAsync(grad_gamma, 0, bytes, stream), "clear a gradient");
  });
}

void add_training(const Site& site, const Normalisation& norm) {
  const bool is_forward = site.call.pass == Pass::forward;
  const bool shows_statistics = is_forward && site.call.params.flag("output_mean_var");
  float* mean = shows_statistics ? site.output(1) : site.scratch(norm.channels);
  float* invstd = shows_statistics ? site.output(2) : site.scratch(norm.channels);
  // Backward needs only the statistics, so its own first output can take the forward result.
  float* result = site.output(0);
  cudnnHandle_t cudnn = site.device.cudnn();
  cudnnTensorDescriptor_t data = norm.descriptors.data.get();
  cudnnTensorDescriptor_t channels = norm.descriptors.channels.get();
  const double batch_weight = 1 - site.call.params.real("momentum");
  site.forward_part().add("cudnnBatchNormalizationForwardTraining:spatial", [=, one = site.one()] {
    check(cudnnBatchNormalizationForwardTraining(cudnn, CUDNN_BATCHNORM_SPATIAL, one, &kZero, data,
                                                 norm.data, data, result, channels, norm.gamma,
                                                 norm.beta, batch_weight, norm.moving_mean,
                                                 norm.moving_var, norm.eps, mean, invstd),
          "run BatchNorm");
  });
  if (is_forward) return;

  float* grad_gamma = site.output(1);
  site.add("cudnnBatchNormalizationBackward:spatial",
           [=, one = site.one(), grad_output = site.grad_output(), grad_beta = site.output(2)] {
             check(cudnnBatchNormalizationBackward(cudnn, CUDNN_BATCHNORM_SPATIAL, one, &kZero, one,
                                                   &kZero, data, norm.data, data, grad_output, data,
                                                   result, channels, norm.gamma, grad_gamma,
                                                   grad_beta, norm.eps, mean, invstd),
                   "run BatchNorm backward");
           });
  if (norm.fix_gamma) add_clearing(site, grad_gamma);
}

void add_inference(const Site& site, const Normalisation& norm) {
  site.add("cudnnBatchNormalizationForwardInference:spatial",
           [norm, one = site.one(), cudnn = site.device.cudnn(), output = site.output(0)] {
             cudnnTensorDescriptor_t data = norm.descriptors.data.get();
             check(cudnnBatchNormalizationForwardInference(
                       cudnn, CUDNN_BATCHNORM_SPATIAL, one, &kZero, data, norm.data, data, output,
                       norm.descriptors.channels.get(), norm.gamma, norm.beta, norm.moving_mean,
                       norm.moving_var, norm.eps),
                   "run BatchNorm");
           });
  if (!site.call.params.flag("output_mean_var")) return;
  add_multiplication(site, {norm.moving_mean, {norm.channels}}, {},
                     {site.output(1), {norm.channels}});
  site.add_kernel("gains", ChannelGains{norm.channels, nullptr, norm.moving_var,
                                        static_cast<float>(norm.eps), site.output(2)});
}

// cuDNN's backward pass is for batch statistics only.
void add_inference_gradients(const Site& site, const Normalisation& norm) {
  const Shape full = {norm.split.outer, norm.split.length, norm.split.inner};
  const Shape channels = {norm.split.length, 1};
  const auto eps = static_cast<float>(norm.eps);
  const View grad_output{site.grad_output(), full};
  float* gains = site.scratch(norm.channels);
  float* grad_gamma = site.output(1);
  float* grad_beta = site.output(2);
  site.add_kernel("gains", ChannelGains{norm.channels, norm.gamma, norm.moving_var, eps, gains});
  add_multiplication(site, grad_output, {gains, channels}, {site.output(0), full});
  add_summed_products(site, grad_output, {}, {grad_beta, channels});
  if (norm.fix_gamma) return add_clearing(site, grad_gamma);
  add_summed_products(site, grad_output, {norm.data, full}, {grad_gamma, channels});
  site.add_kernel("gamma_gradient", GammaGradient{norm.channels, norm.moving_mean, norm.moving_var,
                                                  eps, grad_beta, grad_gamma});
}

void build_batch_norm(const Site& site) {
  const Params& params = site.call.params;
  if (params.flag("cudnn_off"))
    throw Unsupported("the cuda backend has only cuDNN's BatchNorm; leave cudnn_off out");
  AxisSplit split = split_at_axis(params.shape("data"), params.integer("axis"));
  if (site.call.inputs[0].spec.channels_last) split = {split.outer * split.inner, split.length, 1};
  const bool fix_gamma = params.flag("fix_gamma");
  const Normalisation norm{
      describe_batch_norm(params),
      split,
      static_cast<std::uint32_t>(split.length),
      params.real("eps"),
      fix_gamma,
      site.input(0),
      fix_gamma ? site.ones(split.length, site.call.inputs[1].spec.type) : site.input(1),
      site.input(2),
      site.input(3),
      site.input(4)};
  if (!params.flag("use_global_stats")) return add_training(site, norm);
  site.call.pass == Pass::forward ? add_inference(site, norm) : add_inference_gradients(site, norm);
}

const Implementation kBatchNorm("BatchNorm", build_batch_norm);

}  // namespace
}  // namespace opdiff::cuda
