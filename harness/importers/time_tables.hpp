#pragma once

// Cuts a file into its tables of times. A file may have several, with titles and prose between.

#include "harness/importers/sheet.hpp"
#include "harness/importers/table_heading.hpp"

namespace opdiff {

struct TimeTable {
  TableHeading heading;
  std::size_t heading_line = 0;
  std::string title = {};  // the last one above it that names a unit
  std::vector<const SheetLine*> lines = {};
};

// Of a Markdown file, only the tables and their titles are kept.
Sheet parse_table_file(const Path& path, const std::string& text);

// The tables point into the sheet. `chosen` has the names that --column gave. Throws InputError.
std::vector<TimeTable> find_tables(const Sheet& sheet, const std::vector<std::string>& chosen);

}  // namespace opdiff
