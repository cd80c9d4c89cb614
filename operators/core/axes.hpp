#pragma once

// What every case takes beside its operator's parameters: precision, memory_format, threads, mode
// and init.

#include "operators/core/operator.hpp"

namespace opdiff {

const std::vector<ParamSpec>& common_params();

ElementType element_type_of(const Params& params);

// From the operator's signature for row-major f32 in training to the case's. An axis that makes no
// difference to the operator goes back to its default, so that one case has one name.
void apply_axes(const Operator& op, Params& params, Signature& signature);

}  // namespace opdiff
