#pragma once

#include <functional>
#include <vector>

#include "harness/builds/build.hpp"
#include "harness/builds/native_worker.hpp"

namespace opdiff {

// The headers and library in an install prefix or a CMake build tree. Throws InputError.
NativeLibrary find_onednn_in(const Path& directory);

std::function<Build()> locate_onednn(const BuildSpec& spec);
// Whether this user has ever given the folder as onednn:PATH.
bool was_named_as_onednn(const Path& folder);

std::vector<Condition> diagnose_onednn();

}  // namespace opdiff
