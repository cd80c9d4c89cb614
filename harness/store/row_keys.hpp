#pragma once

#include "harness/model/conclusion.hpp"
#include "harness/store/sqlite.hpp"

namespace opdiff {

// The row's number in row_keys, where it is added if it is new.
std::int64_t row_id_of(Database& database, const RowKey& key);

// From a query that joins row_keys.
RowKey row_key_from(const SqlRow& row);

}  // namespace opdiff
