#include "harness/importers/series_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "harness/importers/decimal_mark.hpp"
#include "harness/importers/series_points.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kMostPoints = 5'000'000;

// Writes each line's unit behind the bare numbers of a column. An empty cell of units repeats the
// one above. A unit that changes must be known to belong to the column.
void add_units(SeriesTable& table, const SeriesPoints& placed, std::size_t column, bool is_sure) {
  if (!table.columns[column].unit.empty()) return;
  const auto source = units_of_column(table.sheet, column, table.unit_columns);
  if (!source) return;
  is_sure = is_sure || table.unit_columns.size() > 1;
  std::string unit;
  std::vector<std::string> unit_of_line;
  for (SheetLine& line : table.sheet.lines) {
    if (!is_missing(cell_at(line, source))) unit = cell_at(line, source);
    unit_of_line.push_back(unit);
    const std::optional<Quantity> quantity = quantity_in(cell_at(line, column));
    if (quantity && quantity->unit.empty() && !unit.empty()) line.cells[column] += " " + unit;
  }
  std::map<std::size_t, std::string> unit_of_case;
  for (const PlacedLine& each : placed.lines) {
    unit = unit_of_line[each.line];
    if (is_sure || unit_of_case.try_emplace(each.name, unit).first->second == unit) continue;
    throw AmbiguousFile(place_in(table.sheet.path, table.sheet.lines[each.line].number) +
                        column_title(table, *source) +
                        " changes here, and may belong to one column of values or to all; choose "
                        "those that it belongs to with --column");
  }
}

DecimalMark mark_of_columns(const SeriesTable& table, const SeriesPoints& placed,
                            const std::vector<std::size_t>& columns) {
  std::vector<std::vector<ValueCell>> groups;
  for (const std::size_t column : columns) {
    groups.emplace_back();
    for (const PlacedLine& each : placed.lines) {
      const SheetLine& line = table.sheet.lines[each.line];
      groups.back().push_back({line.number, cell_at(line, column), each.name});
    }
  }
  return find_decimal_mark(table.sheet, groups);
}

// Returns the cell's value in `unit`, which the trend's first value sets. A bare number is in the
// column's unit.
double value_at(const SeriesTable& table, const SheetLine& line, std::size_t column,
                DecimalMark mark, std::optional<std::string>& unit) {
  const std::string& cell = cell_at(line, column);
  if (is_missing(cell)) return std::nan("");
  std::optional<Quantity> quantity = quantity_in(cell, mark);
  if (quantity && quantity->unit.empty()) quantity->unit = table.columns[column].unit;
  if (quantity && !unit) unit = quantity->unit;
  const auto number = quantity && unit ? converted(*quantity, *unit) : std::nullopt;
  if (number && std::abs(*number) < 1e100) return *number;
  throw FileError(place_in(table.sheet.path, line.number) + in_quotes(cell) +
                  " is not a number like the others in its column; mend it, write NA for a "
                  "missing value, or remove the line");
}

std::string name_of_trend(const SeriesTable& table, std::size_t column, bool is_only_column,
                          const std::string& case_name) {
  std::string heading = table.columns[column].heading;
  if (heading.empty())
    heading = is_only_column ? table.sheet.path.stem().string() : column_title(table, column);
  return case_name.empty() ? heading : is_only_column ? case_name : case_name + " " + heading;
}

std::string label_of_line(const SheetLine& line, const std::vector<std::size_t>& columns) {
  std::vector<std::string> labels;
  for (const std::size_t column : columns) {
    if (labels.size() < 2 && !cell_at(line, column).empty())
      labels.push_back(cell_at(line, column));
  }
  return join(labels, " ");
}

// A point's label has the cells that its lines share, or else the date of the first of them.
std::vector<HistoryPoint> label_points(const SeriesTable& table, const SeriesPoints& placed) {
  const std::vector<std::size_t> columns = columns_with(ColumnRole::label, table);
  std::vector<HistoryPoint> points;
  std::vector<const SheetLine*> first_lines;
  for (const PlacedLine& each : placed.lines) {
    const SheetLine& line = table.sheet.lines[each.line];
    const bool has_dates = !placed.dates.seconds.empty();
    if (each.point == points.size()) {
      first_lines.push_back(&line);
      points.push_back(
          {label_of_line(line, columns),
           has_dates && placed.dates.are_exact ? utc_text(placed.dates.seconds[each.line]) : ""});
    }
    if (points[each.point].label == label_of_line(line, columns)) continue;
    const SheetLine& first = *first_lines[each.point];
    std::vector<std::size_t> shared = columns;
    std::erase_if(shared, [&](std::size_t column) {
      return cell_at(line, column) != cell_at(first, column) &&
             (!has_dates || column != table.date_column);
    });
    std::string label = label_of_line(first, shared);
    if (label.size() < points[each.point].label.size()) points[each.point].label = std::move(label);
  }
  return points;
}

