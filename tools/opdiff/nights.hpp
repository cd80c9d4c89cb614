#pragma once

// The end of a night, for `nightly` and for the `merge` of its shards.

#include "harness/history/nightly.hpp"
#include "tools/opdiff/stored_run.hpp"

namespace opdiff {

FindingsOfRun stored_findings(Database& database);

// The page of a night in a series has the series' trends.
void deliver_with_trends(const std::vector<Destination>& destinations, const Options& options,
                         Database& database, std::int64_t run_id);

}  // namespace opdiff
