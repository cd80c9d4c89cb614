#pragma once

// `explain` runs one row of a stored run again, to tell in which function its time was lost and how
// far the change reaches.

#include "harness/model/explanation.hpp"
#include "harness/runs/run_spec.hpp"

namespace opdiff {

// The spec has the builds, the files and the settings that the stored run had, and no selection. It
// came from a database, so this throws InputError for code that the user has never named.
Explanation explain_row(const RunSpec& spec, const RunRecord& run, const RowResult& stored);

}  // namespace opdiff
