#pragma once

// `$name` in a value, with whole-number arithmetic: [$batch, 3, 2*$side], or $batchx3x224.

#include <string>
#include <vector>

#include "operators/core/params.hpp"

namespace opdiff {

// Those of `names` that the text refers to. Throws InputError for a reference to any other.
std::vector<std::string> variables_in(const std::string& text,
                                      const std::vector<std::string>& names);

// Throws InputError for a division that leaves a rest, or an overflow.
std::string substitute(const std::string& text, const NamedTexts& variables);

}  // namespace opdiff
