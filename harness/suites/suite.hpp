#pragma once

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
};

std::vector<std::string> built_in_suites();

// A built-in suite's name, or a file. Throws InputError.
Suite load_suite(const std::string& name_or_path, const std::vector<Axis>& settings = {});

}  // namespace opdiff
