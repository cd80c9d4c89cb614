#include "harness/importers/series_points.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr std::string_view kRevisionWords =
    " rev revision commit sha hash version build run night ";
// Such a column may fall steadily as time goes on.
constexpr std::string_view kFallingWords = " loss error err lr iterations repetitions threads ";
constexpr std::string_view kMonths = " jan feb mar apr may jun jul aug sep oct nov dec ";

void name_lines(const SeriesTable& table, SeriesPoints& points) {
  const std::vector<std::size_t> columns = columns_with(ColumnRole::name, table);
  std::map<std::string, std::size_t> indices;
  points.names.clear();
  for (PlacedLine& placed : points.lines) {
    std::vector<std::string> parts;
    for (const std::size_t index : columns) {
      const SeriesColumn& column = table.columns[index];
      const std::string& cell = cell_at(table.sheet.lines[placed.line], index);
      const bool needs_heading = column.is_numeric && !column.heading.empty();
      if (!cell.empty()) parts.push_back(needs_heading ? column.heading + "=" + cell : cell);
    }
    const auto [found, is_new] = indices.emplace(join(parts, " "), indices.size());
    if (is_new) points.names.push_back(found->first);
    placed.name = found->second;
  }
}

// A line's occasion is its day and its revision. The time of day is left out, since the cases of
// one night are measured one after another.
std::string occasion_of_line(const SeriesTable& table, const SeriesPoints& points, std::size_t line,
                             const std::optional<std::size_t>& revision_column) {
  const SheetLine& cells = table.sheet.lines[line];
  const std::vector<double>& seconds = points.dates.seconds;
  return (seconds.empty() ? cell_at(cells, table.date_column)
                          : format_real(std::floor(seconds[line] / kDaySeconds))) +
         " " + cell_at(cells, revision_column);
}

// The lines of each case on each occasion.
using LineGroups = std::map<std::pair<std::size_t, std::string>, std::vector<const SheetLine*>>;

LineGroups group_lines(const SeriesTable& table, const SeriesPoints& points) {
  LineGroups groups;
  for (const PlacedLine& placed : points.lines) {
    groups[{placed.name, occasion_of_line(table, points, placed.line, points.revision_column)}]
        .push_back(&table.sheet.lines[placed.line]);
  }
  return groups;
}

// A column takes turns if most occasions have the same several cells in it. In a table without
// occasions, a turn ends where a cell comes again, and there must be more turns than cells: else
// the cells are more likely the revisions of one case after another.
bool takes_turns(const LineGroups& groups, std::size_t column, bool has_occasions) {
  std::multiset<std::string_view> previous;
  std::multiset<std::string_view> turn;
  std::size_t turns = 0;
  std::size_t repeats = 0;
  const auto end_turn = [&] {
    if (turn.size() > 1 || !has_occasions) {
      ++turns;
      if (turn == previous && *turn.begin() != *turn.rbegin()) ++repeats;
      previous.swap(turn);
    }
    turn.clear();
  };
  for (const auto& [occasion, lines] : groups) {
    for (const SheetLine* line : lines) {
      if (!has_occasions && turn.contains(cell_at(*line, column))) end_turn();
      turn.insert(cell_at(*line, column));
    }
    end_turn();
  }
  return repeats > 0 && 2 * repeats >= turns && (has_occasions || turns > previous.size());
}

bool may_be_name(const SeriesTable& table, std::size_t index, const ReadingOptions& options) {
  const SeriesColumn& column = table.columns[index];
  if (!options.by.empty() || index == table.date_column || column.is_clock) return false;
  if (column.role != ColumnRole::value) return column.role != ColumnRole::name;
  if (!options.columns.empty() || !column.unit.empty() ||
      has_any(words_of(column.heading), kTimeWords))
    return false;
  const auto is_whole = [&](const SheetLine& line) {
    return parse_integer(cell_at(line, index)).has_value();
  };
  const auto is_other_value = [&](const SeriesColumn& other) {
    return other.role == ColumnRole::value && &other != &column;
  };
  return std::ranges::all_of(table.sheet.lines, is_whole) &&
         std::ranges::any_of(table.columns, is_other_value);
}

// Finds the column of revisions, and the columns of names that no heading gave away.
void find_names(SeriesTable& table, SeriesPoints& points, const ReadingOptions& options) {
  std::optional<LineGroups> groups;
  const auto becomes_name = [&](std::size_t index) {
    const bool has_occasions = table.date_column || points.revision_column;
    // Without occasions, small whole numbers could take turns by chance.
    if ((table.columns[index].is_numeric && !has_occasions) || !may_be_name(table, index, options))
      return false;
    if (!groups) groups = group_lines(table, points);
    if (!takes_turns(*groups, index, has_occasions)) return false;
    table.columns[index].role = ColumnRole::name;
    name_lines(table, points);
    groups.reset();
    return true;
  };
  for (const std::size_t index : columns_with(ColumnRole::label, table)) {
    const SeriesColumn& column = table.columns[index];
    const bool names_revisions = has_any(words_of(column.heading), kRevisionWords);
    if (index == table.date_column || !names_revisions) continue;
    // The column "build" may hold debug and release for each date.
    if (table.date_column && becomes_name(index)) continue;
    points.revision_column = index;
    groups.reset();
    break;
  }
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    if (index != points.revision_column) becomes_name(index);
  }
}

