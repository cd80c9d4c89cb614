#include "harness/history/trends.hpp"

#include <algorithm>
#include <map>

#include "harness/history/change_points.hpp"
#include "harness/history/tonight.hpp"
#include "harness/importers/series_file.hpp"
#include "harness/statistics/sign_test.hpp"
#include "harness/store/series_reader.hpp"
#include "harness/system/log.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

// Two changes this close are taken for one.
constexpr std::size_t kNearPoints = 3;
// The levels of a change are those of this many points on either side, where there are so many.
constexpr std::size_t kPointsOfALevel = 30;

// Of the known values that are nearest to the range's start, or to its end.
std::optional<double> level_of(std::span<const double> values, bool from_end,
                               std::size_t most_points) {
  std::vector<double> known;
  for (std::size_t i = 0; i < values.size() && known.size() < most_points; ++i) {
    const double value = values[from_end ? values.size() - 1 - i : i];
    if (!std::isnan(value)) known.push_back(value);
  }
  return known.empty() ? std::nullopt : std::optional(median(known));
}

// A drift is measured to where it ends.
void measure_changes(Trend& trend) {
  std::vector<Change>& changes = trend.changes;
  std::ranges::stable_sort(changes,
                           [](auto& left, auto& right) { return left.index < right.index; });
  const auto segment = [&](std::size_t i) {
    const std::size_t begin = i == 0 ? 0 : changes[i - 1].index;
    const std::size_t end = i == changes.size() ? trend.values.size() : changes[i].index;
    return std::span(trend.values).subspan(begin, end - begin);
  };
  for (std::size_t i = 0; i < changes.size(); ++i) {
    Change& change = changes[i];
    const bool follows_drift = i > 0 && changes[i - 1].kind == ChangeKind::drift;
    const bool is_drift = change.kind == ChangeKind::drift;
    change.before =
        level_of(segment(i), true, follows_drift ? 3 : kPointsOfALevel).value_or(change.before);
    change.after =
        level_of(segment(i + 1), is_drift, is_drift ? 3 : kPointsOfALevel).value_or(change.after);
  }
}

using Range = std::pair<std::size_t, std::size_t>;

// This adds the shifts of at least `least_change` in the trend's values, but none in the ranges.
void add_shifts_outside(Trend& trend, double least_change, const std::vector<Range>& explained) {
  for (const std::size_t index : find_change_points(trend.values)) {
    const auto is_near = [&](const Range& range) {
      return index + kNearPoints >= range.first && index <= range.second + kNearPoints;
    };
    if (std::ranges::none_of(explained, is_near)) trend.changes.push_back({index});
  }
  measure_changes(trend);
  std::erase_if(trend.changes, [&](const Change& change) {
    const auto ratio = ratio_of(change);
    return change.kind == ChangeKind::shift && ratio &&
           std::abs(std::log(*ratio)) < std::log1p(least_change);
  });
}

// `joints` are the nights on which the anchor moved: a small shift there is the joint's own error.
Trend trend_of(const SeriesRow& row, std::span<const SeriesNight> nights, double least_change,
               std::vector<Range> joints) {
  Trend trend{row.key.case_text, row.key};
  RowTracker tracker(nights);
  for (const NightPoint& point : row.points) {
    tracker.add(point);
    if (point.is_broken) trend.broken_points.push_back(point.night);
  }
  trend.values.assign(nights.size(), kUnknown);
  trend.intervals.assign(nights.size(), {kUnknown, kUnknown});
  for (const Reading& reading : tracker.readings()) {
    trend.values[reading.night] = std::exp(reading.value);
    trend.intervals[reading.night] = {std::exp(reading.low), std::exp(reading.high)};
  }
  std::vector<Range> explained = std::move(joints);
  for (const Shift& shift : tracker.shifts()) {
    const bool is_drift = shift.kind == FindingKind::drift;
    trend.changes.push_back({shift.since, is_drift ? ChangeKind::drift : ChangeKind::step,
                             std::exp(shift.before.value),
                             std::exp(shift.before.value + shift.size)});
    // A drift may go on for as long again before it is proven anew.
    explained.emplace_back(shift.since, shift.found + (is_drift ? shift.found - shift.since : 0));
  }
  add_shifts_outside(trend, least_change, explained);
  return trend;
}

void require_rows(std::size_t count) {
  if (count == 0)
    throw InputError(
        "--filter and --pass leave no row; a filter is an operator, or a glob over the whole case");
}

}  // namespace

History history_of(Series series, double least_change) {
  const std::vector<SeriesNight>& nights = series.nights;
  History history{nights.at(0).series, true};
  std::vector<Range> joints;
  for (std::size_t i = 0; i < nights.size(); ++i) {
    history.points.push_back(
        {nights[i].revision, nights[i].date, join(events_of_night(nights, i), "; ")});
    if (i > 0 && nights[i].anchor_identity != nights[i - 1].anchor_identity)
      joints.emplace_back(i, i);
  }
  for (SeriesRow& row : series.rows) {
    history.trends.push_back(trend_of(row, nights, least_change, joints));
    row = {};
  }
  return history;
}

void adopt_sizes(History& history, const std::vector<Finding>& findings) {
  std::map<RowKey, Trend*> trends;
  for (Trend& trend : history.trends) trends[trend.row.value()] = &trend;
  for (const Finding& finding : findings) {
    if (!finding.ratio || !trends.contains(finding.row)) continue;
    for (Change& change : trends[finding.row]->changes) {
      if (change.kind != ChangeKind::shift && history.points[change.index].label == finding.since)
        change.before = change.after / *finding.ratio;
    }
  }
}

Series find_series(Database& database, const std::optional<std::string>& name,
                   const Selection& selection) {
  std::vector<std::string> names;
  for (const SeriesListing& listing : list_series(database)) names.push_back(listing.name);
  if (names.empty())
    throw InputError(
        database.path().string() +
        " holds no series; 'opdiff nightly' starts one, and --file reads a file of values");
  if (!name && names.size() > 1) throw InputError("name one of the series: " + join(names, ", "));
  const std::string wanted = name.value_or(names.front());
  Series series = load_series(database, wanted);
  if (series.nights.empty())
    throw InputError(database.path().string() + " has no series " + in_quotes(wanted) + "; " +
                     suggest(wanted, names));
  std::erase_if(series.rows, [&](const SeriesRow& row) {
    return selection.pass.value_or(row.key.pass) != row.key.pass ||
           !passes_filters(selection, row.key.case_text);
  });
  require_rows(series.rows.size());
  return series;
}

History history_of_file(const Path& file, const ReadingOptions& options, const Selection& selection,
                        double least_change) {
  SeriesFile read = read_series_file(file, options);
  log_info(read.reading);
  for (const std::string& warning : read.warnings) log_warning(warning);
  History history = std::move(read.history);
  std::erase_if(history.trends,
                [&](const Trend& trend) { return !passes_filters(selection, trend.name); });
  require_rows(history.trends.size());
  for (Trend& trend : history.trends) add_shifts_outside(trend, least_change, {});
  return history;
}

}  // namespace opdiff
