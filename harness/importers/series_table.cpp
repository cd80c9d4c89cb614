#include "harness/importers/series_table.hpp"

#include <algorithm>
#include <map>

#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kLongestSeriesFile = 20'000'000;
constexpr std::size_t kLargestGrid = 5'000'000;

constexpr std::string_view kDateWords = " date datum timestamp ";
constexpr std::string_view kCounterWords =
    " index idx id run build night day step rev revision # no nr ";
constexpr std::string_view kLabelWords =
    " commit sha hash version iterations repetitions threads pid ";
constexpr std::string_view kCaseWords = " case pass name benchmark test op operator series metric ";

bool has_only(const std::string& heading, std::initializer_list<std::string_view> lists) {
  const std::vector<std::string> words = words_of(heading);
  return !words.empty() && std::ranges::all_of(words, [&](const std::string& word) {
    return std::ranges::any_of(lists, [&](auto list) { return is_among(word, list); });
  });
}

bool names_a_label(const std::string& heading) {
  return has_only(heading, {kDateWords, kCounterWords, kLabelWords});
}

// A column is numeric if most of its cells are, so that one bad value gives an error and does not
// hide the column.
std::vector<std::size_t> find_numeric_columns(const Sheet& sheet) {
  std::vector<std::size_t> numbers;
  std::vector<std::size_t> texts;
  for (const SheetLine& line : sheet.lines) {
    numbers.resize(std::max(numbers.size(), line.cells.size()));
    texts.resize(numbers.size());
    for (std::size_t i = 0; i < line.cells.size(); ++i) {
      if (!is_missing(line.cells[i])) ++(quantity_in(line.cells[i]) ? numbers : texts)[i];
    }
  }
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] > 0 && numbers[i] >= texts[i]) columns.push_back(i);
  }
  if (numbers.size() * sheet.lines.size() > kLargestGrid)
    throw FileError(sheet.path.string() + " is past the limit of 5,000,000 points; split it");
  return columns;
}

// A bad value in the first line must not pass for a heading, and shift every index.
bool holds_data(const std::vector<std::size_t>& numeric, const SheetLine& line,
                const SheetLine& above) {
  // The other headings may be numbers, such as sizes or versions.
  if (has_only(line.cells[0], {kDateWords, " rev revision commit "})) return false;
  const bool follows_heading = above.cells.size() > std::max<std::size_t>(1, numeric.back());
  std::size_t numbers = 0;
  std::size_t texts = 0;
  for (const std::size_t column : numeric) {
    const std::string& cell = cell_at(line, column);
    if (!is_missing(cell)) ++(quantity_in(cell) ? numbers : texts);
  }
  if (texts == 0)
    return numbers > 0 || follows_heading || (line.cells.size() == 1 && is_missing(line.cells[0]));
  const auto is_heading = [](const std::string& cell) {
    return names_a_label(cell) || has_any(words_of(cell), kTimeWords);
  };
  return numbers >= texts ||
         (follows_heading && above.cells.size() == line.cells.size() &&
          above.number + 1 == line.number && std::ranges::none_of(line.cells, is_heading));
}

// A line that ends in no number may be a note, and says nothing of the table's width.
std::size_t width_if_values(const SheetLine& line) {
  return quantity_in(line.cells.back()) ? line.width : SIZE_MAX;
}

// Titles come first, and the last line before the data holds the headings.
SeriesTable without_headings(Sheet sheet) {
  std::vector<SheetLine>& lines = sheet.lines;
  std::erase_if(lines, [](const SheetLine& line) {
    const std::string text = join(line.cells, "");
    return text.find("---") != std::string::npos &&
           text.find_first_not_of("-:") == std::string::npos;
  });
  SheetLine units;
  const auto above_units =
      std::adjacent_find(lines.begin(), lines.end(), [](auto& above, auto& line) {
        return above.cells.size() >= line.cells.size() && holds_only_units(line);
      });
  if (above_units != lines.end()) {
    units = above_units[1];
    lines.erase(above_units + 1);
  }
  const std::vector<std::size_t> numeric = find_numeric_columns(sheet);
  SheetLine heading;
  auto first = lines.begin();
  for (; !numeric.empty() && first != lines.end() && !holds_data(numeric, *first, heading); ++first)
    heading = *first;
  if (numeric.empty() || first == lines.end())
    throw FileError(sheet.path.string() +
                    " has no column of numbers; give one value a line, or a CSV");
  lines.erase(lines.begin(), first);
  const bool is_title = heading.cells.size() <= numeric.back();
  const bool shows_width =
      heading.cells.size() > 1 && (!is_title || std::ranges::any_of(heading.cells, names_a_label));
  const SheetLine& model =
      shows_width ? heading : *std::ranges::min_element(lines, {}, width_if_values);
  for (const SheetLine& line : lines) refuse_split_number(sheet, model, line);
  if (is_title) heading = {};

  std::size_t width = heading.cells.size();
  for (const SheetLine& line : lines) width = std::max(width, line.cells.size());
  SeriesTable table{std::move(sheet)};
  for (std::size_t i = 0; i < std::max(width, numeric.back() + 1); ++i) {
    const std::string& text = cell_at(heading, i);
    table.columns.push_back({text, unit_named_in(cell_at(units, i) + " " + text)});
    table.columns.back().is_numeric = std::binary_search(numeric.begin(), numeric.end(), i);
  }
  return table;
}

