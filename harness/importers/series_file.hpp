#pragma once

#include "harness/model/history.hpp"
#include "harness/system/files.hpp"

namespace opdiff {

// One value a line, or a table: with a trend in each column of numbers, or with a column that names
// each line's case. `columns` chooses among them by heading. Throws InputError.
History read_series_file(const Path& path, const std::vector<std::string>& columns);

}  // namespace opdiff
