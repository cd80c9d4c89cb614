#include "harness/importers/sheet.hpp"

#include <csv.h>

#include <algorithm>

#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kMostCells = 2'000'000;
constexpr std::size_t kLongestLine = 20'000;
constexpr std::size_t kSampledLines = 200;

// A line of the table before it is split. It spans several of the file's if a quoted cell does.
struct RawLine {
  std::size_t number = 0;
  std::string_view text;
  std::string separators = {};  // those with which its quotes are valid CSV; empty if that is none
};

struct CsvRecord {
  std::vector<std::string> cells = {};
  std::size_t length = 0;  // in the text, without the line end
  bool has_stray_quote = false;
  bool has_open_quote = false;
};

void require_cell_limit(const Path& path, std::size_t count) {
  if (count > kMostCells)
    throw FileError(path.string() + " is past the limit of 2,000,000 cells; split it");
}

// The text's first record, as libcsv splits it. It keeps no more cells than show the limit passed.
CsvRecord first_record(std::string_view text, char separator, int options, char quote = '"') {
  csv_parser parser{};
  csv_init(&parser, options | CSV_REPALL_NL);
  csv_set_delim(&parser, separator);
  csv_set_quote(&parser, quote);
  csv_set_blk_size(&parser, std::min<std::size_t>(text.size() + 1, 1 << 16));
  if (separator == '\t') csv_set_space_func(&parser, [](unsigned char c) { return +(c == ' '); });
  const auto add_cell = [](void* cell, std::size_t size, void* data) {
    auto& cells = static_cast<CsvRecord*>(data)->cells;
    if (cells.size() <= kMostCells) cells.emplace_back(static_cast<char*>(cell), size);
  };
  const auto end_record = [](int, void* data) {
    static_cast<CsvRecord*>(data)->has_open_quote = false;
  };
  CsvRecord record{.has_open_quote = true};
  for (std::size_t start = 0;
       record.has_open_quote && !record.has_stray_quote && start <= text.size();
       start = record.length + 1) {
    record.length = std::min(text.find('\n', start), text.size());
    csv_parse(&parser, text.data() + start, record.length - start, add_cell, end_record, &record);
    record.has_stray_quote = csv_error(&parser) != CSV_SUCCESS;
    csv_parse(&parser, "\n", 1, add_cell, end_record, &record);
  }
  csv_free(&parser);
  return record;
}

SheetLine split_line(const RawLine& line, char separator) {
  CsvRecord record = first_record(line.text, separator, 0);
  // In `"fused" conv,1,2` the quotes are part of the text, and enclose no cell.
  if (record.has_open_quote) record = first_record(line.text, separator, 0, '\0');
  std::vector<std::string> cells = std::move(record.cells);
  if (cells.size() > kMostCells) return {line.number, std::move(cells)};
  for (std::string& cell : cells) cell = std::string(trim(replace_all(cell, "\u00A0", " ")));
  if (separator == ' ') std::erase(cells, "");
  const std::size_t width = cells.size();
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return {line.number, std::move(cells), width};
}

// A spreadsheet's errors, such as #N/A and #DIV/0!, are values.
bool may_be_comment(std::string_view text) {
  text = trim(text);
  return text.starts_with('#') &&
         !is_among(std::string(text.substr(0, text.find_first_of(",;\t| "))),
                   " #N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! ");
}

std::vector<RawLine> lines_of(const Path& path, std::string_view text) {
  std::vector<RawLine> lines;
  for (std::size_t number = 1; !text.empty();) {
    RawLine line{number, text.substr(0, text.find('\n'))};
    const bool is_content = line.text.find_first_not_of(" \t\r,;|") != std::string_view::npos &&
                            !line.text.starts_with("sep=") && !trim(line.text).starts_with("```");
    for (const char separator : {'\t', ';', '|', ','}) {
      if (!is_content || line.text.find('"') == std::string_view::npos || may_be_comment(line.text))
        break;
      const CsvRecord record = first_record(text, separator, CSV_STRICT);
      if (record.has_stray_quote) continue;
      if (record.has_open_quote)
        throw FileError(place_in(path, number) + "a quote is never closed; close or remove it");
      line.text = text.substr(0, record.length);
      line.separators += separator;
    }
    if (is_content) lines.push_back(line);
    require_cell_limit(path, lines.size());
    number += 1 + std::ranges::count(line.text, '\n');
    text.remove_prefix(std::min(line.text.size() + 1, text.size()));
  }
  return lines;
}

