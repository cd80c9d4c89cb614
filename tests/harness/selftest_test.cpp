#include "harness/selftest/selftest.hpp"
#include "harness/selftest/trials.hpp"
#include "tests/support/checks.hpp"

namespace opdiff {
namespace {

// Ten reports of ten rows for each trial, on a machine that finds slowdowns from this size up.
SelftestResult result_finding(double least_found, int false_alarms = 0) {
  SelftestResult result;
  result.rows = 10;
  result.trials = plan_trials(0.03);
  for (SelftestTrial& trial : result.trials) {
    trial.reports = 10;
    trial.rows = 100;
    trial.slower = trial.slowdown >= least_found ? 95 : 0;
    trial.longest_report_ns = 0.1 * kSecondNs / trial.threshold;
  }
  result.trials.front().same = 100;
  result.trials.front().flagged_reports = false_alarms;
  advise(result);
  return result;
}

TEST_CASE("the advice is the lowest threshold that worked") {
  CHECK(result_finding(0.02).supported_threshold == 0.01);
  CHECK_CONTAINS(result_finding(0.02).advice.back(), "--threshold 1% --budget 20s");
  CHECK(result_finding(0.05).supported_threshold == 0.03);
  CHECK_FALSE(result_finding(1).supported_threshold);
  CHECK_CONTAINS(result_finding(1).advice.back(), "larger --budget");
}

TEST_CASE("more false alarms than chance explains withdraw the advice") {
  CHECK(result_finding(0.02, 1).supported_threshold);
  CHECK_FALSE(result_finding(0.02, 2).supported_threshold);
  CHECK_CONTAINS(result_finding(0.02, 2).advice.back(), "more than the promised 1%");
}

TEST_CASE("a report's verdicts and intervals are tallied") {
  std::vector<RowState> states(3);
  states[0].speed_verdict = Verdict::slower;
  states[0].result.ratio_low = 1.04;
  states[0].result.ratio_high = 1.06;
  states[1].speed_verdict = Verdict::same;
  states[1].result.ratio_low = 0.99;
  states[1].result.ratio_high = 1.02;
  SelftestTrial trial{TrialKind::slowdown, 0.05, 0.03};
  add_report(trial, states, 5);
  add_report(trial, {states[2]}, 3);
  CHECK(trial.rows == 4);
  CHECK(trial.flagged_reports == 1);
  CHECK(trial.intervals == 2);
  CHECK(trial.true_intervals == 1);
  CHECK(trial.longest_report_ns == 5);
}

}  // namespace
}  // namespace opdiff
