#pragma once

// A hunt is given two builds and nothing else, and returns proven slowdowns and faults, each with
// its smallest case. Its steps are in cycles.cpp.

#include "harness/runs/run_spec.hpp"

namespace opdiff {

constexpr double kHuntThreshold = 0.1;

// With a suite, cases or a model in the spec, it tries the neighbours of their rows.
RunOutcome run_hunt(const RunSpec& spec, const Path& database_path);

// For a night: hunts blindly between its builds for that long, takes that time off its budget, and
// gives the notices to print.
std::vector<std::string> hunt_beside_night(RunSpec& night, double budget_ns,
                                           const std::string& occasion, const Path& database_path);

}  // namespace opdiff
