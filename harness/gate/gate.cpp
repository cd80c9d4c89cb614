#include "harness/gate/gate.hpp"

#include <algorithm>
#include <tuple>

#include "harness/gate/acceptance.hpp"

namespace opdiff {
namespace {

int exit_code_of(const Comparison& comparison, const std::vector<Finding>& findings,
                 const GatePolicy& policy) {
  if (comparison.run.state != RunState::finished) return kExitInterrupted;
  double timed = 0;
  double unsure = 0;
  for (const RowResult& row : comparison.rows) {
    if (row.verdict == Verdict::failed || row.verdict == Verdict::unsupported) continue;
    timed += row.ratio ? 1 : 0;
    unsure += row.verdict == Verdict::unsure ? 1 : 0;
  }
  if (timed == 0) return kExitBadInput;
  const auto is_new = [&](FindingKind kind) {
    return std::any_of(findings.begin(), findings.end(), [&](const Finding& finding) {
      return finding.kind == kind && finding.state == FindingState::fresh;
    });
  };
  if (is_new(FindingKind::broken)) return kExitBroken;
  if (is_new(FindingKind::slower) || is_new(FindingKind::drift)) return kExitSlower;
  return unsure > bearable_unsure_part(policy) * timed ? kExitUnsure : kExitDone;
}

auto urgency_of(const Finding& finding) {
  return std::tuple(!is_regression(finding.kind), finding.state, finding.kind,
                    -finding.ratio.value_or(1));
}

}  // namespace

Conclusion conclude(const Comparison& comparison, std::vector<Finding> findings,
                    const GatePolicy& policy) {
  std::stable_sort(findings.begin(), findings.end(),
                   [](auto& left, auto& right) { return urgency_of(left) < urgency_of(right); });
  std::vector<std::string> notices =
      stale_entries(policy.accepted, comparison, findings, policy.day, policy.has_whole_suites);
  for (const ThresholdRule& rule : policy.thresholds) {
    const auto is_its = [&](const RowResult& row) {
      return matches(rule.rows, key_of(comparison.run, row));
    };
    if (policy.has_whole_suites &&
        std::none_of(comparison.rows.begin(), comparison.rows.end(), is_its))
      notices.push_back("stale entry at " + rule.place + ": the threshold of " + rule.rows.glob +
                        " matches no row; remove or mend it");
  }
  return {exit_code_of(comparison, findings, policy), findings, notices};
}

Conclusion conclude_gate(const Comparison& comparison, const GatePolicy& policy) {
  std::vector<Finding> findings;
  for (const RowResult& row : comparison.rows) {
    if (!is_broken(row) && row.verdict != Verdict::slower) continue;
    Finding finding{key_of(comparison.run, row),
                    is_broken(row) ? FindingKind::broken : FindingKind::slower};
    if (finding.kind == FindingKind::slower) finding.ratio = row.ratio;
    apply_acceptances(finding, policy.accepted, policy.day);
    findings.push_back(finding);
  }
  return conclude(comparison, findings, policy);
}

}  // namespace opdiff
