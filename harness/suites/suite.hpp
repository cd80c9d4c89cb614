#pragma once

// Loads a suite, which is a YAML list of cases to time or a batch file of benchdnn's, from a user's
// file or from those that come with opdiff.

#include <optional>
#include <string>
#include <vector>

#include "harness/suites/entry.hpp"
#include "operators/sdk/protocol.hpp"

namespace opdiff {

struct Suite {
  std::string description = {};
  std::vector<PlacedCase> cases = {};  // with sweeps expanded
  std::vector<std::string> variables = {};
  std::optional<Timing> timing = {};
  bool cold = false;
  std::vector<std::string> remarks = {};  // on how a batch file was read
};

std::vector<std::string> built_in_suites();

// Loads the built-in suite of that name, or else the file. `settings` are those of --set, and
// `driver` is that of --driver. Throws InputError.
Suite load_suite(const std::string& name_or_path, const std::vector<Axis>& settings = {},
                 const std::string& driver = "");

}  // namespace opdiff
