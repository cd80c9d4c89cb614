#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "operators/core/case.hpp"

namespace opdiff {

Case case_of(const std::string& text);

// `count` valid cases of each registry operator, with odd shapes and parameters.
std::vector<Case> random_cases(int count, std::int64_t largest_extent, std::uint64_t seed,
                               bool with_axes = false);

// One a line, as a suite file.
std::string suite_text(const std::vector<Case>& cases);

}  // namespace opdiff
