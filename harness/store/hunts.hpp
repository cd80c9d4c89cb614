#pragma once

// Writes and reads what a hunt keeps beside its rows.

#include <optional>
#include <set>

#include "harness/model/hunt.hpp"
#include "harness/store/sqlite.hpp"

namespace opdiff {

// save_hunt writes the trials at those positions, in one transaction.
void save_hunt(Database& database, std::int64_t run_id, const Hunt& hunt,
               const std::set<std::size_t>& positions);

std::optional<Hunt> load_hunt(Database& database, std::int64_t run_id);

}  // namespace opdiff
