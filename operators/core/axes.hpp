#pragma once

// Every case takes five common parameters, called axes, beside its operator's own: precision,
// memory_format, threads, mode and init. This file declares them and applies them to a signature.

#include "operators/core/operator.hpp"

namespace opdiff {

// TF32 keeps ten bits of each factor, so a product can be off by 2^-9. The worst element of many
// reaches about twice that, relative to the size of its terms.
constexpr double kTf32Tolerance = 6e-3;
// Sums of 16-bit numbers are expected to be kept in f32. What is stored on the way is rounded by
// half a step each time, and may be a few times the typical size that errors are measured against.
constexpr double kReducedPrecisionSteps = 6;

const std::vector<ParamSpec>& common_params();

// Gives the element type that the case's `precision` names.
ElementType element_type_of(const Params& params);

// Turns an operator's signature, which is for row-major f32 in training, into the case's. An axis
// that makes no difference to the operator goes back to its default, so that one case has one name.
void apply_axes(const Operator& op, Params& params, Signature& signature);

}  // namespace opdiff
