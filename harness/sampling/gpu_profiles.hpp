#pragma once

// Profiles a row by the kernels that a GPU runs for it. The host's functions would only show it
// waiting.

#include "harness/model/profile.hpp"
#include "harness/workers/testbed.hpp"

namespace opdiff {

// Both builds' workers must profile kernels. Throws WorkerFault.
Sides<CallProfile> profile_on_gpu(Testbed& testbed, const Row& row, double side_ns);

}  // namespace opdiff
