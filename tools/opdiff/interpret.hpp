#pragma once

// From typed options to the harness' types. Each throws InputError, naming the option.

#include <vector>

#include "harness/measurement/rig.hpp"
#include "tools/opdiff/options.hpp"

namespace opdiff {

Selection selection_of(const Options& options);
Settings settings_of(const Options& options);
std::vector<BuildSpec> build_specs_of(const Options& options);

// The command again, less its choice of rows and where its results go.
std::vector<std::string> rerun_words(const std::string& verb, const Options& options);

}  // namespace opdiff
