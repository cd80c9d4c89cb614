#pragma once

// Finds the builds whose workers come ready-made with opdiff. BLAS libraries and MXNet have a
// stable C interface, so one worker loads any version.

#include <functional>

#include "harness/builds/build.hpp"
#include "harness/machine/conditions.hpp"

namespace opdiff {

std::function<Build()> locate_blas(const BuildSpec& spec);
std::vector<Condition> diagnose_blas(const std::string& backend);

std::function<Build()> locate_mxnet(const BuildSpec& spec);

}  // namespace opdiff