// Names that differ only in letter case are one, unless they meet on an occasion: MXNet has both
// Softmax and softmax.
void merge_spellings(const SeriesTable& table, SeriesPoints& points) {
  std::map<std::string, std::size_t> first_spellings;
  std::vector<std::size_t> same_as;
  for (const std::string& name : points.names)
    same_as.push_back(first_spellings.emplace(lower_case(name), same_as.size()).first->second);
  if (first_spellings.size() == points.names.size()) return;
  const LineGroups groups = group_lines(table, points);
  for (const auto& group : groups) {
    const auto& [name, occasion] = group.first;
    if (same_as[name] == name || !groups.contains({same_as[name], occasion})) continue;
    points.warning = in_quotes(points.names[same_as[name]]) + " and " +
                     in_quotes(points.names[name]) +
                     " differ only in letter case, and are taken for two trends; if they are one, "
                     "spell them alike";
    same_as[name] = name;
  }
  std::vector<std::string> names;
  for (std::size_t name = 0; name < same_as.size(); ++name) {
    if (same_as[name] == name) names.push_back(points.names[name]);
    same_as[name] = same_as[name] == name ? names.size() - 1 : same_as[same_as[name]];
  }
  for (PlacedLine& placed : points.lines) placed.name = same_as[placed.name];
  points.names = std::move(names);
}

struct RankSteps {
  std::size_t rises = 0;
  std::size_t falls = 0;
};

// Counts how the rank moves from each line to the next one of the same case.
RankSteps count_steps(const SeriesPoints& points, const std::vector<double>& ranks) {
  RankSteps steps;
  std::vector<double> last(points.names.size(), NAN);
  for (const PlacedLine& placed : points.lines) {
    steps.rises += ranks[placed.line] > last[placed.name] ? 1 : 0;
    steps.falls += ranks[placed.line] < last[placed.name] ? 1 : 0;
    last[placed.name] = ranks[placed.line];
  }
  return steps;
}

// A counter, such as 108, #108 or r108, gives the order only if it runs one way in every case. A
// single fall may be a return to an older build.
std::vector<double> counter_ranks(const SeriesTable& table, const SeriesPoints& points,
                                  std::size_t column) {
  std::vector<double> ranks;
  for (const SheetLine& line : table.sheet.lines) {
    const std::string& cell = cell_at(line, column);
    const auto number = parse_integer(cell.substr(cell.find_first_of("#r") == 0 ? 1 : 0));
    if (!number) return {};
    ranks.push_back(static_cast<double>(*number));
  }
  const auto [rises, falls] = count_steps(points, ranks);
  return (rises > 0 && falls == 0) || (falls > 1 && rises == 0) ? ranks : std::vector<double>();
}

void sort_lines(const SeriesTable& table, SeriesPoints& points) {
  std::vector<double> ranks = points.dates.seconds;
  if (std::adjacent_find(ranks.begin(), ranks.end(), std::not_equal_to()) == ranks.end())
    ranks.clear();
  if (!ranks.empty()) points.order_column = table.date_column;
  for (const std::size_t column : columns_with(ColumnRole::label, table)) {
    if (!ranks.empty() || !table.columns[column].is_counter) continue;
    ranks = counter_ranks(table, points, column);
    if (!ranks.empty()) points.order_column = column;
  }
  if (ranks.empty()) return;
  // Lines of one date keep the direction of the file as a whole.
  if (const auto [rises, falls] = count_steps(points, ranks); falls > rises)
    std::reverse(points.lines.begin(), points.lines.end());
  std::stable_sort(points.lines.begin(), points.lines.end(),
                   [&](auto& left, auto& right) { return ranks[left.line] < ranks[right.line]; });
}

// The numbers by which a cell would be sorted, as v1.9 is before v1.10, and Feb-25 before Mar-25. A
// commit's hash has none.
std::vector<double> sort_key(const std::string& cell, bool is_numeric) {
  if (const auto quantity = is_numeric ? quantity_in(cell) : std::nullopt)
    return {quantity->number};
  const std::string text = lower_case(cell);
  std::vector<double> key;
  if (text.size() > 5 && text.find_first_not_of("0123456789abcdef") == std::string::npos)
    return key;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_not_of(kDigits, at), text.size());
    const std::size_t month = kMonths.find(" " + text.substr(at, 3) + " ");
    if (const auto number = parse_real(text.substr(at, end - at)))
      key.push_back(text.ends_with(" ago") ? -*number : *number);
    else if (month != std::string_view::npos)
      key.push_back(static_cast<double>(month));
    at = std::max(end, at + 1);
  }
  return key;
}

