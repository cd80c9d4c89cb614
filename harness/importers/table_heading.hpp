#pragma once

// What the columns of a table of times are, by their headings.

#include <optional>
#include <string>
#include <vector>

#include "operators/core/tensor.hpp"

namespace opdiff {

struct TimeColumn {
  std::size_t index = 0;
  Pass pass = Pass::forward;
  std::size_t side = 0;
  std::string unit = {};  // empty if the heading names none
};

struct TableHeading {
  std::optional<std::size_t> name = {};
  std::optional<std::size_t> inputs = {};
  std::optional<std::size_t> pass = {};
  std::vector<TimeColumn> times = {};
  std::vector<std::string> labels = {};  // of the sides, such as versions
  std::string step_word = {};            // if its lines are steps or epochs
  bool is_pytorch = false;
};

// Nothing for a line that is no heading. Throws InputError if it has over two builds.
std::optional<TableHeading> read_heading(const std::vector<std::string>& cells);

// As a title such as "Times (ms)" or "in microseconds" gives it; else empty.
std::string unit_named_in(const std::string& text);

}  // namespace opdiff
