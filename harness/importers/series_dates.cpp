#include "harness/importers/series_dates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

struct DateReading {
  DateOrder order;
  std::vector<double> seconds = {};  // up to the first line that it cannot read
};

// A number is Unix time in milliseconds or seconds, or else rises with the day, as 20260301 and a
// spreadsheet's 46082 do.
std::optional<double> seconds_of_number(const std::string& cell) {
  const std::optional<Quantity> quantity = quantity_in(cell);
  if (!quantity) return std::nullopt;
  if (cell.find(':') != std::string::npos) return quantity->number;
  if (!quantity->unit.empty()) return std::nullopt;
  const double number = quantity->number;
  return number >= 1e11 ? number / 1000 : number >= 1e8 ? number : number * kDaySeconds;
}

DateReading read_in_order(const SeriesTable& table, std::size_t column, DateOrder order) {
  DateReading reading{order};
  for (const SheetLine& line : table.sheet.lines) {
    const std::string& cell = cell_at(line, column);
    std::optional<double> seconds =
        table.columns[column].is_numeric ? seconds_of_number(cell) : seconds_of_date(cell, order);
    if (is_missing(cell) && !reading.seconds.empty()) seconds = reading.seconds.back();
    if (!seconds) break;
    reading.seconds.push_back(*seconds);
  }
  return reading;
}

std::vector<std::size_t> lines_by_date(const DateReading& reading) {
  std::vector<std::size_t> lines(reading.seconds.size());
  std::iota(lines.begin(), lines.end(), 0);
  std::stable_sort(lines.begin(), lines.end(), [&](std::size_t left, std::size_t right) {
    return reading.seconds[left] < reading.seconds[right];
  });
  return lines;
}

}  // namespace

LineDates read_dates(const SeriesTable& table, std::size_t column,
                     const std::optional<DateOrder>& order) {
  const std::vector<SheetLine>& lines = table.sheet.lines;
  const auto cell_in_place = [&](std::size_t index) {
    return place_in(table.sheet.path, lines[index].number) +
           in_quotes(cell_at(lines[index], column));
  };
  std::vector<DateReading> readings;
  std::size_t most_read = 0;
  for (const DateOrder each :
       {DateOrder::day_first, DateOrder::month_first, DateOrder::year_first}) {
    if (order.value_or(each) != each) continue;
    DateReading reading = read_in_order(table, column, each);
    most_read = std::max(most_read, reading.seconds.size());
    if (reading.seconds.size() == lines.size()) readings.push_back(std::move(reading));
  }
  if (readings.empty()) {
    throw FileError(cell_in_place(most_read) +
                    " is not a date that opdiff can read like the others; write it as 2026-03-01, "
                    "or take the lines as they stand with --order oldest-first or newest-first");
  }
  const DateReading& first = readings.front();
  LineDates dates{first.seconds, !table.columns[column].is_numeric};
  for (const DateReading& other : readings) {
    const auto [one, another] = std::ranges::mismatch(first.seconds, other.seconds);
    if (one == first.seconds.end()) continue;
    dates.are_exact = false;
    if (lines_by_date(first) == lines_by_date(other)) continue;
    throw AmbiguousFile(fmt::format(
        "{} is {} with --dates {}, and {} with --dates {}, which puts the lines in another order; "
        "give one of the two",
        cell_in_place(one - first.seconds.begin()), day_of(utc_text(*one)), name_of(first.order),
        day_of(utc_text(*another)), name_of(other.order)));
  }
  return dates;
}

}  // namespace opdiff
