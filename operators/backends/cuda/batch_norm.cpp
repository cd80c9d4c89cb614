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

void add_clearing(const CallBuilder& builder, float* grad_gamma) {
  builder.add(
      "", [=, bytes = size_bytes(builder.call.outputs[1].spec), stream = builder.device.stream()] {
        check(cudaMemsetAsync(grad_gamma, 0, bytes, stream), "clear a gradient");
      });
}

// As PyTorch does, this trains with the Ex calls, and channels-last data in the persistent mode.
void add_training(const CallBuilder& builder, const Normalisation& norm) {
  const bool is_forward = builder.call.pass == Pass::forward;
  const bool shows_statistics = is_forward && builder.call.params.flag("output_mean_var");
  float* mean =
      shows_statistics ? builder.output(1) : builder.scratch(norm.channels, builder.input_type(1));
  float* invstd =
      shows_statistics ? builder.output(2) : builder.scratch(norm.channels, builder.input_type(1));
  // Backward needs only the statistics, so its own first output can take the forward result.
  float* result = builder.output(0);
  cudnnHandle_t cudnn = builder.device.cudnn();
  cudnnTensorDescriptor_t data = norm.descriptors.data.get();
  cudnnTensorDescriptor_t channels = norm.descriptors.channels.get();
  const bool is_persistent = builder.call.inputs[0].spec.channels_last;
  const cudnnBatchNormMode_t mode =
      is_persistent ? CUDNN_BATCHNORM_SPATIAL_PERSISTENT : CUDNN_BATCHNORM_SPATIAL;
  const std::string mode_name = is_persistent ? ":spatial_persistent" : ":spatial";
  constexpr cudnnBatchNormOps_t kAlone = CUDNN_BATCHNORM_OPS_BN;

  std::size_t bytes = 0;
  check(cudnnGetBatchNormalizationTrainingExReserveSpaceSize(cudnn, mode, kAlone, nullptr, data,
                                                             &bytes),
        "size BatchNorm's reserve");
  const Workspace reserve{bytes > 0 ? builder.plan.scratch_on(&builder.device, bytes) : nullptr,
                          bytes};
  check(cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(cudnn, mode, kAlone, data, data,
                                                                 data, channels, nullptr, &bytes),
        "size BatchNorm's workspace");
  const double batch_weight = 1 - builder.call.params.real("momentum");
  builder.forward_part().add(
      "cudnnBatchNormalizationForwardTrainingEx" + mode_name,
      [=, one = builder.one(), workspace = builder.workspace(bytes)] {
        check(cudnnBatchNormalizationForwardTrainingEx(
                  cudnn, mode, kAlone, one.get(), &kZero, data, norm.data, nullptr, nullptr, data,
                  result, channels, norm.gamma, norm.beta, batch_weight, norm.moving_mean,
                  norm.moving_var, norm.eps, mean, invstd, nullptr, workspace.data, workspace.bytes,
                  reserve.data, reserve.bytes),
              "run BatchNorm");
      });
  if (is_forward) return;

  check(cudnnGetBatchNormalizationBackwardExWorkspaceSize(cudnn, mode, kAlone, data, data, data,
                                                          nullptr, data, channels, nullptr, &bytes),
        "size BatchNorm's workspace");
  float* grad_gamma = builder.output(1);
  builder.add(
      "cudnnBatchNormalizationBackwardEx" + mode_name,
      [=, one = builder.one(), grad_output = builder.grad_output(), grad_beta = builder.output(2),
       workspace = builder.workspace(bytes)] {
        check(cudnnBatchNormalizationBackwardEx(
                  cudnn, mode, kAlone, one.get(), &kZero, one.get(), &kZero, data, norm.data,
                  nullptr, nullptr, data, grad_output, nullptr, nullptr, data, result, channels,
                  norm.gamma, nullptr, grad_gamma, grad_beta, norm.eps, mean, invstd, nullptr,
                  workspace.data, workspace.bytes, reserve.data, reserve.bytes),
              "run BatchNorm backward");
      });
  if (norm.fix_gamma) add_clearing(builder, grad_gamma);
}

void add_inference(const CallBuilder& builder, const Normalisation& norm) {
  builder.add(
      "cudnnBatchNormalizationForwardInference:spatial",
      [norm, one = builder.one(), cudnn = builder.device.cudnn(), output = builder.output(0)] {
        cudnnTensorDescriptor_t data = norm.descriptors.data.get();
        check(cudnnBatchNormalizationForwardInference(
                  cudnn, CUDNN_BATCHNORM_SPATIAL, one.get(), &kZero, data, norm.data, data, output,
                  norm.descriptors.channels.get(), norm.gamma, norm.beta, norm.moving_mean,
                  norm.moving_var, norm.eps),
              "run BatchNorm");
      });
  if (!builder.call.params.flag("output_mean_var")) return;
  add_multiplication(builder, {norm.moving_mean, {norm.channels}}, {},
                     {builder.output(1), {norm.channels}});
  builder.add_kernel("gains", ChannelGains{norm.channels, nullptr, norm.moving_var,
                                           static_cast<float>(norm.eps), builder.output(2)});
}

// cuDNN's backward pass is for batch statistics only.
void add_inference_gradients(const CallBuilder& builder, const Normalisation& norm) {
  const Shape full = {norm.split.outer, norm.split.length, norm.split.inner};
  const Shape channels = {norm.split.length, 1};
  const auto eps = static_cast<float>(norm.eps);
  const View grad_output{builder.grad_output(), full};
  float* gains = builder.scratch(norm.channels, builder.input_type(1));
  float* grad_gamma = builder.output(1);
  float* grad_beta = builder.output(2);
  builder.add_kernel("gains", ChannelGains{norm.channels, norm.gamma, norm.moving_var, eps, gains});
  add_multiplication(builder, grad_output, {gains, channels}, {builder.output(0), full});
  add_summed_products(builder, grad_output, {}, {grad_beta, channels});
  if (norm.fix_gamma) return add_clearing(builder, grad_gamma);
  add_summed_products(builder, grad_output, {norm.data, full}, {grad_gamma, channels});
  builder.add_kernel("gamma_gradient", GammaGradient{norm.channels, norm.moving_mean,
                                                     norm.moving_var, eps, grad_beta, grad_gamma});
}

void build_batch_norm(const CallBuilder& builder) {
  const Params& params = builder.call.params;
  if (params.flag("cudnn_off"))
    throw Unsupported("the cuda backend has only cuDNN's BatchNorm; leave cudnn_off out");
  AxisSplit split = split_at_axis(params.shape("data"), params.integer("axis"));
  if (builder.call.inputs[0].spec.channels_last)
    split = {split.outer * split.inner, split.length, 1};
  const bool fix_gamma = params.flag("fix_gamma");
  const Normalisation norm{
      describe_batch_norm(params),
      split,
      static_cast<std::uint32_t>(split.length),
      params.real("eps"),
      fix_gamma,
      builder.input(0),
      fix_gamma ? builder.ones(split.length, builder.input_type(1)) : builder.input(1),
      builder.input(2),
      builder.input(3),
      builder.input(4)};
  if (!params.flag("use_global_stats")) return add_training(builder, norm);
  builder.call.pass == Pass::forward ? add_inference(builder, norm)
                                     : add_inference_gradients(builder, norm);
}

const Implementation kBatchNorm("BatchNorm", build_batch_norm);

}  // namespace
}  // namespace opdiff::cuda
