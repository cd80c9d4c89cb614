#pragma once

#include <vector>

#include "harness/builds/build.hpp"

namespace opdiff {

// The variables that opdiff and the user set for a build's workers.
NamedTexts worker_environment(const Build& build, const std::vector<int>& cpus);

}  // namespace opdiff