// Only dates settle the order. Where they do not, a column that runs back shows that it may be the
// wrong one. `lines` are those of one case, the supposed oldest first.
void refuse_reversed_column(const SeriesTable& table, const SeriesPoints& points,
                            const std::vector<std::size_t>& lines, std::size_t index) {
  const SeriesColumn& column = table.columns[index];
  const std::vector<double>& seconds = points.dates.seconds;
  const auto cell = [&](std::size_t at) { return cell_at(table.sheet.lines[lines[at]], index); };
  std::size_t rises = 0;
  std::vector<std::size_t> falls;
  for (std::size_t at = 1; at < lines.size(); ++at) {
    if (!seconds.empty() && seconds[lines[at - 1]] != seconds[lines[at]]) continue;
    const std::vector<double> before = sort_key(cell(at - 1), column.is_numeric);
    const std::vector<double> after = sort_key(cell(at), column.is_numeric);
    if (before == after || before.empty() || after.empty()) continue;
    rises += after > before ? 1 : 0;
    if (after < before) falls.push_back(at);
  }
  // Revisions seldom go back, but values may fall a few times by chance.
  const std::size_t least = index == points.revision_column    ? 2
                            : column.role == ColumnRole::label ? 4
                                                               : 8;
  if (falls.size() < least + 4 * rises) return;
  throw AmbiguousFile(fmt::format(
      "{}{} keeps running back, here from {} to {}, so the file's first line may be its newest or "
      "its oldest; give --order newest-first or --order oldest-first",
      place_in(table.sheet.path, table.sheet.lines[lines[falls[0]]].number),
      column_title(table, index), in_quotes(cell(falls[0] - 1)), in_quotes(cell(falls[0]))));
}

// The longest case is looked at, since the others would only repeat its evidence.
void check_order(const SeriesTable& table, const SeriesPoints& points) {
  std::vector<std::vector<std::size_t>> cases(points.names.size());
  for (const PlacedLine& placed : points.lines) cases[placed.name].push_back(placed.line);
  const auto& longest =
      *std::ranges::max_element(cases, {}, [](auto& each) { return each.size(); });
  const auto measures = [](const SeriesColumn& column) {
    return column.is_numeric &&
           (column.role == ColumnRole::value || column.role == ColumnRole::unused);
  };
  const bool has_one_measure = std::ranges::count_if(table.columns, measures) == 1;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const SeriesColumn& column = table.columns[index];
    const bool is_surely_measured = measures(column) && (has_one_measure || !column.unit.empty());
    if (!is_surely_measured && !has_any(words_of(column.heading), kFallingWords))
      refuse_reversed_column(table, points, longest, index);
  }
}

// Lines of different cases share a point if they are of one occasion. Returns false if no two do,
// or if that would change the order of a case's own lines.
bool align_cases(const SeriesTable& table, SeriesPoints& points,
                 const std::optional<std::size_t>& revision_column) {
  std::map<std::pair<std::size_t, std::string>, std::size_t> visits;
  std::map<std::pair<std::string, std::size_t>, std::size_t> indices;
  std::vector<std::size_t> earliest(points.names.size());
  for (PlacedLine& placed : points.lines) {
    const std::string occasion = occasion_of_line(table, points, placed.line, revision_column);
    const std::size_t visit = visits[{placed.name, occasion}]++;
    placed.point = indices.emplace(std::pair(occasion, visit), indices.size()).first->second;
    if (placed.point < earliest[placed.name]) return false;
    earliest[placed.name] = placed.point + 1;
  }
  return indices.size() < points.lines.size() ||
         (!revision_column && !points.dates.seconds.empty());
}

}  // namespace

SeriesPoints place_lines(SeriesTable& table, const ReadingOptions& options) {
  SeriesPoints points;
  for (std::size_t line = 0; line < table.sheet.lines.size(); ++line)
    points.lines.push_back({line});
  if (table.date_column && !options.order)
    points.dates = read_dates(table, *table.date_column, options.dates);
  name_lines(table, points);
  find_names(table, points, options);
  merge_spellings(table, points);
  if (options.order == LineOrder::newest_first)
    std::reverse(points.lines.begin(), points.lines.end());
  if (!options.order) {
    sort_lines(table, points);
    check_order(table, points);
  }
  if (points.names.size() > 1 &&
      (align_cases(table, points, points.revision_column) || align_cases(table, points, {})))
    return points;
  std::vector<std::size_t> counts(points.names.size());
  for (PlacedLine& placed : points.lines) placed.point = counts[placed.name]++;
  return points;
}

}  // namespace opdiff
