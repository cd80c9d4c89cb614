#pragma once

// MNIST's file format, for unsigned bytes, plain or gzipped.

#include <cstdint>
#include <vector>

#include "harness/system/files.hpp"
#include "operators/core/shape.hpp"

namespace opdiff {

struct IdxArray {
  Shape shape;
  std::vector<std::uint8_t> bytes;
};

// Throws InputError, also if the array does not have that many axes.
IdxArray read_idx(const Path& path, std::size_t rank);

}  // namespace opdiff
