#include "harness/selftest/trials.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/machine/conditions.hpp"
#include "harness/rounds/rounds.hpp"
#include "harness/runs/run.hpp"
#include "harness/selftest/selftest.hpp"
#include "harness/system/interrupt.hpp"
#include "harness/system/log.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

// False alarms are rare, so the unchanged trial needs the most reports.
double weighted_time_ns(const SelftestTrial& trial) {
  return trial.spent_ns / (trial.kind == TrialKind::unchanged ? 3 : 1);
}

// A report that the budget's end cut short would understate what the machine can do.
SelftestTrial* next_trial(std::vector<SelftestTrial>& trials, double left_ns) {
  SelftestTrial* next = nullptr;
  for (SelftestTrial& trial : trials) {
    if (trial.reports == 0) return &trial;
    if (trial.longest_report_ns > left_ns) continue;
    if (next == nullptr || weighted_time_ns(trial) < weighted_time_ns(*next)) next = &trial;
  }
  return next;
}

double run_report(Testbed& testbed, std::vector<RowState> states, double budget_ns,
                  SelftestTrial& trial) {
  for (RowState& state : states) state.result.threshold = trial.threshold;
  testbed.settings.delay[kNew] = trial.slowdown;
  const std::int64_t start_ns = now_ns();
  run_rounds(testbed, states, budget_ns, {});
  const auto spent_ns = static_cast<double>(now_ns() - start_ns);
  add_report(trial, states, spent_ns);
  return spent_ns;
}

void keep_timeable_rows(std::vector<RowState>& states) {
  std::erase_if(states, [](const RowState& state) {
    if (is_timeable(state.result)) return false;
    const Sides<SideResult>& sides = state.result.sides;
    log_warning(state.row.case_text + " " + name_of(state.result.pass) + " is left out, " +
                name_of(state.result.verdict) + ": " +
                sides[sides[kBase].reason.empty() ? kNew : kBase].reason);
    return true;
  });
  if (states.empty()) throw InputError("the build can run none of the rows; choose other cases");
}

}  // namespace

std::vector<SelftestTrial> plan_trials(double threshold) {
  std::vector<SelftestTrial> trials = {{TrialKind::unchanged, 0, threshold},
                                       {TrialKind::under_threshold, threshold * 5 / 6, threshold}};
  for (const double slowdown : {0.10, 0.05, 0.02, 0.01}) {
    trials.push_back(
        {TrialKind::slowdown, slowdown, slowdown >= 1.5 * threshold ? threshold : slowdown / 2});
  }
  return trials;
}

void add_report(SelftestTrial& trial, const std::vector<RowState>& states, double spent_ns) {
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

SelftestResult run_trials(Testbed& testbed, const std::vector<RowState>& inspected,
                          double budget_ns) {
  SelftestResult result;
  result.build = testbed.builds.front().record;
  result.rows = static_cast<int>(inspected.size());
  result.trials = plan_trials(testbed.settings.threshold);
  result.report_budget_ns = budget_ns / static_cast<double>(result.trials.size());
  double left_ns = budget_ns;
  try {
    while (SelftestTrial* trial = next_trial(result.trials, left_ns)) {
      testbed.progress_prefix =
          fmt::format("{} left; {} slower, ", format_duration(std::max(left_ns, kSecondNs)),
                      format_percentage(trial->slowdown));
      left_ns -= run_report(testbed, inspected, result.report_budget_ns, *trial);
    }
  } catch (const Interrupted&) {
    result.interrupted = true;
  }
  return result;
}

SelftestResult run_selftest(RunSpec spec) {
  if (spec.selection.suites.empty() && spec.selection.cases.empty() && !lists_own_rows(spec)) {
    spec.selection.suites = {"quick"};
    spec.selection.pass = spec.selection.pass.value_or(Pass::forward);
  }
  spec.builds.push_back(spec.builds.front());
  Run run = prepare(spec);
  check_rows(run, [](std::size_t /*row*/) {});
  keep_timeable_rows(run.states);
  const double budget_ns = spec.settings.budget_ns.value_or(2 * kMinuteNs);
  log_info("comparing " + spec.builds.front().name + " with itself for " +
           format_duration(budget_ns));
  SelftestResult result = run_trials(*run.testbed, run.states, budget_ns);
  result.machine = describe_machine(own_resources());
  advise(result);
  run.testbed->profile.log();
  return result;
}

}  // namespace opdiff
