#include "reports/formats.hpp"

#include <fmt/core.h>

#include "harness/model/units.hpp"
#include "operators/core/enum_names.hpp"
#include "reports/grid.hpp"
#include "reports/json_values.hpp"

namespace opdiff {
namespace {

std::string share_text(int count, int total) {
  return total == 0 ? "-" : fmt::format("{:.0f}%", 100.0 * count / total);
}

int unsure_rows(const SelftestTrial& trial) {
  return trial.rows - trial.slower - trial.faster - trial.same;
}

std::vector<Cell> trial_cells(const SelftestTrial& trial) {
  return {
      trial.kind == TrialKind::unchanged ? "none" : fmt::format("{:.3g}%", 100 * trial.slowdown),
      format_percentage(trial.threshold),
      std::to_string(trial.reports),
      share_text(trial.slower, trial.rows),
      share_text(trial.faster, trial.rows),
      share_text(trial.same, trial.rows),
      share_text(unsure_rows(trial), trial.rows),
      trial.rows == 0 ? "-" : fmt::format("{:.2f} s", trial.spent_ns / trial.rows / kSecondNs),
      fmt::format("{} of {}", trial.true_intervals, trial.intervals)};
}

std::string findings(const std::vector<SelftestTrial>& trials) {
  std::string text;
  int intervals = 0;
  int true_intervals = 0;
  for (const SelftestTrial& trial : trials) {
    intervals += trial.intervals;
    true_intervals += trial.true_intervals;
    if (trial.kind == TrialKind::unchanged) {
      text += fmt::format("false alarms: in {} of {} without a change (at most 1% is promised)\n",
                          trial.flagged_reports, counted(trial.reports, "report"));
    } else if (trial.kind == TrialKind::under_threshold) {
      text += fmt::format("just under the threshold: {:.3g}% was flagged in {} of {}\n",
                          100 * trial.slowdown, trial.slower, counted(trial.rows, "row"));
    }
  }
  return text + fmt::format("intervals: {} of {} held the truth (at least 98% is promised)\n",
                            true_intervals, intervals);
}

}  // namespace

std::string render_selftest_table(const SelftestResult& result) {
  Grid grid = {{"slowdown", "threshold", "reports", "slower", "faster", "same", "unsure",
                "time a row", "true intervals"}};
  for (const SelftestTrial& trial : result.trials) grid.push_back(trial_cells(trial));
  std::string text =
      printable(result.build.name) + " against itself\n" +
      paragraph("",
                fmt::format("{}, {}, {}, at most {} a report", result.machine.cpu,
                            counted(result.build.threads, "thread"), counted(result.rows, "row"),
                            format_duration(result.report_budget_ns))) +
      "\n" + render_grid(grid, "rrrrrrrrr") + "\n" + findings(result.trials);
  if (result.interrupted) text += "warning: interrupted; these are the reports that had ended\n";
  if (!result.advice.empty()) text += "\n";
  for (const std::string& advice : result.advice) text += paragraph("", advice);
  return text;
}

std::string render_selftest_json(const SelftestResult& result) {
  Json json = {{"format", kJsonFormat},
               {"base",
                {{"name", result.build.name},
                 {"version", or_null(result.build.version)},
                 {"library", or_null(result.build.library)}}},
               {"state", name_of(result.interrupted ? RunState::interrupted : RunState::finished)},
               {"report_budget_ns", result.report_budget_ns},
               {"supported_threshold", or_null(result.supported_threshold)},
               {"supported_budget_ns", or_null(result.supported_budget_ns)},
               {"advice", result.advice},
               {"trials", Json::array()}};
  for (const SelftestTrial& trial : result.trials) {
    json["trials"].push_back({{"kind", name_of(trial.kind)},
                              {"slowdown", trial.slowdown},
                              {"threshold", trial.threshold},
                              {"reports", trial.reports},
                              {"flagged_reports", trial.flagged_reports},
                              {"rows", trial.rows},
                              {"slower", trial.slower},
                              {"faster", trial.faster},
                              {"same", trial.same},
                              {"unsure", unsure_rows(trial)},
                              {"intervals", trial.intervals},
                              {"true_intervals", trial.true_intervals},
                              {"spent_ns", trial.spent_ns}});
  }
  return json_text(json);
}

}  // namespace opdiff
