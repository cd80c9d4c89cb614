#pragma once

// Finds the data in a user's table of measurements over time, and tells what each column holds.

#include "harness/importers/sheet.hpp"

namespace opdiff {

enum class ColumnRole {
  label,   // says something about its line's point
  name,    // says which trend its line belongs to
  value,   // is read
  unused,  // holds units, or values that --column did not choose
};

struct SeriesColumn {
  std::string heading;    // may be empty
  std::string unit = {};  // of its bare numbers, if that is known
  ColumnRole role = ColumnRole::label;
  bool is_numeric = false;
  bool is_clock = false;    // has only cells such as 1:40, which may be times of day
  bool is_counter = false;  // by its heading or its numbers, it counts the lines or the builds
};

struct SeriesTable {
  Sheet sheet;  // only the lines of data
  std::vector<SeriesColumn> columns = {};
  std::optional<std::size_t> date_column = {};
  std::vector<std::size_t> unit_columns = {};
  std::vector<std::size_t> total_lines = {};  // the numbers of those that were skipped
};

// Throws InputError.
SeriesTable read_series_table(const Path& path, const ReadingOptions& options);

// Returns the column's heading in quotes, or else "column 3".
std::string column_title(const SeriesTable& table, std::size_t column);

std::vector<std::size_t> columns_with(ColumnRole role, const SeriesTable& table);

}  // namespace opdiff
