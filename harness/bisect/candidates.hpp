#pragma once

#include "harness/builds/build.hpp"

namespace opdiff {

// The catalogue's releases or the repository's commits from `good` to `bad`, both included. Throws
// InputError if the two are not on one such line, in that order.
std::vector<BuildSpec> builds_between(const BuildSpec& good, const BuildSpec& bad);

}  // namespace opdiff
