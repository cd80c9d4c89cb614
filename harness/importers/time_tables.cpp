#include "harness/importers/time_tables.hpp"

#include <algorithm>
#include <span>

#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kMostHeadings = 200;
constexpr std::size_t kLinesThatShowUnits = 20;

// A row may be called "test", so a line with times under the last heading is no new heading.
bool has_times_under(const TableHeading& heading, const SheetLine& line) {
  return std::ranges::any_of(heading.times, [&](const TimeColumn& column) {
    return quantity_in(bare_figure(cell_at(line, column.index))).has_value();
  });
}

// A row may be called "bandwidth" too, so within a table only a rate above its figures ends it.
bool has_rate_under(const TableHeading& heading, const SheetLine& line) {
  return std::ranges::any_of(heading.times, [&](const TimeColumn& column) {
    return names_a_rate(cell_at(line, column.index));
  });
}

std::vector<std::string> with_units(std::vector<std::string> headings, const SheetLine& units) {
  for (std::size_t i = 0; i < headings.size(); ++i) {
    const std::string unit = unit_named_in(cell_at(units, i));
    if (!unit.empty() && unit_named_in(headings[i]).empty()) headings[i] += " (" + unit + ")";
  }
  return headings;
}

// Returns the cells of the line below. If that has a unit, it is a table's first line, and a cell
// of a benchmark that failed is replaced by the first number further down.
std::vector<std::string> first_cells_below(const Sheet& sheet, const SheetLine& heading) {
  const auto rest = std::span(sheet.lines).subspan(&heading - sheet.lines.data() + 1);
  if (rest.empty()) return {};
  std::vector<std::string> cells = rest[0].cells;
  if (std::ranges::none_of(cells, has_unit_of_time)) return cells;
  cells.resize(heading.cells.size());
  for (const SheetLine& line : rest.first(std::min(rest.size(), kLinesThatShowUnits))) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (!quantity_in(bare_figure(cells[i])) && has_unit_of_time(cell_at(line, i)))
        cells[i] = line.cells[i];
    }
  }
  return cells;
}

// The line below may be one of units, or show units in its cells. The latter counts only where a
// table may start, since a row whose benchmark failed has no times either.
std::optional<TableHeading> heading_at(const Sheet& sheet, const SheetLine& line, bool may_start,
                                       const std::vector<std::string>& chosen) {
  if (line.cells.size() < 2 || line.cells.size() > kMostHeadings) return std::nullopt;
  const SheetLine none;
  const SheetLine& below = &line == &sheet.lines.back() ? none : (&line)[1];
  try {
    if (holds_only_units(below)) return read_heading(with_units(line.cells, below), {}, chosen);
    return read_heading(line.cells, may_start ? first_cells_below(sheet, line) : none.cells,
                        chosen);
  } catch (const AmbiguousFile& error) {
    throw AmbiguousFile(place_in(sheet.path, line.number) + error.what());
  }
}

// Prose is a title only where it states a unit, as in "Times in ms" or "Times (ms)", or a rate.
bool is_title(const std::string& prose) {
  const std::vector<std::string> words = words_of(replace_all(prose, "(", " in "));
  const auto states_unit = [](const std::string& word, const std::string& next) {
    return is_among(word, " in unit units ") && !unit_named_in(next).empty();
  };
  return std::ranges::adjacent_find(words, states_unit) != words.end() || names_a_rate(prose);
}

}  // namespace

// Prose would hide the separator. Its lines are left empty, so that line numbers stay right, and a
// title becomes a line of one cell.
Sheet parse_table_file(const Path& path, const std::string& text) {
  if (text.find("\n|") == std::string::npos) return parse_sheet(path, text);
  std::string kept;
  for_each_line(text, [&](std::size_t /*number*/, std::string line) {
    if (!line.starts_with('|') && is_title(line)) {
      std::erase_if(line, [](char letter) {
        return std::string_view("#|\";\t").find(letter) != std::string_view::npos;
      });
      kept += line + "|";
    } else if (line.starts_with('|') && line.find_first_not_of("|:- ") != std::string::npos) {
      kept += line;
    }
    kept += '\n';
  });
  return parse_sheet(path, kept);
}

std::vector<TimeTable> find_tables(const Sheet& sheet, const std::vector<std::string>& chosen) {
  std::vector<TimeTable> tables;
  std::string title;
  const SheetLine* heading_line = nullptr;
  for (const SheetLine& line : sheet.lines) {
    TimeTable* table = tables.empty() ? nullptr : &tables.back();
    if (table != nullptr && &line == heading_line + 1 && holds_only_units(line)) continue;
    if (table == nullptr || !has_times_under(table->heading, line)) {
      const bool may_start = table == nullptr ||
                             (table->lines.empty() ? &line > heading_line + 2
                                                   : table->lines.back()->number + 1 < line.number);
      auto heading = heading_at(sheet, line, may_start, chosen);
      if (heading && (may_start || heading->name || has_rate_under(table->heading, line))) {
        tables.push_back({std::move(*heading), line.number, title});
        heading_line = &line;
        continue;
      }
      if (table == nullptr || std::ranges::count(line.cells, "") + 1 == std::ssize(line.cells)) {
        const std::string text = join(line.cells, " ");
        if (unit_named_in(text).empty() && !names_a_rate(text)) continue;
        title = text;
        // The lines below a title are in its unit, even under the same headings.
        if (table != nullptr) tables.push_back({table->heading, table->heading_line, title});
        continue;
      }
    }
    refuse_split_number(sheet, *heading_line, line);
    table->lines.push_back(&line);
  }
  return tables;
}

}  // namespace opdiff
