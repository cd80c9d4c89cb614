// Built as libnvidia-ml.so.1, with the older of the two names for the throttling query.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

namespace {

constexpr int kUninitialized = 1;
bool is_initialized = false;

int answer(unsigned* target, unsigned value) {
  *target = value;
  return is_initialized ? 0 : kUninitialized;
}

}  // namespace

extern "C" {

int nvmlInit_v2() {
  is_initialized = true;
  return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* /*address*/, void** device) {
  *device = &is_initialized;
  return is_initialized ? 0 : kUninitialized;
}

int nvmlSystemGetDriverVersion(char* version, unsigned length) {
  return std::snprintf(version, length, "0.1") < 0 ? 1 : 0;
}
int nvmlDeviceGetClockInfo(void* /*device*/, int clock, unsigned* megahertz) {
  const auto is_busy = reinterpret_cast<bool (*)()>(dlsym(RTLD_DEFAULT, "standin_is_busy"));
  const bool idles = is_busy != nullptr && !is_busy() && std::getenv("STANDIN_THROTTLE") == nullptr;
  return answer(megahertz, idles ? 345 : 700 * clock);
}
int nvmlDeviceGetMaxClockInfo(void* /*device*/, int clock, unsigned* megahertz) {
  return answer(megahertz, 900 * clock);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*device*/, unsigned long long* reasons) {
  constexpr unsigned long long kIdle = 1;
  const char* bits = std::getenv("STANDIN_THROTTLE");
  *reasons = bits == nullptr ? kIdle : std::strtoull(bits, nullptr, 0);
  return 0;
}

int nvmlDeviceGetViolationStatus(void* /*device*/, int policy, unsigned long long* now_and_time) {
  static unsigned long long capped_ns = 5;
  now_and_time[1] = policy == 0 && std::getenv("STANDIN_CAPPED") != nullptr ? ++capped_ns : 5;
  return 0;
}

// The Python worker asks the driver itself for a GPU's address, so this is libcuda.so.1 too.
int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return 0;
}
int cuDeviceGetPCIBusId(char* address, int length, int device) {
  return std::snprintf(address, length, "0000:0%d:00.0", device) < 0 ? 1 : 0;
}
}
