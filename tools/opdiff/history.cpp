#include "reports/history.hpp"

#include <algorithm>

#include "harness/history/trends.hpp"
#include "harness/importers/series_file.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/store/samples.hpp"
#include "harness/store/schema.hpp"
#include "harness/store/series_reader.hpp"
#include "tools/opdiff/interpret.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {
namespace {

bool is_chosen(const Selection& selection, const std::string& name,
               const std::optional<Pass>& pass) {
  const std::vector<std::string>& globs = selection.filters;
  return (!selection.pass || !pass || pass == selection.pass) &&
         (globs.empty() || std::any_of(globs.begin(), globs.end(),
                                       [&](auto& glob) { return case_matches(glob, name); }));
}

void require_rows(std::size_t count) {
  if (count == 0)
    throw InputError(
        "--filter and --pass leave no row; a filter is an operator, or a glob over the whole case");
}

Series named_series(Database& database, const Options& options) {
  std::vector<std::string> names;
  for (const SeriesListing& listing : list_series(database)) names.push_back(listing.name);
  if (names.empty())
    throw InputError(
        database.path().string() +
        " holds no series; 'opdiff nightly' starts one, and --file reads a file of values");
  if (options.operands.empty() && names.size() > 1)
    throw InputError("name one of the series: " + join(names, ", "));
  const std::string name = options.operands.empty() ? names.front() : options.operands.front();
  Series series = load_series(database, name);
  if (!series.nights.empty()) return series;
  throw InputError(database.path().string() + " has no series " + in_quotes(name) + "; " +
                   suggest(name, names));
}

std::string render(const Format& format, const History& history) {
  if (format.name == "json") return render_history_json(history);
  if (format.name == "csv") return render_history_csv(history);
  if (format.name == "html") return render_history_html(history, nullptr);
  return format.name == "markdown" ? render_history_markdown(history)
                                   : render_history_table(history);
}

}  // namespace

int run_history(const Options& options) {
  const std::vector<Destination> destinations = destinations_of(options);
  const Selection selection = selection_of(options);
  std::optional<double> least_change;
  if (options.threshold)
    least_change = parse_option("--threshold", *options.threshold, parse_percentage);
  if (options.file) {
    if (!options.operands.empty()) throw InputError("give a series or --file, not both");
    History history = read_series_file(*options.file, options.columns);
    std::erase_if(history.trends,
                  [&](const Trend& trend) { return !is_chosen(selection, trend.name, {}); });
    require_rows(history.trends.size());
    for (Trend& trend : history.trends) add_shifts(trend, least_change.value_or(0));
    deliver(destinations, options, [&](const Format& format, const ReportStyle& /*style*/) {
      return render(format, history);
    });
    return kExitDone;
  }

  if (!options.columns.empty())
    throw InputError("--column is for --file; choose a series' rows with --filter");
  Database database = open_store(options.database, Access::existing);
  Series series = named_series(database, options);
  std::erase_if(series.rows, [&](const SeriesRow& row) {
    return !is_chosen(selection, row.key.case_text, row.key.pass);
  });
  require_rows(series.rows.size());
  const std::int64_t last_run = series.nights.back().run_id;
  const History history = history_of(std::move(series), least_change.value_or(kLeastShift));
  deliver(destinations, options, [&](const Format& format, const ReportStyle& /*style*/) {
    if (format.name != "html") return render(format, history);
    Comparison last_night = load_comparison(database, last_run);
    load_round_times(database, last_night);
    return render_history_html(history, &last_night);
  });
  return kExitDone;
}

}  // namespace opdiff
