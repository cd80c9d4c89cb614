// Built as libnvidia-ml.so.1, with the older of the two names for the throttling query.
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
  return answer(megahertz, 700 * clock);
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
}
