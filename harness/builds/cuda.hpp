#pragma once

#include <functional>

#include "harness/builds/build.hpp"
#include "harness/builds/native_worker.hpp"

namespace opdiff {

// "cudnn=9.12.0,cublas=13.0.0", with either part optional. Throws InputError.
std::string parse_cuda_versions(const std::string& text);

// The toolkit, cuDNN and cuBLAS of this build, installing releases. Throws InputError.
NativeLibrary find_cuda(const BuildSpec& spec);

std::function<Build()> locate_cuda(const BuildSpec& spec);
std::vector<Condition> diagnose_cuda();

}  // namespace opdiff
