// Compiles the backend's kernels as C++. A launch runs their threads one by one, last first.
#include <cuda_runtime.h>

#include <algorithm>

#include "tests/cuda/standin/machine.hpp"

namespace {

uint3 threadIdx;
uint3 blockIdx;
dim3 blockDim;

// A kernel that watches the clock waits until the present, when the host has begun to wait for it.
long long clock64() {
  standin::Machine& state = standin::machine();
  state.has_spun = true;
  state.device_ns = std::max(state.device_ns, state.host_ns) + 1e6;
  return static_cast<long long>(state.device_ns);
}

template <typename Work>
cudaError_t launch_on_cpu(const cudaLaunchConfig_t* config, void (*kernel)(Work),
                          const Work& work) {
  static_assert(sizeof work <= 4096, "the limit of a kernel's parameters");
  const dim3 grid = config->gridDim;
  const dim3 block = config->blockDim;
  if (grid.x == 0 || block.x == 0 || block.x > 1024) return cudaErrorInvalidConfiguration;
  const auto run_threads = [=] {
    blockDim = block;
    for (blockIdx.x = grid.x; blockIdx.x-- > 0;) {
      for (threadIdx.x = block.x; threadIdx.x-- > 0;) kernel(work);
    }
  };
  return standin::enqueue(config->stream, "kernel", run_threads) ? standin::machine().sticky_error
                                                                 : cudaErrorInvalidResourceHandle;
}

}  // namespace

#define cudaLaunchKernelEx launch_on_cpu
#include "operators/backends/cuda/kernels.cu"  // NOLINT(bugprone-suspicious-include)
