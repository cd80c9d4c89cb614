// A strict stand-in for two GPUs, on the CPU, from NVIDIA's documented behaviour. It is for tests
// only: its times are made up.
//
// Device memory faults unless that device's own work is running, work runs only when its stream is
// waited for, and every argument is checked. The environment sets
//
//   STANDIN_MEGABYTES  each device's memory
//   STANDIN_FAULT      the kind of work that leaves a sticky error, such as softmax
//   STANDIN_THROTTLE   NVML's bits of reasons
//   STANDIN_CAPPED     the power was capped between any two readings, but is not at either
//   STANDIN_WAITS      the kind of work whose library waits for the stream
//   STANDIN_STATUS     what cuDNN returns in place of any work
//   STANDIN_WINOGRAD   the convolutions are Winograd's, with errors to match
//   STANDIN_WORKSPACE  the megabytes that a convolution asks for
//   STANDIN_GPU_FILE   the file that stands for /dev/nvidia0
//
// CUDA_LAUNCH_BLOCKING and NVIDIA_TF32_OVERRIDE work as NVIDIA's own do.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "operators/core/elements.hpp"

namespace standin {

using opdiff::ElementType;

constexpr int kDevices = 2;
constexpr int kL2Bytes = 1 << 20;

// Launching takes longer than running, as for short kernels on a real GPU.
constexpr double kLaunchNs = 25'000;
constexpr double kWorkNs = 10'000;
constexpr double kColdWorkNs = 20'000;  // the first after a memset of the whole L2

struct Work {
  std::string kind;
  std::function<void()> run;
  double launched_ns = 0;
};

struct Machine {
  int current = 0;
  cudaError_t sticky_error = cudaSuccess;
  double host_ns = 0;
  double device_ns = 0;
  bool is_cold = false;
  bool has_spun = false;
  int queued = 0;
};
Machine& machine();

std::string setting(const std::string& name);
bool allows_tf32();

// Null where the device is full.
void* allocate(std::size_t bytes);
bool release(void* data);

// Whether that many bytes lie within one allocation of the current device.
bool is_on_device(const void* data, std::size_t bytes);
inline bool holds(const void* data, ElementType type, std::int64_t count) {
  return is_on_device(data, count * opdiff::element_bytes(type));
}

// Alpha or beta: a double beside f64 tensors, and otherwise a float.
inline double factor_at(const void* factor, ElementType type) {
  return type == ElementType::f64 ? *static_cast<const double*>(factor)
                                  : *static_cast<const float*>(factor);
}

// False unless the stream is the current device's.
bool enqueue(cudaStream_t stream, const std::string& kind, std::function<void()> run);
cudaError_t drain(cudaStream_t stream);

}  // namespace standin

struct CUstream_st {
  int device = 0;
  std::vector<standin::Work> queue = {};
};
