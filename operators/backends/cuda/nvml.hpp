// What the driver's management library says of a GPU. It is loaded at run time, and where it is
// missing, nothing is said.
#pragma once

#include <string>

#include "operators/core/params.hpp"

namespace opdiff::cuda {

// The driver's version and the clocks.
NamedTexts driver_details(int ordinal);

// Why the GPU is being slowed at this moment. Empty if it is not.
std::string throttling_of(int ordinal);

}  // namespace opdiff::cuda
