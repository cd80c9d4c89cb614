#pragma once

// Splits a table, as a spreadsheet or a script saves it, into cells. libcsv does the splitting. The
// separator depends on the user's locale, so it is inferred from the table.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/importers/cells.hpp"

namespace opdiff {

// Visits each line with its number, counted from 1. A line is trimmed, and cut after 20,000 bytes.
void for_each_line(const std::string& text,
                   const std::function<void(std::size_t, const std::string&)>& visit);

struct SheetLine {
  std::size_t number = 0;          // in the file, from 1
  std::vector<std::string> cells;  // without the empty ones at the end
  std::size_t width = 0;           // with them
};

// A column that is absent, or past the end of the line, reads as an empty cell.
const std::string& cell_at(const SheetLine& line, const std::optional<std::size_t>& column);

// The separator of a file that has one value on each line.
constexpr char kNoSeparator = '\n';

struct Sheet {
  Path path;
  char separator = kNoSeparator;
  std::vector<SheetLine> lines = {};  // without empty ones and # comments
};

// Cells may be separated by commas, semicolons, tabs, bars or spaces, and may be quoted. Throws
// InputError.
Sheet parse_sheet(const Path& path, const std::string& text);

// A line of units, such as ",ms,ms", belongs to the heading above it.
bool holds_only_units(const SheetLine& line);

// Throws InputError if the line has more cells than `model`, and a comma or a space within a
// number, as in `dot,950,1,050`, may have been taken for a separator.
void refuse_split_number(const Sheet& sheet, const SheetLine& model, const SheetLine& line);

// A table has one column of units for all its values, or one after each. Throws AmbiguousFile.
std::optional<std::size_t> units_of_column(const Sheet& sheet, std::size_t column,
                                           const std::vector<std::size_t>& unit_columns);

// Returns "; skipped the totals on lines 7, 8", or an empty text if there are none.
std::string remark_on_totals(const std::vector<std::size_t>& line_numbers);

}  // namespace opdiff
