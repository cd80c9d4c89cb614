#include "operators/backends/cuda/nvml.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <map>

#include "operators/core/text.hpp"

namespace opdiff::cuda {
namespace {

// nvml.h is not in every toolkit, so its few values that we need stand here.
constexpr int kSmClock = 1;
constexpr int kMemoryClock = 2;
constexpr std::array<std::pair<unsigned long long, const char*>, 6> kThrottleReasons = {{
    {0x04, "power cap"},
    {0x08, "hardware slowdown"},
    {0x10, "sync boost"},
    {0x20, "temperature"},
    {0x40, "overheating"},
    {0x80, "power brake"},
}};
// The bits of the first of NVML's performance policies, in their order.
constexpr std::array<unsigned long long, 2> kCountedReasons = {0x04, 0x20};

// True if NVML has the function and it succeeded.
template <typename... Arguments>
bool call_nvml(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

// It is null if NVML does not know the GPU.
void* nvml_device(const std::string& address) {
  static const bool is_ready = call_nvml("nvmlInit_v2");
  static std::map<std::string, void*> known;
  const auto [entry, is_new] = known.emplace(address, nullptr);
  if (is_new && is_ready)
    call_nvml("nvmlDeviceGetHandleByPciBusId_v2", address.c_str(), &entry->second);
  return entry->second;
}

// How long the GPU has been held back for each of kCountedReasons since the driver was loaded. The
// reasons of the moment miss what is over by the end of a batch.
using Violations = std::array<unsigned long long, kCountedReasons.size()>;
Violations violations_of(void* device) {
  Violations times{};
  for (std::size_t policy = 0; policy < times.size(); ++policy) {
    std::array<unsigned long long, 2> now_and_time{};
    if (call_nvml("nvmlDeviceGetViolationStatus", device, static_cast<int>(policy), &now_and_time))
      times.at(policy) = now_and_time[1];
  }
  return times;
}

std::map<void*, Violations>& watches() {
  static std::map<void*, Violations> all;
  return all;
}

std::string clock_text(void* device, const char* query, int clock) {
  unsigned megahertz = 0;
  return call_nvml(query, device, clock, &megahertz) ? std::to_string(megahertz) + " MHz"
                                                     : "unknown";
}

}  // namespace

NamedTexts driver_details(const std::string& address) {
  void* device = nvml_device(address);
  std::array<char, 80> version{};
  if (device == nullptr ||
      !call_nvml("nvmlSystemGetDriverVersion", version.data(), unsigned{version.size()})) {
    return {{"throttling", "not watched, for lack of NVML"}};
  }
  return {{"driver", version.data()},
          {"sm_clock", clock_text(device, "nvmlDeviceGetClockInfo", kSmClock)},
          {"max_sm_clock", clock_text(device, "nvmlDeviceGetMaxClockInfo", kSmClock)},
          {"memory_clock", clock_text(device, "nvmlDeviceGetClockInfo", kMemoryClock)}};
}

void watch_throttling(const std::string& address) {
  void* device = nvml_device(address);
  if (device != nullptr && !watches().contains(device)) watches()[device] = violations_of(device);
}

std::string take_throttling(const std::string& address) {
  void* device = nvml_device(address);
  const auto watch = watches().extract(device);
  if (watch.empty()) return {};
  unsigned long long bits = 0;
  if (!call_nvml("nvmlDeviceGetCurrentClocksEventReasons", device, &bits))
    call_nvml("nvmlDeviceGetCurrentClocksThrottleReasons", device, &bits);
  const bool is_slowed_now =
      std::ranges::any_of(kThrottleReasons, [&](auto& each) { return (bits & each.first) != 0; });
  const Violations violations = violations_of(device);
  for (std::size_t policy = 0; policy < violations.size(); ++policy) {
    if (violations.at(policy) > watch.mapped().at(policy)) bits |= kCountedReasons.at(policy);
  }
  std::vector<std::string> reasons;
  for (const auto& [bit, reason] : kThrottleReasons) {
    if ((bits & bit) != 0) reasons.emplace_back(reason);
  }
  if (reasons.empty()) return {};
  const std::string clock =
      is_slowed_now ? " to " + clock_text(device, "nvmlDeviceGetClockInfo", kSmClock) : "";
  return "throttled" + clock + " (" + join(reasons, ", ") + ")";
}

}  // namespace opdiff::cuda
