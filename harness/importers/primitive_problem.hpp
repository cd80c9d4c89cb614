#pragma once

// Reads the problem of a oneDNN primitive: which operator does its work, and at which sizes.

#include <map>

#include "harness/importers/onednn_verbose.hpp"
#include "operators/core/case.hpp"

namespace opdiff {

using Differences = std::vector<std::string>;

// Reads the named sizes of a problem such as "mb2_ic16oc16_ih7oh7kh5sh1dh0ph2". Throws InputError.
std::map<std::string, std::int64_t> problem_sizes(const std::string& problem);

bool has_bias(const ExecutedPrimitive& executed);

// Gives the case without its types, layouts and attributes. Throws InputError if there is none.
CaseRequest plain_request(const ExecutedPrimitive& executed, Differences& differences);

}  // namespace opdiff
