#include "operators/backends/cuda/device.hpp"

#include <cmath>

#include "operators/backends/cuda/kernels.hpp"

namespace opdiff::cuda {

Device::Device(int ordinal) : ordinal_(ordinal) {
  select();
  stream_ = make_owned("make a stream", cudaStreamCreateWithFlags, cudaStreamDestroy,
                       cudaStreamNonBlocking);
  cudnn_ = make_owned("start", cudnnCreate, cudnnDestroy);
  check(cudnnSetStream(cudnn(), stream()), "take a stream");
  cublas_ = make_owned("start", cublasLtCreate, cublasLtDestroy);
  start_ =
      make_owned("make an event", cudaEventCreateWithFlags, cudaEventDestroy, cudaEventDefault);
  end_ = make_owned("make an event", cudaEventCreateWithFlags, cudaEventDestroy, cudaEventDefault);
  workspace_ = allocate(kWorkspaceBytes);
  blocker_flags_ = make_owned("map host memory", cudaHostAlloc, cudaFreeHost, 2 * sizeof(int),
                              cudaHostAllocMapped);
  // This loads StreamBlocker's kernel too, which may itself make the first hold time out.
  blocks_on_launches_ = !held_time_ns([] {}) && !held_time_ns([] {});
}

void Device::select() const {
  check(cudaSetDevice(ordinal_), "select the device");
}

void Device::synchronize() const {
  check(cudaStreamSynchronize(stream()), "finish its work");
}

Owned<void*> Device::allocate(std::size_t bytes) const {
  select();
  const std::string action = "allocate " + std::to_string((bytes + 999'999) / 1'000'000) + " MB";
  return make_owned(action.c_str(), cudaMalloc, cudaFree, bytes);
}

void Device::copy_in(void* target, const void* source, std::size_t bytes) const {
  select();
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyHostToDevice, stream()),
        "copy a tensor in");
}

void Device::copy_out(void* target, const void* source, std::size_t bytes) const {
  select();
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDeviceToHost, stream()),
        "copy a tensor out");
}

std::optional<std::int64_t> Device::held_time_ns(const std::function<void()>& enqueue) const {
  if (blocks_on_launches_) return std::nullopt;
  select();
  void* mapped = nullptr;
  check(cudaHostGetDevicePointer(&mapped, blocker_flags_.get(), 0), "map host memory");
  auto* flags = static_cast<volatile int*>(blocker_flags_.get());
  volatile int& is_open = flags[0];
  const volatile int& has_timed_out = flags[1];
  is_open = 0;
  check(
      launch(stream(), StreamBlocker{1, static_cast<int*>(mapped), static_cast<int*>(mapped) + 1}),
      "hold the stream");
  record_around(enqueue);
  is_open = 1;
  const std::int64_t held_ns = recorded_ns();
  return has_timed_out == 0 ? std::optional(held_ns) : std::nullopt;
}

std::int64_t Device::time_ns(const std::function<void()>& enqueue) const {
  select();
  record_around(enqueue);
  return recorded_ns();
}

void Device::record_around(const std::function<void()>& enqueue) const {
  check(cudaEventRecord(start_.get(), stream()), "record an event");
  enqueue();
  check(cudaEventRecord(end_.get(), stream()), "record an event");
}

std::int64_t Device::recorded_ns() const {
  synchronize();
  float elapsed_ms = 0;
  check(cudaEventElapsedTime(&elapsed_ms, start_.get(), end_.get()), "read the events");
  return std::llround(1e6 * elapsed_ms);
}

std::string Device::bus_address() const {
  std::array<char, 32> address{};
  check(cudaDeviceGetPCIBusId(address.data(), address.size(), ordinal_), "find the GPU's address");
  return address.data();
}

// The filler is twice the cache's size, since the cache does not always evict the oldest line.
void Device::flush_l2() {
  select();
  int cache_bytes = 0;
  check(cudaDeviceGetAttribute(&cache_bytes, cudaDevAttrL2CacheSize, ordinal_),
        "size the L2 cache");
  const std::size_t bytes = 2 * static_cast<std::size_t>(cache_bytes);
  if (!l2_filler_) l2_filler_ = allocate(bytes);
  check(cudaMemsetAsync(l2_filler_.get(), 0, bytes, stream()), "flush the L2 cache");
  synchronize();
}

}  // namespace opdiff::cuda
