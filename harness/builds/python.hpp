// The frameworks that a Python environment holds.
#pragma once

#include <functional>

#include "harness/builds/build.hpp"
#include "harness/machine/conditions.hpp"

namespace opdiff {

// Where the python3 on PATH has this package, which is not imported. Empty if it has none.
std::vector<Path> python_package_folders(const std::string& package);

std::function<Build()> locate_framework(const BuildSpec& spec);
std::vector<Condition> diagnose_framework(const std::string& package);

}  // namespace opdiff
