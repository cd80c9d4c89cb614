#pragma once

// Without persistence mode, NVIDIA's driver takes a GPU down when the last process closes its file,
// and then needs seconds to start it for the next round. So opdiff keeps that file open too.

#include <sys/types.h>

#include <vector>

#include "harness/system/files.hpp"

namespace opdiff {

// Opens each GPU's file that this process has open.
std::vector<Descriptor> hold_gpu_files(pid_t pid);

}  // namespace opdiff
