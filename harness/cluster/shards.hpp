#pragma once

// Splitting a suite among machines.

#include "harness/measurement/row_state.hpp"

namespace opdiff {

constexpr std::int64_t kMostShards = 10'000;

// "2/8" is {2, 8}. Throws InputError.
std::pair<std::int64_t, std::int64_t> parse_shard(const std::string& text);

// The shard of each row, from 1. It follows from the cases alone, so every machine finds the same.
std::vector<std::int64_t> deal_rows(const std::vector<RowState>& states, std::int64_t shards);

// Keeps the rows of the plan's shard, with the shares that they have in the whole suite, and notes
// their positions. Throws InputError if there are fewer rows than shards.
void keep_shard(RunPlan& plan, std::vector<RowState>& states);

}  // namespace opdiff