// "12,5" is one number, unless a heading has two names or what stands before the commas counts up.
bool commas_are_decimal(const std::vector<RawLine>& lines) {
  std::optional<std::int64_t> previous;
  bool counts_up = true;
  std::size_t width_of_heading = 0;
  for (const RawLine& line : lines) {
    const std::vector<std::string> cells = split_line(line, ',').cells;
    if (cells.empty()) continue;
    const auto whole = parse_integer(cells[0]);
    if (!whole && !previous) width_of_heading = cells.size();
    if (!whole && previous && cells.size() > 1) return false;
    if (!whole) continue;
    const bool is_number =
        cells.size() == 1 || (cells.size() == 2 && line.text.find(", ") == std::string_view::npos &&
                              cells[1].find_first_not_of("0123456789eE+-") == std::string::npos);
    if (!is_number) return false;
    counts_up = counts_up && cells.size() == 2 && (!previous || *whole - 1 == *previous);
    previous = whole;
  }
  return previous && width_of_heading < 2 && !counts_up;
}

// The separator is the one that splits most of the last lines. The first lines may be titles.
char separator_of(std::vector<RawLine> lines) {
  // Until the columns are known, only a start such as "#108" or "#," tells data from a comment.
  std::erase_if(lines, [](const RawLine& line) {
    return may_be_comment(line.text) && trim(line.text).find_first_of("0123456789,;|") != 1;
  });
  const std::vector<RawLine> sample(
      lines.end() - std::min<std::ptrdiff_t>(std::ssize(lines), kSampledLines), lines.end());
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    const auto is_split = [&](const RawLine& line) {
      // The semicolon of `dot,1,"slow; see ticket"` lies inside a cell.
      if (separator != ' ' && !line.separators.empty() &&
          line.separators.find(separator) == std::string::npos)
        return false;
      const std::vector<std::string> cells = split_line(line, separator).cells;
      // "12.5 ms" is one value.
      if (separator == ' ')
        return cells.size() > 2 || (cells.size() == 2 && !nanoseconds_in(cells[1]));
      return cells.size() > 1 || (cells.size() == 1 && line.text.ends_with(separator));
    };
    // In a short table the titles may be most of the lines, but they seldom hold a tab or a
    // semicolon.
    const auto count = std::ranges::count_if(sample, is_split);
    const bool is_telling =
        (separator == '\t' || separator == ';') && count >= 2 && is_split(sample.back());
    if (2 * count <= std::ssize(sample) && !is_telling) continue;
    return separator == ',' && commas_are_decimal(lines) ? kNoSeparator : separator;
  }
  return kNoSeparator;
}

bool has_value_after_first(const SheetLine& line) {
  return line.cells.size() > 1 &&
         std::any_of(line.cells.begin() + 1, line.cells.end(),
                     [](const std::string& cell) { return quantity_in(cell).has_value(); });
}

// A line that starts with # is part of the table if it has the columns of the lines around it, as
// `#108,99.5` and the heading `#,Name,Time` do. A line without neighbours gets empty ones.
bool is_part_of_table(const SheetLine& line, const SheetLine& above, const SheetLine& below,
                      char separator) {
  const bool is_numbered = parse_integer(line.cells[0].substr(1)).has_value();
  if (line.width < 2 || (line.cells.size() < 2 && !is_numbered)) return false;
  if (line.cells[0] == "#") return separator != ' ' && line.width == below.width;
  // A date with a # before it was commented out.
  if (is_date(line.cells[0].substr(1))) return false;
  if (above.cells.size() < 2) return line.width == below.width && has_value_after_first(below);
  return line.width == above.width && (is_numbered || has_value_after_first(line));
}

