#include "harness/gate/acceptance.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/model/units.hpp"

namespace opdiff {
namespace {

bool has_expired(const Acceptance& entry, const std::string& day) {
  return !entry.expires.empty() && entry.expires < day;
}

bool is_slowdown(const Finding& finding) {
  return (finding.kind == FindingKind::slower || finding.kind == FindingKind::drift) &&
         finding.state != FindingState::fixed;
}

std::string why_stale(const Acceptance& entry, const Comparison& comparison,
                      const std::vector<Finding>& findings, bool has_whole_suites) {
  const auto excuses = [&](const Finding& finding) {
    return is_slowdown(finding) && matches(entry.rows, finding.row);
  };
  if (std::any_of(findings.begin(), findings.end(), excuses)) return "";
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

}  // namespace opdiff
