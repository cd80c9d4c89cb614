#include "harness/system/descriptor.hpp"

#include <fcntl.h>

#include <array>

namespace opdiff {

Pipe make_pipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace opdiff
