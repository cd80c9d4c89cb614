#pragma once

// The registry's case that does what one of oneDNN's primitives did.

#include <map>

#include "harness/importers/onednn_verbose.hpp"
#include "operators/core/case.hpp"

namespace opdiff {

struct MappedPrimitive {
  std::string case_text;
  Pass pass = Pass::forward;
  std::vector<std::string> differences = {};  // where the case only comes near
};

// Of "mb2_ic16oc16_ih7oh7kh5sh1dh0ph2". Throws InputError.
std::map<std::string, std::int64_t> problem_sizes(const std::string& problem);

// Throws InputError, with the reason, if there is none.
MappedPrimitive map_primitive(const ExecutedPrimitive& executed);

}  // namespace opdiff
