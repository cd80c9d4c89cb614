#pragma once

// Finds the builds that run in Python: the frameworks, ONNX Runtime, and any environment. One
// script is the worker of them all.

#include <functional>

#include "harness/builds/build.hpp"
#include "harness/builds/python_environments.hpp"
#include "harness/machine/conditions.hpp"

namespace opdiff {

// Installs a framework's release, but none of the packages that are to be added to it.
PythonRequest request_python(const BuildSpec& spec);
std::function<Build()> locate_framework(const BuildSpec& spec);
std::vector<Condition> diagnose_framework(const std::string& package);

// The packages that a build takes from PyPI by name and version. Most builds have none.
NamedTexts pins_of(const BuildSpec& spec);

// Gives the builds from GOOD to BAD, if both come from PyPI, and else nothing. Throws InputError.
std::vector<BuildSpec> pypi_builds_between(const BuildSpec& good, const BuildSpec& bad);

}  // namespace opdiff
