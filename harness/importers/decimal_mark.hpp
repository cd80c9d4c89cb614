#pragma once

// Decides whether a table's numbers have decimal points or decimal commas. Only the cells that are
// read as values count as evidence, since a version such as 1.5 has a point in every locale.

#include "harness/importers/sheet.hpp"

namespace opdiff {

struct ValueCell {
  std::size_t line_number = 0;
  std::string text;
  std::size_t subject = 0;  // cells with the same one measure the same benchmark
};

// The cells of one group are compared with each other, and so are of a like size. Throws
// AmbiguousFile if a number has two readings, and the others do not settle which.
DecimalMark find_decimal_mark(const Sheet& sheet,
                              const std::vector<std::vector<ValueCell>>& groups);

}  // namespace opdiff
