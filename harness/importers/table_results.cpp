// Makes rows, or the steps of a training, from the lines of a file's tables.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/importers/decimal_mark.hpp"
#include "harness/importers/readers.hpp"
#include "harness/importers/time_tables.hpp"
#include "harness/statistics/sign_test.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

// A table ends in at most this many lines such as Sum and Mean, which are rounded by at most this.
constexpr std::size_t kMostClosingLines = 4;
constexpr double kRoundingOfTotals = 0.005;
constexpr std::size_t kMostDescribedColumns = 8;

DecimalMark mark_of_tables(const Sheet& sheet, const std::vector<TimeTable>& tables) {
  std::vector<std::vector<ValueCell>> groups;
  for (const TimeTable& table : tables) {
    groups.emplace_back();
    for (const SheetLine* line : table.lines) {
      for (const TimeColumn& column : table.heading.times)
        groups.back().push_back(
            {line->number, bare_figure(cell_at(*line, column.index)), line->number});
    }
  }
  return find_decimal_mark(sheet, groups);
}

void remember_once(std::vector<std::string>& texts, const std::string& text) {
  if (texts.size() < 2 * kMostDescribedColumns && std::ranges::count(texts, text) == 0)
    texts.push_back(text);
}

struct TableReader {
  const Sheet& sheet;
  DecimalMark mark;
  SavedSides sides = {};
  std::string last_name = {};
  std::vector<double> step_numbers = {};
  std::vector<std::size_t> skipped = {};
  std::vector<std::size_t> totals = {};
  std::vector<std::string> columns_read = {};
  std::vector<std::string> names_read = {};
  std::vector<std::string> left_out = {};

  // A time's unit is in its cell, or else in its heading, in a column of units, or in a title.
  std::string unit_of(const TimeTable& table, const SheetLine& line, const TimeColumn& column,
                      const std::string& own_unit) const {
    const auto unit_in = [&](const std::string& text) {
      if (names_a_rate(text))
        throw FileError(place_in(sheet.path, line.number) + refusal_of_rate(text));
      return unit_named_in(text);
    };
    if (!own_unit.empty()) return nanoseconds_in(own_unit) ? own_unit : unit_in(own_unit);
    const std::string& heading = table.heading.cells[column.index];
    if (std::string unit = unit_in(heading); !unit.empty()) return unit;
    std::string stated = cell_at(line, units_of_column(sheet, column.index, table.heading.units));
    if (nanoseconds_in(stated)) return stated;
    if (is_missing(stated)) stated = bracketed_unit(table.heading, column);
    if (std::string unit = unit_in(stated.empty() ? table.title : stated); !unit.empty())
      return unit;
    // PyTorch's times are in microseconds, though its heading does not say so.
    if (table.heading.is_pytorch) return "us";
    throw FileError(fmt::format(
        "{}the times under {} have {}; put (ns), (us), (ms), (s) or (minutes) in that heading, or "
        "choose other columns with --column",
        place_in(sheet.path, line.number), in_quotes(heading),
        stated.empty() ? "no unit"
                       : in_quotes(stated) + " for a unit, which is not clearly one of time"));
  }

  std::optional<double> time_ns(const TimeTable& table, const SheetLine& line,
                                const TimeColumn& column) {
    const auto quantity = quantity_in(bare_figure(cell_at(line, column.index)), mark);
    if (!quantity) return std::nullopt;
    const std::string unit = unit_of(table, line, column, quantity->unit);
    const std::optional<double> unit_ns = nanoseconds_in(unit);
    if (!unit_ns) return std::nullopt;
    remember_once(columns_read,
                  in_quotes(table.heading.cells[column.index]) + " in " + unit +
                      (sides.size() > 1 ? " as " + name_of(kSides.at(column.side)) : ""));
    return quantity->number * *unit_ns;
  }

