#pragma once

// Finds stored runs and loads them. Every report is rendered from what load_comparison returns, so
// a run reads the same on the day it is made and years later.

#include <string>
#include <vector>

#include "harness/model/comparison.hpp"
#include "harness/store/sqlite.hpp"

namespace opdiff {

// A number, a UUID or its first 8 or more characters, or "latest". Throws InputError.
std::int64_t find_run(Database& database, const std::string& reference);

RunRecord load_run(Database& database, std::int64_t run_id);
Comparison load_comparison(Database& database, std::int64_t run_id);

// Those that have a plan, the latest first.
std::vector<RunRecord> planned_runs(Database& database);

struct RunListing {
  RunRecord run;
  std::vector<std::pair<Verdict, std::size_t>> verdict_counts;  // worst first
};

// Oldest first.
std::vector<RunListing> list_runs(Database& database);

}  // namespace opdiff