// The dates are the first column that has some, or else the one that its heading calls so.
std::optional<std::size_t> find_date_column(const SeriesTable& table) {
  const std::vector<SheetLine>& lines = table.sheet.lines;
  std::optional<std::size_t> named;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    int dates = 0;
    int others = 0;
    for (std::size_t at = 0; at < lines.size(); at += 1 + lines.size() / 20) {
      const std::string& cell = cell_at(lines[at], i);
      if (!is_missing(cell)) ++(!table.columns[i].is_numeric && is_date(cell) ? dates : others);
    }
    if (dates > others) return i;
    if (!named && others > 0 && has_only(table.columns[i].heading, {kDateWords})) named = i;
  }
  return named;
}

// "sum" and "mean" are operators too. Such a line holds totals only if the word stands where a date
// or a revision should, or if nothing else in the table looks like it.
void drop_totals(SeriesTable& table) {
  const auto is_summary = [](const std::string& cell) {
    return !cell.empty() && !parse_integer(cell.substr(0, 1)) &&
           (names_a_total(cell) || names_a_statistic(cell));
  };
  std::map<std::string, std::size_t> uses;
  for (const SheetLine& line : table.sheet.lines) {
    const auto word = std::ranges::find_if(line.cells, is_summary);
    if (word != line.cells.end()) ++uses[*word];
  }
  if (uses.empty()) return;
  std::erase_if(table.sheet.lines, [&](const SheetLine& line) {
    const auto word = std::ranges::find_if(line.cells, is_summary);
    if (word == line.cells.end()) return false;
    const std::size_t column = word - line.cells.begin();
    const auto texts = std::ranges::count_if(line.cells, [](const std::string& cell) {
      return !is_missing(cell) && !quantity_in(cell);
    });
    const bool is_total = column == table.date_column ||
                          names_a_label(table.columns[column].heading) ||
                          (uses[*word] == 1 && texts == 1);
    if (is_total) table.total_lines.push_back(line.number);
    return is_total;
  });
}

// In a table with dates, a line with one text and no date is a footnote, and no missing value.
void drop_notes(SeriesTable& table) {
  if (!table.date_column) return;
  std::erase_if(table.sheet.lines, [](const SheetLine& line) {
    return line.cells.size() == 1 && !quantity_in(line.cells[0]) && !is_date(line.cells[0]);
  });
}

// In the first column, whole numbers that only rise or only fall are a count or a time stamp.
// Elsewhere they may be values, unless they go in steps of one.
bool counts_lines(const Sheet& sheet, std::size_t column, bool is_first) {
  std::optional<std::int64_t> previous;
  std::size_t rises = 0;
  std::size_t falls = 0;
  for (const SheetLine& line : sheet.lines) {
    const auto number = parse_integer(cell_at(line, column));
    if (!number || *number < 0) return false;
    if (previous && (is_first || std::abs(*number - *previous) == 1)) {
      rises += *number > *previous ? 1 : 0;
      falls += *number < *previous ? 1 : 0;
    }
    previous = number;
  }
  const std::size_t steps = sheet.lines.size() - 1;
  return (is_first && rises == steps) || (steps >= 3 && std::max(rises, falls) == steps);
}

