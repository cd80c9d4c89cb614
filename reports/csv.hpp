#pragma once

#include <string>

namespace opdiff {

// A spreadsheet would run text that starts like a formula, unless an apostrophe leads it.
std::string text_field(const std::string& raw);

}  // namespace opdiff
