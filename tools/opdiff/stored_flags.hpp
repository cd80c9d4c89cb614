#pragma once

// Reads a stored run's command back into flags, so that one of its rows can be explained.

#include "harness/model/explanation.hpp"
#include "tools/opdiff/run_flags.hpp"

namespace opdiff {

// `given` has the user's own flags, which outrank the stored ones. Throws InputError.
Explanation explain_stored(const RunRecord& run, const RowResult& row, const RunFlags& given,
                           const std::function<RunSpec(RunSpec)>& guarded = std::identity());

}  // namespace opdiff
