#include "harness/importers/table_heading.hpp"

#include <algorithm>

#include "harness/importers/cells.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

using Words = std::vector<std::string>;
using ColumnIndices = std::vector<std::size_t>;

constexpr std::string_view kNames =
    " operator operators op name case benchmark test layer function workload model ";
constexpr std::string_view kInputs =
    " inputs input shape shapes size params parameters arguments args config ";
constexpr std::string_view kSteps = " epoch epochs step steps iteration iter ";
constexpr std::string_view kFillers =
    " avg average mean median execution in of per call forward fwd backward bwd minutes ";
constexpr std::string_view kBases = " old before base baseline original ";
constexpr std::string_view kSuccessors = " new after optimized optimised ";
constexpr std::string_view kOthers =
    " speed speedup improvement change ratio diff difference delta percent mem memory p50 p90 p95 "
    "p99 std stddev min max "
    "first loss error errors status verdict kernel bytes mb rounds iterations notes note "
    "comment comments interval ";

// Returns the heading without its unit, and without the words of the lists.
std::string heading_without(const std::string& cell,
                            std::initializer_list<std::string_view> lists) {
  Words words = words_of(cell);
  std::erase_if(words, [&](const std::string& word) {
    return !unit_named_in(word).empty() ||
           std::ranges::any_of(lists, [&](auto list) { return is_among(word, list); });
  });
  return join(words, " ");
}

std::string build_named_in(const std::string& cell) {
  return heading_without(cell, {kTimeWords, kFillers});
}

// The columns that may hold times, by how sure that is.
struct TimeCandidates {
  ColumnIndices named = {};  // by a word such as "time", or by a unit
  ColumnIndices unknown = {};
  ColumnIndices rates = {};
  ColumnIndices with_min = {};  // "(min)" is a minimum, or minutes
};

TimeCandidates assign_roles(TableHeading& heading, const Words& below) {
  TimeCandidates candidates;
  for (std::size_t index = 0; index < heading.cells.size(); ++index) {
    const std::string& cell = heading.cells[index];
    const Words words = words_of(cell);
    const std::string whole = join(words, " ");
    const std::string first_cell = index < below.size() ? below[index] : "";
    // A first column called "Unit" may hold the names.
    if (!has_any(words, kNames) && holds_units(index > 0 ? cell : "", first_cell)) {
      heading.units.push_back(index);
      continue;
    }
    if (words.empty() || is_missing(cell)) continue;
    if (lower_case(cell).ends_with("(min)")) candidates.with_min.push_back(index);
    if (names_a_rate(cell)) {
      if (!quantity_in(cell)) candidates.rates.push_back(index);
      continue;
    }
    if (has_any(words, kOthers) || whole.find('%') != std::string::npos) continue;
    const bool is_brief =
        words.size() <= 2 && whole.find_first_of("0123456789") == std::string::npos;
    if (whole == "run backward" || whole == "pass" || whole == "direction") {
      heading.pass = index;
    } else if (whole == "case name" || (!heading.name && is_brief && has_any(words, kNames) &&
                                        !has_any(words, kTimeWords))) {
      heading.name = index;
    } else if (is_brief && has_any(words, kInputs)) {
      heading.inputs = heading.inputs.value_or(index);
    } else if (!heading.name && is_among(whole, kSteps)) {
      heading.name = index;
      heading.step_word = whole.starts_with("epoch") ? "epoch" : "step";
    } else if (has_any(words, kTimeWords) || !unit_named_in(whole).empty() ||
               has_unit_of_time(first_cell)) {
      candidates.named.push_back(index);
    } else {
      candidates.unknown.push_back(index);
    }
    heading.is_pytorch = heading.is_pytorch || whole == "benchmarking framework";
  }
  return candidates;
}

