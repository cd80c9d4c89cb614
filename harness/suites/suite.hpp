#pragma once

#include <string>
#include <vector>

#include "harness/system/files.hpp"
#include "operators/core/case.hpp"

namespace opdiff {

constexpr std::size_t kMostCases = 100'000;

struct PlacedCase {
  CaseRequest request;
  std::string place;        // for messages: "suite.yaml:12"
  NamedTexts param_places;  // where a parameter has a line of its own
};

struct Suite {
  std::string description;
  std::vector<PlacedCase> cases;  // with sweeps expanded
};

std::vector<std::string> built_in_suites();

// A built-in suite's name, or a file. Throws InputError.
Suite load_suite(const std::string& name_or_path);

}  // namespace opdiff