// Two lines of one trend and one date may be repetitions, or belong to trends that the table's
// other columns tell apart.
void warn_of_repeated_date(const SeriesTable& table, const SeriesPoints& placed, SeriesFile& file) {
  if (placed.dates.seconds.empty()) return;
  const std::vector<std::size_t> labels = columns_with(ColumnRole::label, table);
  std::vector<const SheetLine*> previous(placed.names.size());
  for (const PlacedLine& each : placed.lines) {
    const SheetLine& line = table.sheet.lines[each.line];
    const SheetLine* above = std::exchange(previous[each.name], &line);
    const auto differs = [&](const std::optional<std::size_t>& column) {
      return cell_at(line, column) != cell_at(*above, column);
    };
    if (above == nullptr || differs(table.date_column) || differs(placed.revision_column)) continue;
    const auto other = std::ranges::find_if(labels, differs);
    if (other == labels.end() || table.columns[*other].is_clock) continue;
    return file.warnings.push_back(fmt::format(
        "{}this line repeats the date of line {}, and is taken for the same trend; if each {} is a "
        "trend of its own, give --by {}, and otherwise --by none",
        place_in(table.sheet.path, line.number), above->number, column_title(table, *other),
        *other + 1));
  }
}

std::string describe_reading(const SeriesTable& table, const SeriesPoints& placed,
                             const std::vector<std::string>& values, DecimalMark mark,
                             const std::optional<LineOrder>& order) {
  std::vector<std::string> names;
  std::vector<std::string> left_out;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const SeriesColumn& column = table.columns[i];
    if (column.role == ColumnRole::name)
      names.push_back(column_title(table, i));
    else if (column.is_numeric && column.role != ColumnRole::value && i != placed.order_column)
      left_out.push_back(column_title(table, i));
  }
  return fmt::format(
      "{}: read {}, with decimal {}s, {}{}{}{}", table.sheet.path.string(), short_list(values),
      name_of(mark), names.empty() ? "" : "a trend for each " + join(names, " and ") + ", ",
      placed.order_column ? "in order of " + column_title(table, *placed.order_column)
      : order == LineOrder::newest_first ? "the last line as the oldest"
                                         : "the first line as the oldest",
      left_out.empty() ? "" : "; left out " + short_list(left_out),
      remark_on_totals(table.total_lines));
}

}  // namespace

SeriesFile read_series_file(const Path& path, const ReadingOptions& options) {
  SeriesTable table = read_series_table(path, options);
  const SeriesPoints placed = place_lines(table, options);
  const std::vector<std::size_t> columns = columns_with(ColumnRole::value, table);
  for (const std::size_t column : columns)
    add_units(table, placed, column, columns.size() == 1 || !options.columns.empty());
  const DecimalMark mark =
      options.decimal ? *options.decimal : mark_of_columns(table, placed, columns);
  SeriesFile file{{path.filename(), false, label_points(table, placed)}};
  History& history = file.history;
  const std::size_t trend_count = placed.names.size() * columns.size();
  if (history.points.size() * trend_count > kMostPoints)
    throw FileError(path.string() + " is past the limit of 5,000,000 points; split it by case");
  if (history.points.size() == 1 && trend_count > 1)
    throw FileError(path.string() + " has one line of values; give each point a line of its own");

  for (const std::string& name : placed.names) {
    for (const std::size_t column : columns) {
      history.trends.push_back({name_of_trend(table, column, columns.size() == 1, name)});
      history.trends.back().values.assign(history.points.size(), std::nan(""));
    }
  }
  std::vector<std::optional<std::string>> units(trend_count);
  for (const PlacedLine& each : placed.lines) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::size_t trend = each.name * columns.size() + i;
      history.trends[trend].values[each.point] =
          value_at(table, table.sheet.lines[each.line], columns[i], mark, units[trend]);
    }
  }

  std::vector<std::string> values;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string title = column_title(table, columns[i]);
    const std::string unit = units[i].value_or("");
    const bool is_rate = names_a_rate(table.columns[columns[i]].heading) || names_a_rate(unit);
    values.push_back(unit.empty() || is_rate ? title : title + " in " + unit);
    if (is_rate && file.warnings.empty())
      file.warnings.push_back(title + " is a rate, so what the report calls slower is faster");
  }
  if (!placed.warning.empty()) file.warnings.push_back(placed.warning);
  if (options.by.empty()) warn_of_repeated_date(table, placed, file);
  file.reading = describe_reading(table, placed, values, mark, options.order);
  return file;
}

}  // namespace opdiff
