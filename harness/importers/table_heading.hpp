#pragma once

// Works out from a table's headings which columns hold names, inputs and times, and which build and
// pass each time belongs to.

#include <optional>
#include <string>
#include <vector>

#include "operators/core/tensor.hpp"

namespace opdiff {

struct TimeColumn {
  std::size_t index = 0;
  Pass pass = Pass::forward;
  std::size_t side = 0;
};

struct TableHeading {
  std::vector<std::string> cells = {};
  std::optional<std::size_t> name = {};
  std::optional<std::size_t> inputs = {};
  std::optional<std::size_t> pass = {};
  std::vector<std::size_t> units = {};
  std::vector<TimeColumn> times = {};
  std::vector<std::string> labels = {};  // a name for each build, such as its version
  std::string step_word = {};            // "step" or "epoch" if the lines are those
  bool is_pytorch = false;
  // A table of rates, or one without a chosen column, is not read. Its `times` only tell its lines.
  std::string why_no_times = {};
};

// Returns nothing if the cells are not headings. `below` is the first line of the table, whose
// units show where the times are, and `chosen` has the names that --column gave. Throws InputError
// if the times are not those of one build or two.
std::optional<TableHeading> read_heading(const std::vector<std::string>& cells,
                                         const std::vector<std::string>& below,
                                         const std::vector<std::string>& chosen);

void swap_sides(TableHeading& heading);

// Returns what the heading of a column of times has in brackets, unless that is a version, a word
// such as "mean", or all that tells two builds apart.
std::string bracketed_unit(const TableHeading& heading, const TimeColumn& column);

// Removes Markdown's emphasis from a figure, the spread from "2.0 +/- 0.1 ms", and the remark from
// "12 ms (+20%)".
std::string bare_figure(std::string cell);

bool has_unit_of_time(const std::string& cell);

// The message for a heading or a cell that holds a rate.
std::string refusal_of_rate(const std::string& text);

}  // namespace opdiff
