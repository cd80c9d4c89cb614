#pragma once

// From typed options to the harness' types. Each throws InputError, naming the option.

#include <vector>

#include "harness/gate/gate.hpp"
#include "harness/measurement/rig.hpp"
#include "operators/core/error.hpp"
#include "tools/opdiff/options.hpp"

namespace opdiff {

template <typename Parse>
auto parse_option(const std::string& name, const std::string& text, Parse parse) {
  try {
    return parse(text);
  } catch (const InputError& error) {
    throw InputError(name + ": " + error.what());
  }
}
std::int64_t parse_count(const std::string& text, std::int64_t least);

Selection selection_of(const Options& options);
// Takes a suite's `timing:` and `cold:` as if they had been typed, unless --timing was.
void adopt_suite_options(Options& options);
Settings settings_of(const Options& options, const std::vector<BuildSpec>& specs);
std::vector<BuildSpec> build_specs_of(const Options& options, const Config& config);
bool takes_whole_suites(const Options& options);
GatePolicy policy_of(const Options& options, const Config& config, const std::string& date);

// The command again, less its choice of rows and where its results go.
std::vector<std::string> rerun_words(const std::string& verb, const std::vector<BuildSpec>& specs,
                                     const Options& options);

}  // namespace opdiff
