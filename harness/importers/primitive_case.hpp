#pragma once

// Translates a primitive that oneDNN executed, as its log or benchdnn describes it, into the opdiff
// case that does the same work.

#include "harness/importers/onednn_verbose.hpp"
#include "operators/core/case.hpp"

namespace opdiff {

struct MappedPrimitive {
  std::string case_text;
  Pass pass = Pass::forward;
  std::vector<std::string> differences = {};  // how the case departs from the primitive
};

// Throws InputError, with the reason, if no case does the primitive's work.
MappedPrimitive map_primitive(const ExecutedPrimitive& executed);

}  // namespace opdiff
