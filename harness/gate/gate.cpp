#include "harness/gate/gate.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>
#include "harness/model/dates.hpp"
#include "harness/model/units.hpp"
#include "harness/runs/run.hpp"
#include "harness/store/conclusions.hpp"
#include "harness/store/schema.hpp"

namespace opdiff {
namespace {

int exit_code_of(const Comparison& comparison, const std::vector<Finding>& findings,
                 const GatePolicy& policy) {
  if (comparison.run.state != RunState::finished) return kExitInterrupted;
  const auto is_new = [&](FindingKind kind) {
    return std::ranges::any_of(findings, [&](const Finding& finding) {
      return finding.kind == kind && finding.state == FindingState::fresh;
    });
  };
  if (is_new(FindingKind::broken)) return kExitBroken;
  if (is_new(FindingKind::slower) || is_new(FindingKind::drift)) return kExitSlower;
  double timed = 0;
  double unsure = 0;
  for (const RowResult& row : comparison.rows) {
    if (row.verdict == Verdict::failed || row.verdict == Verdict::unsupported) continue;
    timed += row.ratio ? 1 : 0;
    unsure += row.verdict == Verdict::unsure ? 1 : 0;
  }
  if (timed == 0) return kExitBadInput;
  if (is_new(FindingKind::suspect)) return kExitUnsure;
  if (policy.is_strict && std::ranges::any_of(comparison.rows, is_unmeasured)) return kExitUnsure;
  return unsure > bearable_unsure_part(policy) * timed ? kExitUnsure : kExitDone;
}

auto urgency_of(const Finding& finding) {
  return std::tuple(!may_be_regression(finding.kind), finding.state, finding.kind,
                    -finding.ratio.value_or(1));
}

bool has_expired(const Acceptance& entry, const std::string& day) {
  return !entry.expires.empty() && entry.expires < day;
}

bool is_slowdown(const Finding& finding) {
  return finding.kind != FindingKind::broken && may_be_regression(finding.kind) && finding.ratio &&
         finding.state != FindingState::fixed;
}

std::optional<Finding> finding_of(const RunRecord& run, const RowResult& row) {
  Finding finding{key_of(run, row)};
  if (is_broken(row)) {
    finding.kind = FindingKind::broken;
  } else if (row.verdict == Verdict::slower) {
    finding.ratio = row.ratio;
  } else if (is_suspect(row)) {
    finding.kind = FindingKind::suspect;
    if (row.ratio) finding.ratio = worst_ratio(row);
  } else {
    return std::nullopt;
  }
  return finding;
}

std::string why_stale(const Acceptance& entry, const Comparison& comparison,
                      const std::vector<Finding>& findings, bool has_whole_suites) {
  const auto excuses = [&](const Finding& finding) {
    return is_slowdown(finding) && matches(entry.rows, finding.row);
  };
  if (std::ranges::any_of(findings, excuses)) return "";
  bool has_rows = false;
  for (const RowResult& row : comparison.rows) {
    if (!matches(entry.rows, key_of(comparison.run, row))) continue;
    const bool cannot_be_slower = is_cleared(row) || row.verdict == Verdict::unsupported;
    if (!cannot_be_slower) return "";
    has_rows = true;
  }
  if (has_rows) return "is not needed here: none of its rows is slower";
  return has_whole_suites ? "matches no row" : "";
}

// A line for each entry that has expired or excuses nothing. One that matches no row is stale only
// if the run had whole suites.
std::vector<std::string> stale_entries(const std::vector<Acceptance>& entries,
                                       const Comparison& comparison,
                                       const std::vector<Finding>& findings, const std::string& day,
                                       bool has_whole_suites) {
  std::vector<std::string> lines;
  for (const Acceptance& entry : entries) {
    const std::string why = has_expired(entry, day)
                                ? "expired on " + entry.expires
                                : why_stale(entry, comparison, findings, has_whole_suites);
    if (why.empty()) continue;
    lines.push_back(
        fmt::format("stale entry at {}: the accepted slowdown of {} {}; remove or mend it",
                    entry.place, entry.rows.glob, why));
  }
  return lines;
}

}  // namespace

void apply_acceptances(Finding& finding, const std::vector<Acceptance>& entries,
                       const std::string& day) {
  if (!is_slowdown(finding)) return;
  for (const Acceptance& entry : entries) {
    if (!matches(entry.rows, finding.row)) continue;
    const std::string ceiling = format_percentage(entry.ceiling);
    if (has_expired(entry, day)) {
      finding.remark = fmt::format("was accepted until {}: {}", entry.expires, entry.reason);
    } else if (finding.ratio > 1 + entry.ceiling) {
      finding.remark = fmt::format("past the {} that is accepted: {}", ceiling, entry.reason);
    } else {
      finding.state = FindingState::accepted;
      finding.remark =
          fmt::format("accepted up to {}{}: {}", ceiling,
                      entry.expires.empty() ? "" : " until " + entry.expires, entry.reason);
      return;
    }
  }
}

GatePolicy policy_of(const RunRecord& run, const Config& config, bool is_strict) {
  const RunPlan plan = run.plan.value_or(RunPlan());
  const bool is_shard = !plan.positions.empty();
  return {config.accepted, day_of(plan.night ? plan.night->date : run.started_at), is_strict,
          plan.has_whole_suites && !is_shard, config.thresholds};
}

Conclusion conclude(const Comparison& comparison, std::vector<Finding> findings,
                    const GatePolicy& policy) {
  std::ranges::stable_sort(
      findings, [](auto& left, auto& right) { return urgency_of(left) < urgency_of(right); });
  std::vector<std::string> notices =
      stale_entries(policy.accepted, comparison, findings, policy.day, policy.has_whole_suites);
  for (const ThresholdRule& rule : policy.thresholds) {
    const auto is_its = [&](const RowResult& row) {
      return matches(rule.rows, key_of(comparison.run, row));
    };
    if (policy.has_whole_suites && std::ranges::none_of(comparison.rows, is_its))
      notices.push_back("stale entry at " + rule.place + ": the threshold of " + rule.rows.glob +
                        " matches no row; remove or mend it");
  }
  return {exit_code_of(comparison, findings, policy), findings, notices};
}

Conclusion conclude_gate(const Comparison& comparison, const GatePolicy& policy) {
  std::vector<Finding> findings;
  for (const RowResult& row : comparison.rows) {
    std::optional<Finding> finding = finding_of(comparison.run, row);
    if (!finding) continue;
    apply_acceptances(*finding, policy.accepted, policy.day);
    findings.push_back(*finding);
  }
  return conclude(comparison, findings, policy);
}

RunOutcome run_gate(const RunSpec& spec, bool is_strict, const Path& database_path) {
  Run run = prepare(spec);
  if (is_strict) run.record.rerun_words.emplace_back("--strict");
  Database database = open_store(database_path, Access::create);
  const GatePolicy policy = policy_of(run.record, spec.config, is_strict);
  const Conclusion conclusion = conclude_gate(
      measure(run, database, {.bearable_unsure_part = bearable_unsure_part(policy)}), policy);
  save_conclusion(database, run.record.id, conclusion);
  return {run.record.id, conclusion.exit_code};
}

}  // namespace opdiff