// A clock may be the time of day, unless its heading or a cell such as 1:40.5 says otherwise.
void classify_clocks(SeriesTable& table) {
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    SeriesColumn& column = table.columns[i];
    if (!column.is_numeric) continue;
    column.is_clock = !has_any(words_of(column.heading), " duration elapsed runtime wall ");
    for (const SheetLine& line : table.sheet.lines) {
      const std::string& cell = cell_at(line, i);
      const auto colons = std::ranges::count(cell, ':');
      // The 59.5 beside 1:00.5 is in seconds.
      if (colons > 0) column.unit = "s";
      const bool is_time_of_day =
          colons == 2 || (colons == 1 && cell.find_first_of(".,") == std::string::npos);
      column.is_clock = column.is_clock && (is_time_of_day || is_missing(cell));
    }
  }
}

// Clocks are values only where nothing else is, and so are the numbers that seem to count.
void find_value_columns(SeriesTable& table) {
  std::map<int, std::vector<std::size_t>> by_doubt;
  bool is_first = true;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    SeriesColumn& column = table.columns[i];
    const bool counts =
        column.is_numeric && column.unit.empty() && counts_lines(table.sheet, i, is_first);
    is_first = is_first && column.heading.empty() && cell_at(table.sheet.lines[0], i).empty();
    column.is_counter = counts || has_only(column.heading, {kCounterWords});
    if (column.is_numeric && (table.columns.size() == 1 || !names_a_label(column.heading)))
      by_doubt[counts ? 2 : column.is_clock ? 1 : 0].push_back(i);
  }
  if (by_doubt.empty()) return;
  auto& [doubt, columns] = *by_doubt.begin();
  if (doubt == 2) columns = {columns.back()};
  for (const std::size_t column : columns) table.columns[column].role = ColumnRole::value;
}

std::size_t column_named(const SeriesTable& table, const char* option, const std::string& name) {
  std::vector<std::string> headings;
  for (const SeriesColumn& column : table.columns) {
    if (equal_ignoring_case(column.heading, name)) return headings.size();
    headings.push_back(column.heading);
  }
  const auto number = static_cast<std::size_t>(parse_integer(name).value_or(0));
  if (number >= 1 && number <= headings.size()) return number - 1;
  throw InputError(option + (": " + table.sheet.path.string()) + " has no column " +
                   in_quotes(name) + "; give a heading, or a number from 1. Its headings are " +
                   in_quotes(join(headings, ", ")));
}

}  // namespace

SeriesTable read_series_table(const Path& path, const ReadingOptions& options) {
  SeriesTable table = without_headings(parse_sheet(path, read_text_file(path, kLongestSeriesFile)));
  table.date_column = find_date_column(table);
  drop_notes(table);
  drop_totals(table);
  if (table.sheet.lines.empty())
    throw FileError(path.string() + " has only totals and notes; give the values themselves");
  classify_clocks(table);
  find_value_columns(table);
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    SeriesColumn& column = table.columns[i];
    if (column.role == ColumnRole::value) {
      if (!options.columns.empty()) column.role = ColumnRole::unused;
    } else if (options.by.empty() && has_only(column.heading, {kCaseWords})) {
      column.role = ColumnRole::name;
    } else if (holds_units(column.heading, cell_at(table.sheet.lines[0], i))) {
      column.role = ColumnRole::unused;
      table.unit_columns.push_back(i);
    }
  }
  for (const std::string& name : options.by) {
    if (!equal_ignoring_case(name, "none"))
      table.columns[column_named(table, "--by", name)].role = ColumnRole::name;
  }
  for (const std::string& name : options.columns)
    table.columns[column_named(table, "--column", name)].role = ColumnRole::value;
  if (table.date_column && table.columns[*table.date_column].role != ColumnRole::label)
    table.date_column.reset();
  if (!columns_with(ColumnRole::value, table).empty()) return table;
  const auto numeric = std::ranges::find_if(table.columns, &SeriesColumn::is_numeric);
  throw AmbiguousFile(path.string() + " has no column of values: its only numbers are under " +
                      column_title(table, numeric - table.columns.begin()) +
                      ", which is taken for a label; write the values as numbers, such as 12.5, "
                      "12.5 ms or 1:40.5, or choose their column with --column");
}

std::string column_title(const SeriesTable& table, std::size_t column) {
  const std::string& heading = table.columns[column].heading;
  return heading.empty() ? "column " + std::to_string(column + 1) : in_quotes(heading);
}

std::vector<std::size_t> columns_with(ColumnRole role, const SeriesTable& table) {
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (table.columns[i].role == role) columns.push_back(i);
  }
  return columns;
}

}  // namespace opdiff
