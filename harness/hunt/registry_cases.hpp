#pragma once

// Draws random cases of a registry operator. It knows only the kinds of the parameters, and leaves
// it to the operator to refuse what does not fit together, so a new operator needs no code here.

#include "harness/screen/variations.hpp"

namespace opdiff {

// The nominal cost of the largest case that is drawn: a few milliseconds of one core.
constexpr double kMostDrawnCost = 1 << 25;

// The parameters in `fixed` are not drawn. Gives nothing if no attempt was valid.
std::optional<Case> draw_case(const Operator& op, const NamedTexts& fixed, Random& random);

}  // namespace opdiff