// With no word for the names, they stand before the times, unless the line is one of "12 ms".
void find_name_column(TableHeading& heading, const TimeCandidates& candidates, const Words& below) {
  if (heading.name || candidates.named.empty()) return;
  const std::size_t first_time = candidates.named[0];
  const Words words = words_of(heading.cells[first_time]);
  if (first_time == 0 || (words.size() <= 2 && parse_real(words[0]) &&
                          heading.cells[first_time].find('(') == std::string::npos))
    return;
  std::size_t name = 0;
  while (name + 1 < first_time && heading.cells[name].empty() &&
         (name >= below.size() || below[name].empty()))
    ++name;
  const ColumnIndices& unknown = candidates.unknown;
  heading.name = !unknown.empty() && unknown[0] < first_time ? unknown[0] : name;
  if (heading.inputs == heading.name) heading.inputs.reset();
}

// Beside the times of one named build, a column such as "new" holds those of the other, even if it
// shows no unit of time. Reading it will name what it lacks.
void add_other_build(const TableHeading& heading, ColumnIndices& named) {
  if (named.size() != 1) return;
  const Words label = words_of(build_named_in(heading.cells[named[0]]));
  if (label.empty()) return;
  for (std::size_t index = heading.name.value_or(0) + 1; index < heading.cells.size(); ++index) {
    const Words words = words_of(heading.cells[index]);
    if (words.empty() || index == heading.inputs || has_any(label, " " + words[0] + " ")) continue;
    if (is_among(words[0], kBases) || is_among(words[0], kSuccessors)) {
      named.insert(index < named[0] ? named.begin() : named.end(), index);
      return;
    }
  }
}

// A name is a heading, with or without its unit, or a build's name, or a number.
ColumnIndices columns_called(const std::string& name, const TableHeading& heading,
                             const ColumnIndices& times) {
  ColumnIndices exact;
  ColumnIndices loose;
  const std::string wanted = join(words_of(name), " ");
  for (std::size_t index = 0; index < heading.cells.size(); ++index) {
    const std::string& cell = heading.cells[index];
    if (equal_ignoring_case(cell, name) || name == std::to_string(index + 1))
      exact.push_back(index);
    if (heading_without(cell, {}) == wanted ||
        (build_named_in(cell) == wanted && std::ranges::count(times, index) > 0))
      loose.push_back(index);
  }
  return exact.empty() ? loose : exact;
}

// A column belongs to the side of its label. Without labels, a pass's first column is base's.
void add_time_column(TableHeading& heading, std::size_t index) {
  const std::string& cell = heading.cells[index];
  TimeColumn column{index,
                    has_any(words_of(cell), " backward bwd ") ? Pass::backward : Pass::forward};
  const auto is_taken = [&] {
    return std::ranges::any_of(heading.times, [&](auto& other) {
      return other.pass == column.pass && other.side == column.side;
    });
  };
  const std::string label = build_named_in(cell);
  while (column.side < heading.labels.size() &&
         (heading.labels[column.side] != label || is_taken()))
    ++column.side;
  if (column.side == heading.labels.size()) heading.labels.push_back(label);
  heading.times.push_back(column);
}

// The first build is base, unless only the second is called so.
void put_base_first(TableHeading& heading) {
  const auto names_base = [](const std::string& label) { return has_any(words_of(label), kBases); };
  if (heading.labels.size() == 2 && !names_base(heading.labels[0]) && names_base(heading.labels[1]))
    swap_sides(heading);
}

// "Mean" and "Median" name no build, and neither do Google Benchmark's real_time and cpu_time.
void refuse_two_statistics(const TableHeading& heading) {
  const bool are_clocks = heading.labels == Words{"real", "cpu"};
  for (const TimeColumn& base : heading.times) {
    for (const TimeColumn& other : heading.times) {
      const std::string& one = heading.cells[base.index];
      const std::string& another = heading.cells[other.index];
      if (base.pass == other.pass &&
          (are_clocks || heading.labels[base.side] == heading.labels[other.side]) &&
          heading_without(one, {}) != heading_without(another, {})) {
        throw AmbiguousFile(in_quotes(one) + " and " + in_quotes(another) +
                            " may be two builds, or two figures of one build; choose one with "
                            "--column, or give it twice, for base and for new");
      }
    }
  }
}

}  // namespace

