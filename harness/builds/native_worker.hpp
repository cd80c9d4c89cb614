#pragma once

// A native worker is compiled against its build's own headers. That one mechanism serves every
// major version of a library, and a pull request that changes the headers.

#include <string>
#include <vector>

#include "harness/machine/conditions.hpp"
#include "harness/system/files.hpp"

namespace opdiff {

struct NativeLibrary {
  std::string backend;  // its sources are in operators/backends/<backend>
  std::vector<Path> include_directories;
  std::vector<Path> header_directories;  // the library's own, whose contents go into the cache key
  Path library;
  // Files picked from folders that may also hold another release's. They outrank those folders.
  // Each library is loaded at the start, under the name it has here.
  std::vector<Path> further_libraries = {};
  std::vector<Path> chosen_headers = {};
  Path nvcc = {};  // for the backend's .cu files
};

// From the cache, if the library's place and headers, the compiler and the SDK are unchanged.
Path compile_worker(const std::string& build_name, const NativeLibrary& native);

Condition diagnose_compiler();

}  // namespace opdiff
