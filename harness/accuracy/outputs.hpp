#pragma once

// Reads what a call left in the arena, and holds it to the reference. The first check, the hard
// values and the check after timed calls all do that.

#include "harness/accuracy/accuracy.hpp"
#include "harness/workers/arena.hpp"

namespace opdiff {

struct MappedTensors {
  std::vector<TensorView> views;
  TensorValues values;
  std::string overrun;  // the name of a tensor whose guard was written to
};

// map_tensors gives the program's outputs, or else its inputs and state.
MappedTensors map_tensors(const Arena& arena, const Program& program, bool outputs);

std::string hash_of(const MappedTensors& outputs);

Accuracy assess_outputs(const Row& row, const Expectation& expectation,
                        const MappedTensors& outputs);

// mark_wrong gives the side that fault. `occasion` says when it showed, as in "in a second call".
void mark_wrong(SideResult& side, const std::string& occasion, const Accuracy& accuracy);

// hold_to_reference first works the expectation out, if it is empty and the row has a reference.
Accuracy hold_to_reference(Arena& arena, const Row& row, const MappedTensors& outputs,
                           Expectation& expectation);

}  // namespace opdiff
