#pragma once

// Seeded random cases of the registry's operators, with odd shapes and parameters. Each operator
// draws from a generator of its own, so adding or changing one leaves the others' cases alone.

#include <cstdint>
#include <string>
#include <vector>

#include "operators/core/case.hpp"

namespace opdiff {

Case case_of(const std::string& text);

// Gives `count` distinct, valid cases. `with_axes` also draws precision, memory_format, mode and
// init.
std::vector<Case> random_cases_of(const std::string& op, int count, std::int64_t largest_extent,
                                  std::uint64_t seed, bool with_axes = false);

// Gives `count` cases of each operator.
std::vector<Case> random_cases(int count, std::int64_t largest_extent, std::uint64_t seed,
                               bool with_axes = false);

// Gives cases of the operators that have attributes, with some of those set.
std::vector<Case> random_attribute_cases(int count, std::uint64_t seed,
                                         bool has_unit_extents = true);

// Writes the cases as a suite file.
std::string suite_text(const std::vector<Case>& cases);

}  // namespace opdiff
