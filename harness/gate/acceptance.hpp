#pragma once

// The accepted slowdowns of opdiff.yaml, applied to a run's findings.

#include "harness/config/config.hpp"
#include "harness/model/comparison.hpp"

namespace opdiff {

// Accepts the slowdown if an entry covers it on that day. Where one matches and does not, the
// remark says why.
void apply_acceptances(Finding& finding, const std::vector<Acceptance>& entries,
                       const std::string& day);

// A line for each entry that has expired or excuses nothing. One that matches no row is stale only
// if the run had whole suites.
std::vector<std::string> stale_entries(const std::vector<Acceptance>& entries,
                                       const Comparison& comparison,
                                       const std::vector<Finding>& findings, const std::string& day,
                                       bool has_whole_suites);

}  // namespace opdiff
