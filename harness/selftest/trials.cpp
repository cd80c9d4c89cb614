#include "harness/selftest/trials.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/measurement/rounds.hpp"
#include "harness/system/interrupt.hpp"

namespace opdiff {
namespace {

// False alarms are rare, so the unchanged trial needs the most reports.
double weighted_time_ns(const Trial& trial) {
  return trial.spent_ns / (trial.kind == TrialKind::unchanged ? 3 : 1);
}

// A report that the budget's end cut short would understate what the machine can do.
Trial* next_trial(std::vector<Trial>& trials, double left_ns) {
  Trial* next = nullptr;
  for (Trial& trial : trials) {
    if (trial.reports == 0) return &trial;
    if (trial.longest_report_ns > left_ns) continue;
    if (next == nullptr || weighted_time_ns(trial) < weighted_time_ns(*next)) next = &trial;
  }
  return next;
}

double run_report(Rig& rig, std::vector<RowState> states, double budget_ns, Trial& trial) {
  for (RowState& state : states) state.result.threshold = trial.threshold;
  rig.settings.delay[kNew] = trial.slowdown;
  const std::int64_t start_ns = now_ns();
  run_rounds(rig, states, budget_ns, [](const auto& /*measured*/, double /*spent_ns*/) {});
  const auto spent_ns = static_cast<double>(now_ns() - start_ns);
  add_report(trial, states, spent_ns);
  return spent_ns;
}

}  // namespace

std::vector<Trial> plan_trials(double threshold) {
  std::vector<Trial> trials = {{TrialKind::unchanged, 0, threshold},
                               {TrialKind::under_threshold, threshold * 5 / 6, threshold}};
  for (const double slowdown : {0.10, 0.05, 0.02, 0.01}) {
    trials.push_back(
        {TrialKind::slowdown, slowdown, slowdown >= 1.5 * threshold ? threshold : slowdown / 2});
  }
  return trials;
}

void add_report(Trial& trial, const std::vector<RowState>& states, double spent_ns) {
  const int flagged_before = trial.slower + trial.faster;
  for (const RowState& state : states) {
    ++trial.rows;
    if (state.speed_verdict == Verdict::slower) ++trial.slower;
    if (state.speed_verdict == Verdict::faster) ++trial.faster;
    if (state.speed_verdict == Verdict::same) ++trial.same;
    const std::optional<double>& low = state.result.ratio_low;
    const std::optional<double>& high = state.result.ratio_high;
    if (!low || !high) continue;
    ++trial.intervals;
    if (*low <= 1 + trial.slowdown && 1 + trial.slowdown <= *high) ++trial.true_intervals;
  }
  ++trial.reports;
  if (trial.slower + trial.faster > flagged_before) ++trial.flagged_reports;
  trial.spent_ns += spent_ns;
  trial.longest_report_ns = std::max(trial.longest_report_ns, spent_ns);
}

SelftestResult run_trials(Rig& rig, const std::vector<RowState>& inspected, double budget_ns) {
  SelftestResult result;
  result.build = rig.builds.front().record;
  result.rows = static_cast<int>(inspected.size());
  result.trials = plan_trials(rig.settings.threshold);
  result.report_budget_ns = budget_ns / static_cast<double>(result.trials.size());
  double left_ns = budget_ns;
  try {
    while (Trial* trial = next_trial(result.trials, left_ns)) {
      rig.progress_prefix =
          fmt::format("{} left; {} slower, ", format_duration(std::max(left_ns, kSecondNs)),
                      format_percentage(trial->slowdown));
      left_ns -= run_report(rig, inspected, result.report_budget_ns, *trial);
    }
  } catch (const Interrupted&) {
    result.interrupted = true;
  }
  return result;
}

}  // namespace opdiff
