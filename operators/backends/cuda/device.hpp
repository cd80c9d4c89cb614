#pragma once

// A Device is one GPU with what the worker keeps for it: the stream that all work goes to, the
// handles of cuDNN and cuBLAS, a workspace, and the events that time a call.

#include <functional>

#include "operators/backends/cuda/status.hpp"

namespace opdiff::cuda {

// The workspace is as large as NVIDIA recommends for cuBLAS on its largest GPUs.
constexpr std::size_t kWorkspaceBytes = std::size_t{32} << 20;

class Device {
 public:
  explicit Device(int ordinal);

  int ordinal() const { return ordinal_; }
  cudaStream_t stream() const { return stream_.get(); }
  cudnnHandle_t cudnn() const { return cudnn_.get(); }
  cublasLtHandle_t cublas() const { return cublas_.get(); }
  void* workspace() const { return workspace_.get(); }

  // Launches and library calls need their own device to be the current one.
  void select() const;
  void synchronize() const;
  Owned<void*> allocate(std::size_t bytes) const;

  // The host's memory is pageable, like a program's ordinary arrays. Neither waits for the stream.
  void copy_in(void* target, const void* source, std::size_t bytes) const;
  void copy_out(void* target, const void* source, std::size_t bytes) const;

  // Gives the time between events around what `enqueue` puts on the stream.
  std::int64_t time_ns(const std::function<void()>& enqueue) const;
  // The same, but the stream is held until all of it is queued, so the time to launch it is left
  // out. It gives nothing if the hold ended early, because the host waited for the stream.
  std::optional<std::int64_t> held_time_ns(const std::function<void()>& enqueue) const;

  std::string bus_address() const;
  void flush_l2();

 private:
  void record_around(const std::function<void()>& enqueue) const;
  std::int64_t recorded_ns() const;

  int ordinal_;
  bool blocks_on_launches_ = false;  // as under a profiler, or CUDA_LAUNCH_BLOCKING
  Owned<cudaStream_t> stream_;
  Owned<cudnnHandle_t> cudnn_;
  Owned<cublasLtHandle_t> cublas_;
  Owned<cudaEvent_t> start_;
  Owned<cudaEvent_t> end_;
  Owned<void*> workspace_;
  Owned<void*> blocker_flags_;
  Owned<void*> l2_filler_;
};

}  // namespace opdiff::cuda
