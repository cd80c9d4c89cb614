#include <algorithm>

#include "tests/cuda/standin/cudnn.hpp"

struct cudnnActivationStruct {
  bool is_relu = false;
};

cudnnStatus_t cudnnCreateActivationDescriptor(cudnnActivationDescriptor_t* activation) {
  *activation = new cudnnActivationStruct;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroyActivationDescriptor(cudnnActivationDescriptor_t activation) {
  delete activation;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetActivationDescriptor(cudnnActivationDescriptor_t activation,
                                           cudnnActivationMode_t mode,
                                           cudnnNanPropagation_t /*nans*/, double /*coefficient*/) {
  activation->is_relu = mode == CUDNN_ACTIVATION_RELU;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnActivationForward(cudnnHandle_t handle, cudnnActivationDescriptor_t activation,
                                     const void* alpha, cudnnTensorDescriptor_t x_tensor,
                                     const void* x, const void* beta,
                                     cudnnTensorDescriptor_t y_tensor, void* y) {
  return standin::submit(handle, activation->is_relu && *x_tensor == *y_tensor,
                         {{x_tensor, x}, {y_tensor, y}}, "activation",
                         [=, tensor = *x_tensor, blend = standin::Blend(x_tensor, alpha, beta)] {
                           for (const auto& position : tensor.positions()) {
                             const std::int64_t at = tensor.offset(position);
                             blend.store(y, at, std::max(0.0, standin::load(x, at)));
                           }
                         });
}

cudnnStatus_t cudnnActivationBackward(cudnnHandle_t handle, cudnnActivationDescriptor_t activation,
                                      const void* alpha, cudnnTensorDescriptor_t y_tensor,
                                      const void* y, cudnnTensorDescriptor_t dy_tensor,
                                      const void* dy, cudnnTensorDescriptor_t x_tensor,
                                      const void* x, const void* beta,
                                      cudnnTensorDescriptor_t dx_tensor, void* dx) {
  using standin::load;
  const bool is_valid = activation->is_relu && *y_tensor == *dy_tensor && *y_tensor == *x_tensor &&
                        *x_tensor == *dx_tensor;
  return standin::submit(
      handle, is_valid, {{y_tensor, y}, {dy_tensor, dy}, {x_tensor, x}, {dx_tensor, dx}},
      "activation", [=, tensor = *x_tensor, blend = standin::Blend(x_tensor, alpha, beta)] {
        for (const auto& position : tensor.positions()) {
          const std::int64_t at = tensor.offset(position);
          blend.store(dx, at, load(x, at) > 0 && load(y, at) > 0 ? load(dy, at) : 0);
        }
      });
}
