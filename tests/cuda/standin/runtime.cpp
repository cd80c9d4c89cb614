#include <cstdio>
#include <cstring>
#include <fstream>
#include <optional>
#include <set>

#include "tests/cuda/standin/machine.hpp"

using standin::machine;

struct CUevent_st {
  int device = 0;
  std::optional<double> reached_ns = {};
};

namespace {

std::set<void*> mapped_host_memory;

cudaError_t status_of(bool is_valid, cudaError_t failure = cudaErrorInvalidValue) {
  return is_valid ? machine().sticky_error : failure;
}

cudaError_t device_status(int device) {
  return status_of(device >= 0 && device < standin::kDevices, cudaErrorInvalidDevice);
}

}  // namespace

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorMemoryAllocation) return "out of memory";
  return error == cudaErrorIllegalAddress ? "an illegal memory access was encountered"
                                          : "invalid argument";
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
  return cudaRuntimeGetVersion(version);
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = standin::kDevices;
  static const std::ifstream gpu_file(standin::setting("GPU_FILE"));
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device_status(device) == cudaSuccess) machine().current = device;
  return device_status(device);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  (void)std::snprintf(properties->name, sizeof properties->name, "CPU stand-in %d", device);
  return device_status(device);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  *value = standin::kL2Bytes;
  return attribute == cudaDevAttrL2CacheSize ? device_status(device) : cudaErrorInvalidValue;
}

cudaError_t cudaDeviceGetPCIBusId(char* address, int length, int device) {
  return status_of(std::snprintf(address, length, "0000:0%d:00.0", device) < length);
}

cudaError_t cudaMalloc(void** data, std::size_t bytes) {
  *data = standin::allocate(bytes);
  return status_of(*data != nullptr, cudaErrorMemoryAllocation);
}

cudaError_t cudaFree(void* data) {
  return status_of(standin::release(data));
}

cudaError_t cudaHostAlloc(void** data, std::size_t bytes, unsigned flags) {
  *data = operator new(bytes);
  if ((flags & cudaHostAllocMapped) != 0) mapped_host_memory.insert(*data);
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* data) {
  mapped_host_memory.erase(data);
  operator delete(data);
  return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  *on_device = on_host;
  return status_of(flags == 0 && mapped_host_memory.contains(on_host));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = new CUstream_st{machine().current};
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return standin::drain(stream);
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, std::size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream) {
  const bool goes_in = kind == cudaMemcpyHostToDevice;
  return status_of((goes_in || kind == cudaMemcpyDeviceToHost) &&
                   standin::is_on_device(target, bytes) == goes_in &&
                   standin::is_on_device(source, bytes) != goes_in &&
                   standin::enqueue(stream, "copy", [=] { std::memcpy(target, source, bytes); }));
}

cudaError_t cudaMemsetAsync(void* data, int value, std::size_t bytes, cudaStream_t stream) {
  const bool fills_l2 = bytes >= standin::kL2Bytes;
  return status_of(standin::is_on_device(data, bytes) &&
                   standin::enqueue(stream, fills_l2 ? "flush" : "memset", [=] {
                     std::memset(data, value, bytes);
                     if (fills_l2) machine().is_cold = true;
                   }));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  *event = new CUevent_st{machine().current};
  return status_of((flags & cudaEventDisableTiming) == 0);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  event->reached_ns.reset();
  return status_of(
      event->device == stream->device &&
          standin::enqueue(stream, "event", [=] { event->reached_ns = machine().device_ns; }),
      cudaErrorInvalidResourceHandle);
}

cudaError_t cudaEventElapsedTime(float* elapsed_ms, cudaEvent_t start, cudaEvent_t end) {
  if (!start->reached_ns || !end->reached_ns) return cudaErrorNotReady;
  *elapsed_ms = static_cast<float>((*end->reached_ns - *start->reached_ns) / 1e6);
  return cudaSuccess;
}
