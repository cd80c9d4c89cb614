#pragma once

#include "harness/system/process.hpp"

namespace opdiff {

// Starts the program in a new process group, which is killed once the pipe that `lifeline_fd` reads
// has no writer. `descriptors` and then the lifeline become 1, 2, 3 and so on. Throws InputError.
pid_t spawn(const ProcessSpec& spec, std::vector<int> descriptors, int lifeline_fd);

}  // namespace opdiff
