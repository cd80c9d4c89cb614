#include "tests/cuda/standin/machine.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace standin {
namespace {

constexpr std::size_t kAlignment = 256;
constexpr std::size_t kLaunchQueue = 36;  // nvbench trusts about 32 launches

struct Allocation {
  int device;
  char* pages;
  std::size_t page_bytes;  // without the closed page behind them
  char* data;
  std::size_t bytes;
};

std::vector<Allocation> allocations;

std::size_t rounded_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

void protect(int device, int protection) {
  for (const Allocation& each : allocations) {
    if (each.device == device) mprotect(each.pages, each.page_bytes, protection);
  }
}

void run_work(const Work& work) {
  Machine& state = machine();
  state.device_ns = std::max(state.device_ns, work.launched_ns);
  work.run();
  if (work.kind == setting("FAULT")) state.sticky_error = cudaErrorIllegalAddress;
  if (std::exchange(state.has_spun, false) || work.kind == "event" || work.kind == "flush") return;
  state.device_ns += std::exchange(state.is_cold, false) ? kColdWorkNs : kWorkNs;
}

}  // namespace

Machine& machine() {
  static Machine state;
  return state;
}

std::string setting(const std::string& name) {
  const char* value = std::getenv(("STANDIN_" + name).c_str());
  return value == nullptr ? "" : value;
}

bool allows_tf32() {
  const char* value = std::getenv("NVIDIA_TF32_OVERRIDE");
  return value == nullptr || value != std::string("0");
}

void* allocate(std::size_t bytes) {
  std::size_t used = bytes;
  for (const Allocation& each : allocations)
    used += each.device == machine().current ? each.bytes : 0;
  if (!setting("MEGABYTES").empty() && used > std::stoul(setting("MEGABYTES")) * 1'000'000)
    return nullptr;
  const auto page = static_cast<std::size_t>(getpagesize());
  const std::size_t page_bytes = rounded_up(bytes, page);
  auto* pages = static_cast<char*>(
      mmap(nullptr, page_bytes + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  char* data = pages + page_bytes - rounded_up(bytes, kAlignment);
  // New memory holds anything: here, NaNs.
  mprotect(pages, page_bytes, PROT_WRITE);
  std::memset(data, 0xFF, std::min<std::size_t>(bytes, kL2Bytes));
  mprotect(pages, page_bytes, PROT_NONE);
  allocations.push_back({machine().current, pages, page_bytes, data, bytes});
  return data;
}

bool release(void* data) {
  return std::erase_if(allocations, [&](const Allocation& each) {
           return each.data == data && munmap(each.pages, each.page_bytes + getpagesize()) == 0;
         }) == 1;
}

bool is_on_device(const void* data, std::size_t bytes) {
  const auto* first = static_cast<const char*>(data);
  return std::any_of(allocations.begin(), allocations.end(), [&](const Allocation& each) {
    return each.device == machine().current && first >= each.data &&
           first + bytes <= each.data + each.bytes;
  });
}

bool enqueue(cudaStream_t stream, const std::string& kind, std::function<void()> run) {
  if (stream == nullptr || stream->device != machine().current) return false;
  if (stream->queue.size() == kLaunchQueue) drain(stream);
  stream->queue.push_back({kind, std::move(run), machine().host_ns += kLaunchNs});
  ++machine().queued;
  if (kind == setting("WAITS") || std::getenv("CUDA_LAUNCH_BLOCKING") != nullptr) drain(stream);
  return true;
}

cudaError_t drain(cudaStream_t stream) {
  Machine& state = machine();
  protect(stream->device, PROT_READ | PROT_WRITE);
  for (const Work& work : std::exchange(stream->queue, {})) {
    if (state.sticky_error == cudaSuccess) run_work(work);
  }
  protect(stream->device, PROT_NONE);
  state.queued = 0;
  state.host_ns = std::max(state.host_ns, state.device_ns);
  return state.sticky_error;
}

}  // namespace standin

// The stand-in for NVML asks this.
extern "C" bool standin_is_busy() {
  return standin::machine().queued > 0;
}
