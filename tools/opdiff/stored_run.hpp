#pragma once

#include <string>

#include "tools/opdiff/options.hpp"

namespace opdiff {

// Checks the rows on the operands' builds, times them if there are two, stores everything as it
// goes, and prints the report from the store. Returns the exit code.
int perform_stored_run(const std::string& verb, const Options& options);

}  // namespace opdiff