void drop_comments(Sheet& sheet, const std::vector<bool>& has_hash) {
  const SheetLine none;
  std::vector<SheetLine>& lines = sheet.lines;
  std::size_t kept = 0;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (has_hash[at] &&
        !is_part_of_table(lines[at], kept > 0 ? lines[kept - 1] : none,
                          at + 1 < lines.size() ? lines[at + 1] : none, sheet.separator))
      continue;
    std::swap(lines[kept++], lines[at]);
  }
  lines.resize(kept);
}

}  // namespace

void for_each_line(const std::string& text,
                   const std::function<void(std::size_t, const std::string&)>& visit) {
  std::size_t number = 0;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    visit(++number, std::string(trim(std::string_view(text).substr(
                        start, std::min(end - start, kLongestLine)))));
  }
}

const std::string& cell_at(const SheetLine& line, const std::optional<std::size_t>& column) {
  static const std::string empty;
  return column && *column < line.cells.size() ? line.cells[*column] : empty;
}

Sheet parse_sheet(const Path& path, const std::string& text) {
  const std::vector<RawLine> lines = lines_of(path, text);
  Sheet sheet{path, separator_of(lines)};
  std::vector<bool> has_hash;
  std::size_t cell_count = 0;
  for (const RawLine& raw : lines) {
    SheetLine line = split_line(raw, sheet.separator);
    cell_count += line.cells.size();
    require_cell_limit(path, cell_count);
    if (line.cells.empty()) continue;
    has_hash.push_back(may_be_comment(raw.text));
    sheet.lines.push_back(std::move(line));
  }
  drop_comments(sheet, has_hash);
  return sheet;
}

bool holds_only_units(const SheetLine& line) {
  const auto is_unit = [](const std::string& cell) {
    return words_of(cell).size() == 1 && !unit_named_in(cell).empty();
  };
  const std::string& first = cell_at(line, 0);
  return (is_missing(first) || is_unit(first) || has_any(words_of(first), " unit units ")) &&
         std::ranges::any_of(line.cells, is_unit) &&
         std::ranges::none_of(line.cells, [](auto& cell) { return quantity_in(cell).has_value(); });
}

void refuse_split_number(const Sheet& sheet, const SheetLine& model, const SheetLine& line) {
  if ((sheet.separator != ',' && sheet.separator != ' ') || line.cells.size() <= model.width)
    return;
  // A comma may be a decimal one too, but a space stands only before three digits.
  const auto are_halves = [&](const std::string& left, const std::string& right) {
    const std::size_t digits = std::min(right.find_first_not_of(kDigits), right.size());
    return parse_integer(left) && quantity_in(right) &&
           (sheet.separator == ',' ? digits > 0 : digits == 3 && left.size() <= 3);
  };
  const auto left = std::adjacent_find(line.cells.begin(), line.cells.end(), are_halves);
  if (left == line.cells.end()) return;
  throw FileError(
      place_in(sheet.path, line.number) + "the line has more cells than line " +
      std::to_string(model.number) + ", so " + in_quotes(left[0] + sheet.separator + left[1]) +
      " may be one number or two; put such a number in quotes, or give each column a heading");
}

std::optional<std::size_t> units_of_column(const Sheet& sheet, std::size_t column,
                                           const std::vector<std::size_t>& unit_columns) {
  if (unit_columns.empty()) return std::nullopt;
  if (unit_columns.size() == 1) return unit_columns[0];
  if (std::ranges::count(unit_columns, column + 1) > 0) return column + 1;
  throw AmbiguousFile(sheet.path.string() +
                      " has several columns of units, and none of them follows column " +
                      std::to_string(column + 1) +
                      "; put each unit right after its value, or choose the values with --column");
}

std::string remark_on_totals(const std::vector<std::size_t>& line_numbers) {
  if (line_numbers.empty()) return "";
  return (line_numbers.size() == 1 ? "; skipped the totals on line "
                                   : "; skipped the totals on lines ") +
         list_of_lines(line_numbers);
}

}  // namespace opdiff
