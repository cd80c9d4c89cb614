#pragma once

// What a worker is asked to prepare: a list of calls over named tensors.

#include <string>
#include <vector>

#include "operators/core/operator.hpp"

namespace opdiff {

struct PlacedTensor {
  TensorSpec spec;
  std::size_t offset = 0;  // in the inputs' file for Role::input, else in the outputs'
  bool is_temporary = false;
};

struct Program {
  std::vector<PlacedTensor> tensors;
  std::vector<ProgramCall> calls;
};

}  // namespace opdiff
