#pragma once

// This file adapts NVIDIA's C interfaces to C++: status codes become exceptions, handles become
// owned values, and our element types become NVIDIA's.

#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <string>
#include <type_traits>

#include "operators/core/elements.hpp"
#include "operators/sdk/backend.hpp"

namespace opdiff::cuda {

// Any error but Unsupported ends the worker, so a sticky one cannot reach the next row.
inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("CUDA could not ") + action + ": " +
                           cudaGetErrorString(status));
}

// cuDNN 9 has a thousand codes for each category. Five of those for NOT_SUPPORTED are about the
// driver, the runtime, the GPU or a missing library, and not about the call.
inline bool is_broken_installation(cudnnStatus_t status) {
  const int code = status;
  return code >= 3005 && code <= 3009;
}

inline void check(cudnnStatus_t status, const char* action) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  std::string text = std::string("cuDNN could not ") + action + ": " + cudnnGetErrorString(status);
#if CUDNN_MAJOR >= 9
  std::array<char, 300> cause{};
  cudnnGetLastErrorString(cause.data(), cause.size());
  if (cause[0] != 0) text += std::string(" (") + cause.data() + ")";
#endif
  if (is_broken_installation(status)) {
    throw std::runtime_error(
        text + "; install a whole cuDNN that fits the GPU, its driver and the toolkit");
  }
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

struct NvidiaType {
  cudaDataType cuda;
  cudnnDataType_t cudnn;
  cublasComputeType_t compute;
};

inline NvidiaType nvidia_type(ElementType type) {
  switch (type) {
    case ElementType::f32:
      return {CUDA_R_32F, CUDNN_DATA_FLOAT, CUBLAS_COMPUTE_32F};
    case ElementType::f64:
      return {CUDA_R_64F, CUDNN_DATA_DOUBLE, CUBLAS_COMPUTE_64F};
    case ElementType::bf16:
      return {CUDA_R_16BF, CUDNN_DATA_BFLOAT16, CUBLAS_COMPUTE_32F};
    case ElementType::f16:
      return {CUDA_R_16F, CUDNN_DATA_HALF, CUBLAS_COMPUTE_32F};
    case ElementType::s8:
    case ElementType::u8:
    case ElementType::s32:
    case ElementType::s4:
    case ElementType::u4:
      break;
  }
  throw Unsupported("the cuda backend has no integer tensors");
}

// A handle is shared, so that the steps which use it keep it alive.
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

// Factor is a scaling factor (alpha or beta) of cuDNN and cuBLAS. They read it in the accumulator
// type of the tensor that it scales.
struct Factor {
  Factor(ElementType type, double value) {
    store_element(info_of(type).accumulator, bytes.data(), 0, value);
  }
  const void* get() const { return bytes.data(); }

  alignas(double) std::array<std::byte, sizeof(double)> bytes{};
};
inline constexpr double kZero = 0;  // all its bytes are 0, so it reads as 0 in f32 too

}  // namespace opdiff::cuda