  // "sum" and "mean" are operators too, so such a line holds totals only if its figures say so.
  bool sums_up(const TimeTable& table, const SheetLine& line, std::span<const SheetLine*> above) {
    return above.size() > 1 && std::ranges::all_of(table.heading.times, [&](auto& column) {
             std::vector<double> times;
             for (const SheetLine* each : above) {
               if (const auto ns = time_ns(table, *each, column)) times.push_back(*ns);
             }
             const std::optional<double> own = time_ns(table, line, column);
             if (!own || times.empty()) return !own;
             const double sum = std::accumulate(times.begin(), times.end(), 0.0);
             const auto is_near = [&](double figure) {
               return std::abs(figure - *own) <= kRoundingOfTotals * figure;
             };
             return is_near(sum) || is_near(sum / static_cast<double>(times.size())) ||
                    is_near(median(times));
           });
  }

  void drop_totals(TimeTable& table) {
    const auto words_in = [&](const SheetLine* line) {
      return cell_at(*line, table.heading.name) + " " + cell_at(*line, table.heading.inputs);
    };
    std::vector<const SheetLine*>& lines = table.lines;
    std::erase_if(lines, [&](const SheetLine* line) {
      if (!names_a_total(words_in(line))) return false;
      totals.push_back(line->number);
      return true;
    });
    std::size_t first = lines.size();
    while (first > 0 && lines.size() - first < kMostClosingLines &&
           names_a_statistic(words_in(lines[first - 1])))
      --first;
    while (first < lines.size()) {
      if (sums_up(table, *lines[first], std::span(lines).first(first))) {
        totals.push_back(lines[first]->number);
        lines.erase(lines.begin() + first);
      } else {
        ++first;
      }
    }
  }

  bool add_step(const TimeTable& table, const SheetLine& line) {
    const std::optional<std::int64_t> number = parse_integer(cell_at(line, table.heading.name));
    std::vector<double> times_ns(sides.size());
    for (const TimeColumn& column : table.heading.times)
      times_ns[column.side] += time_ns(table, line, column).value_or(NAN);
    if (!number || !std::ranges::all_of(times_ns, [](double ns) { return ns > 0 && ns < 1e18; }))
      return false;
    step_numbers.push_back(static_cast<double>(*number));
    for (std::size_t side = 0; side < sides.size(); ++side) {
      sides[side].log.word = table.heading.step_word;
      sides[side].log.steps.push_back({{NAN, NAN}, {NAN, NAN}, {times_ns[side], NAN}});
    }
    return true;
  }

  bool add_rows(const TimeTable& table, const SheetLine& line) {
    const TableHeading& heading = table.heading;
    const std::string& inputs = cell_at(line, heading.inputs);
    const std::string pass_text = lower_case(cell_at(line, heading.pass));
    // A merged cell has its text only in its first line.
    if (!cell_at(line, heading.name).empty() || inputs.empty())
      last_name = cell_at(line, heading.name);
    bool has_time = false;
    for (const TimeColumn& column : heading.times) {
      const std::optional<double> ns = time_ns(table, line, column);
      const bool has_digits =
          cell_at(line, column.index).find_first_of("0123456789") != std::string::npos;
      if ((!ns && !has_digits) || last_name.empty()) continue;
      const Pass pass = pass_text == "true" || pass_text == "1" || pass_text.starts_with('b')
                            ? Pass::backward
                            : column.pass;
      SavedResults& results = sides[column.side];
      if (inputs.starts_with('{')) results.build.backend = "opperf";
      add_timed(results,
                heading.is_pytorch ? pytorch_row(last_name, pass)
                                   : opperf_row(last_name, parse_inputs(inputs), pass, results),
                {ns.value_or(0)});
      has_time = true;
    }
    if (has_time || inputs.empty() || last_name.empty()) return has_time;
    for (SavedResults& results : sides)
      add_skipped(results, opperf_row(last_name, parse_inputs(inputs), Pass::forward, results),
                  "it has no time");
    return true;
  }

  // Beside the times of only one build, any other figures may be those of a second.
  void note_left_out(const TableHeading& heading, const SheetLine& line) {
    for (std::size_t i = heading.name.value_or(0) + 1; i < heading.cells.size(); ++i) {
      if (i != heading.inputs && i != heading.pass && quantity_in(bare_figure(cell_at(line, i))) &&
          std::ranges::count(heading.times, i, &TimeColumn::index) == 0)
        remember_once(left_out, in_quotes(heading.cells[i]));
    }
  }

