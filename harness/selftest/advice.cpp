#include "harness/selftest/selftest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/model/units.hpp"
#include "harness/statistics/sign_test.hpp"

namespace opdiff {
namespace {

constexpr double kReliableShare = 0.9;
// The reports were few, and the next may meet a busier machine.
constexpr double kBudgetMargin = 2;

bool is_reliable(int count, const SelftestTrial& trial) {
  return trial.rows > 0 && count >= kReliableShare * trial.rows;
}

// Whether a rate of kAlpha would give this many false alarms less than one time in twenty.
bool has_too_many_alarms(const SelftestTrial& trial) {
  double exactly = std::pow(1 - kAlpha, trial.reports);
  double fewer = 0;
  for (int alarms = 0; alarms < trial.flagged_reports; ++alarms) {
    fewer += exactly;
    exactly *= kAlpha / (1 - kAlpha) * (trial.reports - alarms) / (alarms + 1);
  }
  return fewer > 0.95;
}

std::string unchanged_advice(const SelftestTrial& trial) {
  if (has_too_many_alarms(trial)) {
    return fmt::format(
        "{} of {} reports on one build raised a false alarm, which is more than the promised 1%. "
        "Something here favours one side; do not rely on small changes until it is found.",
        trial.flagged_reports, trial.reports);
  }
  if (is_reliable(trial.same, trial)) {
    return fmt::format("At --threshold {}, showing that nothing changed took at most {}.",
                       format_percentage(trial.threshold),
                       format_duration(trial.longest_report_ns));
  }
  return fmt::format(
      "At --threshold {}, {} of {} unchanged rows were shown to be the same; expect 'unsure' rows "
      "unless the budget or the threshold is higher.",
      format_percentage(trial.threshold), trial.same, trial.rows);
}

const SelftestTrial* most_sensitive_reliable(const std::vector<SelftestTrial>& trials) {
  const SelftestTrial* best = nullptr;
  for (const SelftestTrial& trial : trials) {
    if (trial.kind != TrialKind::slowdown || !is_reliable(trial.slower, trial)) continue;
    if (best == nullptr || trial.slowdown < best->slowdown) best = &trial;
  }
  return best;
}

}  // namespace

void advise(SelftestResult& result) {
  const SelftestTrial& unchanged = result.trials.front();
  if (unchanged.reports == 0) return;
  result.advice.push_back(unchanged_advice(unchanged));
  if (has_too_many_alarms(unchanged)) return;
  const SelftestTrial* best = most_sensitive_reliable(result.trials);
  if (best == nullptr) {
    if (result.interrupted) return;
    result.advice.push_back(fmt::format(
        "No slowdown was found reliably in {} a report. Run selftest with a larger --budget or "
        "fewer rows, and see 'opdiff doctor'.",
        format_duration(result.report_budget_ns)));
    return;
  }
  const double budget_ns =
      kBudgetMargin * std::max(best->longest_report_ns, unchanged.longest_report_ns);
  result.supported_threshold = best->threshold;
  result.supported_budget_ns = budget_ns;
  result.advice.push_back(fmt::format(
      "This machine supports --threshold {} --budget {} for {}: that finds a slowdown of {}.",
      format_percentage(best->threshold), format_duration(budget_ns),
      result.rows == 1 ? "this row" : fmt::format("these {} rows", result.rows),
      format_percentage(best->slowdown)));
}

}  // namespace opdiff
