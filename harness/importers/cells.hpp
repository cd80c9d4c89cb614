#pragma once

// Reads one cell of a table: a number with its unit, or the words of a heading.

#include <optional>
#include <string>
#include <vector>

#include "harness/importers/reading.hpp"

namespace opdiff {

constexpr std::string_view kDigits = "0123456789";

// Returns the length of a unit of time, such as ms, msec or min, and nothing for any other text.
std::optional<double> nanoseconds_in(const std::string& unit);

// Reads "1:40.5", "1:02:03" or "1m40.5s".
std::optional<double> seconds_on_clock(std::string text);

struct Quantity {
  double number = 0;
  std::string unit;  // may be empty
};

// Reads a number, which may have marks between its thousands. Any unit may follow after a space,
// and a unit of time also without one. "1:40.5" and "1m40.5s" are returned in seconds. `mark`
// matters only to a number such as 1,234, which has two readings.
std::optional<Quantity> quantity_in(const std::string& cell, DecimalMark mark = DecimalMark::point);

// Reads the cell's number with that decimal mark alone, so 12,5 has no reading with a point.
std::optional<double> number_with(DecimalMark mark, const std::string& cell);

// Returns the number in `unit`, or nothing if the two units differ and are not both of time.
std::optional<double> converted(const Quantity& quantity, const std::string& unit);

// An empty cell is missing, and so is one such as "NA" or "-".
bool is_missing(const std::string& cell);

// Returns the words in lower case. Brackets, underscores and punctuation separate them.
std::vector<std::string> words_of(const std::string& text);

// A list has a space on both sides of each of its words, as in " time duration ".
bool is_among(const std::string& word, std::string_view list);
bool has_any(const std::vector<std::string>& words, std::string_view list);

constexpr std::string_view kTimeWords = " time times duration latency elapse elapsed runtime ";

// Returns the unit of time in a text such as "Times (ms)" or "in microseconds", or an empty text.
std::string unit_named_in(const std::string& text);

// A rate, such as "GB/s" or "images per second", rises where a time falls.
bool names_a_rate(const std::string& text);

// A column of units has a heading such as "Unit", or cells such as "ms".
bool holds_units(const std::string& heading, const std::string& first_cell);

// A line named "Total" or "Geomean" sums up other lines. One named "sum" or "mean" may do so, but
// these are operators too.
bool names_a_total(const std::string& cell);
bool names_a_statistic(const std::string& cell);

// Joins items for a message, and counts those past the first few.
std::string short_list(std::vector<std::string> items, std::size_t most = 8);
std::string list_of_lines(const std::vector<std::size_t>& numbers);

}  // namespace opdiff
