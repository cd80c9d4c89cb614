// NVIDIA's status codes as exceptions, and its handles as owned values.
#pragma once

#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>

#include <memory>
#include <string>
#include <type_traits>

#include "operators/sdk/backend.hpp"

namespace opdiff::cuda {

// Any error but Unsupported ends the worker, so a sticky one cannot reach the next row.
inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("CUDA could not ") + action + ": " +
                           cudaGetErrorString(status));
}

inline void check(cudnnStatus_t status, const char* action) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  const std::string text =
      std::string("cuDNN could not ") + action + ": " + cudnnGetErrorString(status);
  // cuDNN 9 has a thousand codes for each category.
  const bool is_refusal = status == CUDNN_STATUS_NOT_SUPPORTED ||
                          (CUDNN_MAJOR >= 9 && status / 1000 == CUDNN_STATUS_NOT_SUPPORTED / 1000);
  if (is_refusal) throw Unsupported(text);
  throw std::runtime_error(text);
}

inline void check(cublasStatus_t status, const char* action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string text =
      std::string("cuBLAS could not ") + action + ": " + cublasLtGetStatusString(status);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) throw Unsupported(text);
  throw std::runtime_error(text);
}

// Shared, so that the steps which use a handle keep it alive.
template <typename Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

template <typename Status, typename Handle, typename... Parameters, typename Destroy,
          typename... Arguments>
Owned<Handle> make_owned(const char* action, Status (*create)(Handle*, Parameters...),
                         Destroy destroy, Arguments... arguments) {
  Handle handle = nullptr;
  check(create(&handle, arguments...), action);
  return Owned<Handle>(handle, destroy);
}

// The factor of a result, or of what its tensor held before: f64 for tensors of f64, and else f32.
struct Factor {
  Factor(ElementType type, double value)
      : is_wide(type == ElementType::f64), wide(value), narrow(static_cast<float>(value)) {}
  const void* get() const { return is_wide ? static_cast<const void*>(&wide) : &narrow; }

  bool is_wide;
  double wide;
  float narrow;
};
inline constexpr double kZero = 0;  // in either type

}  // namespace opdiff::cuda
