#pragma once

// What a worker is asked to prepare: a list of calls over named tensors.

#include <string>
#include <vector>

#include "operators/core/tensor.hpp"

namespace opdiff {

struct PlacedTensor {
  TensorSpec spec;
  std::size_t offset = 0;  // in the inputs' file for Role::input, else in the outputs'
};

struct ProgramCall {
  std::string
      complete_case;  // with defaults and derived shapes, so that a worker needs no registry
  Pass pass = Pass::forward;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::string device = {};  // empty: the build's
};

struct Program {
  std::vector<PlacedTensor> tensors;
  std::vector<ProgramCall> calls;
};

}  // namespace opdiff
