#pragma once

// These functions ask NVML, the driver's management library, about a GPU's clocks and throttling.
// NVML is loaded at run time; where it is missing, they give empty answers. A GPU is named by its
// bus address, since NVML and CUDA number GPUs differently.

#include <string>

#include "operators/core/params.hpp"

namespace opdiff::cuda {

// The driver's version and the clocks.
NamedTexts driver_details(const std::string& address);

// Starts to watch the GPU, unless it is being watched.
void watch_throttling(const std::string& address);

// Ends the watch, and says whether the GPU was slowed during it, as in "throttled (power cap)".
std::string take_throttling(const std::string& address);

}  // namespace opdiff::cuda