  // A later table may have the two builds the other way round.
  void match_sides(TimeTable& table) const {
    const std::vector<std::string>& labels = table.heading.labels;
    if (!sides.empty() && sides.size() != labels.size())
      throw FileError(place_in(sheet.path, table.heading_line) +
                      "one table is of two builds and another of one; put them in separate files");
    if (sides.size() != 2 || labels[0] == labels[1]) return;
    const bool starts_with_new = labels[0] == sides[1].build.name;
    if (starts_with_new != (labels[1] == sides[0].build.name))
      throw FileError(place_in(sheet.path, table.heading_line) +
                      "a build has changed sides since the table above, and the other has a new "
                      "name; name the builds alike, or put the tables in separate files");
    if (starts_with_new) swap_sides(table.heading);
  }

  void read(TimeTable& table) {
    match_sides(table);
    const TableHeading& heading = table.heading;
    if (heading.labels.size() == 1 && !table.lines.empty()) note_left_out(heading, *table.lines[0]);
    const bool has_steps = !heading.step_word.empty();
    sides.resize(heading.labels.size(),
                 results_of_format(heading.is_pytorch ? "operator_benchmark" : "a table"));
    for (std::size_t side = 0; side < sides.size(); ++side) {
      if (sides[side].build.name.empty() || !has_steps)
        sides[side].build.name = heading.labels[side];
      if (!has_steps) sides[side].rows.reserve(std::min(sheet.lines.size(), kMostSavedRows));
    }
    const std::size_t name = heading.name.value_or(0);
    remember_once(names_read,
                  (has_steps ? "a step for each " : "a row for each ") +
                      (heading.cells[name].empty() ? fmt::format("name in column {}", name + 1)
                                                   : in_quotes(heading.cells[name])));
    last_name.clear();
    drop_totals(table);
    for (const SheetLine* line : table.lines) {
      if (!(has_steps ? add_step(table, *line) : add_rows(table, *line)))
        skipped.push_back(line->number);
    }
  }
};

}  // namespace

SavedSides read_tables(const Path& path, const std::string& text, const ReadingOptions& options) {
  const Sheet sheet = parse_table_file(path, text);
  std::vector<TimeTable> tables = find_tables(sheet, options.columns);
  std::vector<std::string> unread;
  std::erase_if(tables, [&](const TimeTable& table) {
    const std::string& why = table.heading.why_no_times;
    if (!why.empty()) remember_once(unread, place_in(path, table.heading_line) + why);
    return !why.empty();
  });
  TableReader reader{sheet, options.decimal ? *options.decimal : mark_of_tables(sheet, tables)};
  for (TimeTable& table : tables) reader.read(table);
  SavedSides sides = std::move(reader.sides);
  std::erase_if(sides, [](auto& side) { return side.rows.empty() && side.log.steps.empty(); });
  if (sides.empty() && !unread.empty()) throw FileError(unread.front());
  // Prose may pass for headings, but it seldom names a unit.
  if (sides.empty() && !tables.empty() &&
      !unit_named_in(join(tables[0].heading.cells, " ")).empty())
    throw FileError(place_in(path, tables[0].heading_line) +
                    "no line below these headings has both a name and a time; fill them in");
  if (sides.empty()) return {};

  SavedResults& first = sides.front();
  if (sides.size() == 1) first.build.name.clear();
  for (const std::string& why : unread) first.warnings.push_back("a table was skipped: " + why);
  warn_of_skipped_lines(first, path, reader.skipped);
  std::sort(reader.totals.begin(), reader.totals.end());
  first.reading = fmt::format(
      "{}, with decimal {}s, {}{}{}", short_list(reader.columns_read, kMostDescribedColumns),
      name_of(reader.mark), short_list(reader.names_read),
      reader.left_out.empty() ? "" : "; left out " + short_list(reader.left_out),
      remark_on_totals(reader.totals));
  for (SavedResults& side : sides) {
    finish_steps(path, side.log, reader.step_numbers, options.step_times);
    const std::string& label = side.build.name;
    if (side.build.backend == "opperf" && label.find('.') != std::string::npos &&
        label.find_first_not_of("0123456789.") == std::string::npos)
      side.runnable = "mxnet@" + label;
  }
  return sides;
}

}  // namespace opdiff
