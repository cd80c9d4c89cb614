#include <cmath>

#include "tests/cuda/standin/cudnn.hpp"

namespace {

using standin::load;
using standin::store;

// The offsets of each channel's elements.
std::vector<std::vector<std::int64_t>> channels_of(const cudnnTensorStruct& tensor) {
  std::vector<std::vector<std::int64_t>> channels(tensor.extents[1]);
  for (const auto& position : tensor.positions())
    channels[position[1]].push_back(tensor.offset(position));
  return channels;
}

cudnnTensorStruct derived_from(const cudnnTensorStruct& x) {
  return {x.rank,
          {1, x.extents[1], 1, 1, 1},
          {x.extents[1], 1, 1, 1, 1},
          x.type == opdiff::ElementType::f64 ? x.type : opdiff::ElementType::f32};
}

bool fits(const cudnnTensorStruct& x, const cudnnTensorStruct& y, const cudnnTensorStruct& channels,
          double eps) {
  return x == y && channels == derived_from(x) && eps >= CUDNN_BN_MIN_EPSILON;
}

// Only the persistent mode needs memory, and it is only for channels-last data.
std::size_t bytes_for(cudnnBatchNormMode_t mode) {
  return mode == CUDNN_BATCHNORM_SPATIAL_PERSISTENT ? 512 : 0;
}

struct Memory {
  const void* data;
  std::size_t bytes;
};

bool trains(cudnnBatchNormMode_t mode, cudnnBatchNormOps_t ops, const cudnnTensorStruct& x,
            Memory workspace, Memory reserve) {
  const auto suffices = [&](Memory memory) {
    return memory.bytes >= bytes_for(mode) && standin::is_on_device(memory.data, memory.bytes);
  };
  return ops == CUDNN_BATCHNORM_OPS_BN &&
         (mode == CUDNN_BATCHNORM_SPATIAL ||
          (mode == CUDNN_BATCHNORM_SPATIAL_PERSISTENT && x.strides[1] == 1 && suffices(workspace) &&
           suffices(reserve) && workspace.data != reserve.data));
}

}  // namespace

