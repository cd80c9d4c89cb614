// The cuda backend's watch for throttling, as C functions that the Python worker calls.

#include "operators/backends/cuda/nvml.hpp"

extern "C" {

void opdiff_watch_throttling(const char* address) {
  opdiff::cuda::watch_throttling(address);
}

// The text lasts until the next call.
const char* opdiff_take_throttling(const char* address) {
  static std::string text;
  text = opdiff::cuda::take_throttling(address);
  return text.c_str();
}
}
