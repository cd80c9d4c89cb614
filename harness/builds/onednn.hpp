#pragma once

// Finds the library and headers of a `onednn` build, which may be a release, the system's package,
// an install prefix or a CMake build tree.

#include <functional>
#include <vector>

#include "harness/builds/build.hpp"
#include "harness/builds/native_worker.hpp"

namespace opdiff {

// Finds the headers and library in an install prefix or a CMake build tree. Throws InputError.
NativeLibrary find_onednn_in(const Path& directory);

std::function<Build()> locate_onednn(const BuildSpec& spec);

std::vector<Condition> diagnose_onednn();

}  // namespace opdiff