cudnnStatus_t cudnnGetBatchNormalizationTrainingExReserveSpaceSize(
    cudnnHandle_t /*handle*/, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t /*ops*/,
    cudnnActivationDescriptor_t /*activation*/, cudnnTensorDescriptor_t /*x*/, std::size_t* bytes) {
  *bytes = bytes_for(mode);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(
    cudnnHandle_t /*handle*/, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t /*ops*/,
    cudnnTensorDescriptor_t /*x*/, cudnnTensorDescriptor_t /*z*/, cudnnTensorDescriptor_t /*y*/,
    cudnnTensorDescriptor_t /*channels*/, cudnnActivationDescriptor_t /*activation*/,
    std::size_t* bytes) {
  *bytes = bytes_for(mode);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetBatchNormalizationBackwardExWorkspaceSize(
    cudnnHandle_t /*handle*/, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t /*ops*/,
    cudnnTensorDescriptor_t /*x*/, cudnnTensorDescriptor_t /*y*/, cudnnTensorDescriptor_t /*dy*/,
    cudnnTensorDescriptor_t /*dz*/, cudnnTensorDescriptor_t /*dx*/,
    cudnnTensorDescriptor_t /*channels*/, cudnnActivationDescriptor_t /*activation*/,
    std::size_t* bytes) {
  *bytes = bytes_for(mode);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDeriveBNTensorDescriptor(cudnnTensorDescriptor_t derived,
                                            cudnnTensorDescriptor_t x, cudnnBatchNormMode_t mode) {
  *derived = derived_from(*x);
  return mode == CUDNN_BATCHNORM_SPATIAL ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

cudnnStatus_t cudnnBatchNormalizationForwardTrainingEx(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t ops, const void* alpha,
    const void* beta, cudnnTensorDescriptor_t x_tensor, const void* x,
    cudnnTensorDescriptor_t /*z_tensor*/, const void* /*z*/, cudnnTensorDescriptor_t y_tensor,
    void* y, cudnnTensorDescriptor_t channels, const void* scale, const void* bias,
    double batch_weight, void* moving_mean, void* moving_variance, double eps, void* saved_mean,
    void* saved_invstd, cudnnActivationDescriptor_t /*activation*/, void* workspace,
    std::size_t workspace_bytes, void* reserve, std::size_t reserve_bytes) {
  const auto normalise = [=, tensor = *x_tensor, blend = standin::Blend(x_tensor, alpha, beta)] {
    int c = 0;
    for (const auto& members : channels_of(tensor)) {
      const auto count = static_cast<double>(members.size());
      double mean = 0;
      double variance = 0;
      for (const std::int64_t at : members) mean += load(x, at) / count;
      for (const std::int64_t at : members) variance += std::pow(load(x, at) - mean, 2) / count;
      const double invstd = 1 / std::sqrt(variance + eps);
      for (const std::int64_t at : members)
        blend.store(y, at, load(scale, c) * (load(x, at) - mean) * invstd + load(bias, c));
      store(moving_mean, c, std::lerp(load(moving_mean, c), mean, batch_weight));
      store(moving_variance, c,
            std::lerp(load(moving_variance, c), variance * count / (count - 1), batch_weight));
      store(saved_mean, c, mean);
      store(saved_invstd, c++, invstd);
    }
  };
  return standin::submit(
      handle,
      trains(mode, ops, *x_tensor, {workspace, workspace_bytes}, {reserve, reserve_bytes}) &&
          fits(*x_tensor, *y_tensor, *channels, eps),
      {{x_tensor, x},
       {y_tensor, y},
       {channels, scale},
       {channels, bias},
       {channels, moving_mean},
       {channels, moving_variance},
       {channels, saved_mean},
       {channels, saved_invstd}},
      "batch_norm", normalise);
}

cudnnStatus_t cudnnBatchNormalizationForwardInference(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta,
    cudnnTensorDescriptor_t x_tensor, const void* x, cudnnTensorDescriptor_t y_tensor, void* y,
    cudnnTensorDescriptor_t channels, const void* scale, const void* bias, const void* mean,
    const void* variance, double eps) {
  const auto normalise = [=, tensor = *x_tensor, blend = standin::Blend(x_tensor, alpha, beta)] {
    for (const auto& position : tensor.positions()) {
      const int c = position[1];
      const std::int64_t at = tensor.offset(position);
      blend.store(y, at,
                  load(bias, c) + load(scale, c) * (load(x, at) - load(mean, c)) /
                                      std::sqrt(load(variance, c) + eps));
    }
  };
  return standin::submit(
      handle, mode == CUDNN_BATCHNORM_SPATIAL && fits(*x_tensor, *y_tensor, *channels, eps),
      {{x_tensor, x},
       {y_tensor, y},
       {channels, scale},
       {channels, bias},
       {channels, mean},
       {channels, variance}},
      "batch_norm", normalise);
}

cudnnStatus_t cudnnBatchNormalizationBackwardEx(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t ops, const void* alpha,
    const void* beta, const void* parameter_alpha, const void* parameter_beta,
    cudnnTensorDescriptor_t x_tensor, const void* x, cudnnTensorDescriptor_t /*y_tensor*/,
    const void* /*y*/, cudnnTensorDescriptor_t dy_tensor, const void* dy,
    cudnnTensorDescriptor_t /*dz_tensor*/, void* /*dz*/, cudnnTensorDescriptor_t dx_tensor,
    void* dx, cudnnTensorDescriptor_t channels, const void* scale, const void* /*bias*/,
    void* dscale, void* dbias, double eps, const void* mean, const void* invstd,
    cudnnActivationDescriptor_t /*activation*/, void* workspace, std::size_t workspace_bytes,
    void* reserve, std::size_t reserve_bytes) {
  const auto differentiate = [=, tensor = *x_tensor, blend = standin::Blend(x_tensor, alpha, beta),
                              parameter_blend =
                                  standin::Blend(x_tensor, parameter_alpha, parameter_beta)] {
    int c = 0;
    for (const auto& members : channels_of(tensor)) {
      const auto normalised = [&](std::int64_t at) {
        return (load(x, at) - load(mean, c)) * load(invstd, c);
      };
      double sum = 0;
      double weighted_sum = 0;
      for (const std::int64_t at : members) {
        sum += load(dy, at);
        weighted_sum += load(dy, at) * normalised(at);
      }
      for (const std::int64_t at : members) {
        blend.store(dx, at,
                    load(scale, c) * load(invstd, c) *
                        (load(dy, at) - (sum + normalised(at) * weighted_sum) /
                                            static_cast<double>(members.size())));
      }
      parameter_blend.store(dscale, c, weighted_sum);
      parameter_blend.store(dbias, c++, sum);
    }
  };
  return standin::submit(
      handle,
      trains(mode, ops, *x_tensor, {workspace, workspace_bytes}, {reserve, reserve_bytes}) &&
          fits(*x_tensor, *dy_tensor, *channels, eps) && *x_tensor == *dx_tensor,
      {{x_tensor, x},
       {dy_tensor, dy},
       {dx_tensor, dx},
       {channels, scale},
       {channels, dscale},
       {channels, dbias},
       {channels, mean},
       {channels, invstd}},
      "batch_norm", differentiate);
}
