#pragma once

// Gives each line of a user's table its trend and its place in time. A file may have its newest
// line first, list one case after another, or have a case that was added later.

#include "harness/importers/series_dates.hpp"

namespace opdiff {

struct PlacedLine {
  std::size_t line = 0;  // these three are indices
  std::size_t name = 0;
  std::size_t point = 0;
};

struct SeriesPoints {
  std::vector<PlacedLine> lines = {};   // the oldest first
  std::vector<std::string> names = {};  // of the cases; a table without cases has one empty name
  LineDates dates = {};                 // empty if the table has none, or --order was given
  std::optional<std::size_t> order_column = {};  // none if the file's own order was taken
  std::optional<std::size_t> revision_column = {};
  std::string warning = {};
};

// A column whose cells take turns, such as dot and relu on each date, gets the role of a name.
// Throws InputError.
SeriesPoints place_lines(SeriesTable& table, const ReadingOptions& options);

}  // namespace opdiff