std::optional<TableHeading> read_heading(const Words& cells, const Words& below,
                                         const Words& chosen) {
  TableHeading heading{cells};
  TimeCandidates candidates = assign_roles(heading, below);
  if (candidates.named.empty() && !candidates.rates.empty() && (chosen.empty() || !heading.name)) {
    heading.why_no_times = refusal_of_rate(cells[candidates.rates[0]]);
    for (const std::size_t index : candidates.rates) heading.times.push_back({index});
    return heading;
  }
  find_name_column(heading, candidates, below);
  if (!heading.name) return std::nullopt;
  std::erase_if(candidates.unknown, [&](std::size_t index) { return index <= heading.name; });
  add_other_build(heading, candidates.named);
  if (candidates.unknown.empty()) candidates.unknown = candidates.with_min;
  const ColumnIndices& times = candidates.named.empty() ? candidates.unknown : candidates.named;
  for (const std::size_t index : chosen.empty() ? times : ColumnIndices())
    add_time_column(heading, index);
  for (const std::string& name : chosen) {
    const ColumnIndices columns = columns_called(name, heading, times);
    for (const std::size_t index : columns) add_time_column(heading, index);
    if (columns.empty())
      heading.why_no_times = "--column: the table has no column " + in_quotes(name) +
                             "; give a heading, or a number from 1. Its headings are " +
                             in_quotes(join(cells, ", "));
  }
  if (heading.times.empty() && times.empty()) return std::nullopt;
  if (heading.times.empty()) heading.times.push_back({times[0]});
  if (heading.labels.size() > 2)
    throw AmbiguousFile("the headings have times for " + in_quotes(join(heading.labels, ", ")) +
                        "; keep the columns of one build or two, or choose them with --column");
  if (chosen.empty()) {
    refuse_two_statistics(heading);
    put_base_first(heading);
  }
  return heading;
}

void swap_sides(TableHeading& heading) {
  std::swap(heading.labels[0], heading.labels[1]);
  for (TimeColumn& column : heading.times) column.side = 1 - column.side;
}

std::string bracketed_unit(const TableHeading& heading, const TimeColumn& column) {
  const Words pieces = split(replace_all(heading.cells[column.index], "[", "("), '(');
  if (pieces.empty() || (heading.labels.size() == 2 && build_named_in(pieces[0]).empty()))
    return "";
  for (std::size_t at = 1; at < pieces.size(); ++at) {
    std::string inside = pieces[at].substr(0, pieces[at].find_first_of(")]"));
    if (inside.find_first_of(kDigits) == std::string::npos && !build_named_in(inside).empty())
      return inside;
  }
  return "";
}

std::string bare_figure(std::string cell) {
  std::erase_if(cell, [](char letter) { return letter == '*' || letter == '`'; });
  const std::size_t open = cell.find('(');
  const std::size_t close = cell.find(')', open);
  if (open > 0 && close != std::string::npos && cell.find_first_of(kDigits, open) < close)
    cell = std::string(trim(cell.erase(open, close + 1 - open)));
  const std::size_t spread = std::min(cell.find("\u00B1"), cell.find("+/-"));
  if (spread == std::string::npos) return cell;
  const std::string value(trim(cell.substr(0, spread)));
  const bool has_unit = value.find_last_of("0123456789") + 1 < value.size();
  return has_unit ? value
                  : value + cell.substr(std::max(spread, cell.find_last_of("0123456789") + 1));
}

bool has_unit_of_time(const std::string& cell) {
  const std::optional<Quantity> quantity = quantity_in(bare_figure(cell));
  return quantity && nanoseconds_in(quantity->unit);
}

std::string refusal_of_rate(const std::string& text) {
  return in_quotes(text) + " is a rate; give the times, with a unit such as (ms)";
}

}  // namespace opdiff
