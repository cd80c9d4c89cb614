#include "reports/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "harness/model/dates.hpp"
#include "harness/model/units.hpp"
#include "operators/core/enum_names.hpp"
#include "reports/wording.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kMostCommitsNamed = 5;

std::size_t count_of(const Conclusion& conclusion, FindingKind kind, FindingState state) {
  return std::ranges::count_if(conclusion.findings, [&](const Finding& each) {
    return each.kind == kind && each.state == state;
  });
}

std::size_t regressions_in(const Conclusion& conclusion, FindingState state) {
  return count_of(conclusion, FindingKind::broken, state) +
         count_of(conclusion, FindingKind::slower, state) +
         count_of(conclusion, FindingKind::drift, state);
}

std::string rows_are(std::size_t count, const std::string& what) {
  return counted(count, "row") + (count == 1 ? " is " : " are ") + what;
}

std::string what_is_unsure(const Comparison& comparison, const Conclusion& conclusion) {
  if (const std::size_t count = count_of(conclusion, FindingKind::suspect, FindingState::fresh))
    return counted(count, "row") + " may be slower";
  const auto is_unsure = [](const RowResult& row) { return row.verdict == Verdict::unsure; };
  const auto unsure = std::ranges::count_if(comparison.rows, is_unsure);
  if (unsure > 0) return rows_are(unsure, "unsure");
  return counted(std::ranges::count_if(comparison.rows, is_unmeasured), "row") +
         " could not be timed";
}

std::string main_news(const Comparison& comparison, const Conclusion& conclusion) {
  if (conclusion.exit_code == kExitInterrupted) return "No answer: the run was interrupted";
  if (conclusion.exit_code == kExitBadInput) return "No answer: no row could be timed";
  if (conclusion.exit_code == kExitUnsure)
    return "No answer yet: " + what_is_unsure(comparison, conclusion);
  std::vector<std::string> parts;
  for (const auto& [kind, what] :
       {std::pair(FindingKind::broken, "broken"), std::pair(FindingKind::slower, "slower"),
        std::pair(FindingKind::drift, "drifting slower")}) {
    if (const std::size_t count = count_of(conclusion, kind, FindingState::fresh))
      parts.push_back(rows_are(count, (conclusion.night ? "newly " : "") + std::string(what)));
  }
  if (!parts.empty()) return join(parts, ", ");
  return conclusion.night || regressions_in(conclusion, FindingState::accepted) > 0
             ? "No new slowdown"
             : "No slowdown";
}

std::string title_of(const Finding& finding, bool is_night) {
  if (finding.kind == FindingKind::faster) return "Faster tonight";
  if (finding.kind == FindingKind::refuted) return "Moved by the machine, not the code";
  if (finding.kind == FindingKind::added) return "Rows added";
  if (finding.kind == FindingKind::gone) return "Rows gone";
  if (finding.kind == FindingKind::suspect && finding.state != FindingState::accepted)
    return "May be slower, but not proven";
  if (finding.state == FindingState::fresh) return is_night ? "New tonight" : "Regressions";
  return finding.state == FindingState::open    ? "Still open"
         : finding.state == FindingState::fixed ? "Fixed"
                                                : "Accepted";
}

std::string what_of(const Finding& finding, const RowResult* row) {
  const std::string tense = finding.state == FindingState::fixed ? "was " : "";
  if (finding.kind == FindingKind::broken) {
    const auto status = row == nullptr ? std::nullopt : row->sides[kNew].status;
    return tense.empty() && status ? name_of(*status) : tense + "broken";
  }
  if (!finding.ratio) return "";
  if (finding.kind == FindingKind::suspect && row != nullptr && finding.ratio == row->total_ratio &&
      finding.ratio > row->ratio)
    return "its mean time is estimated at " + format_speed_change(*finding.ratio);
  return tense + (finding.kind == FindingKind::suspect ? "estimated at " : "") +
         format_speed_change(*finding.ratio) +
         (finding.kind == FindingKind::drift ? " by slow drift" : "");
}

std::vector<std::string> leads_of(const Finding& finding) {
  std::vector<std::string> leads = finding.commits;
  if (leads.size() > kMostCommitsNamed) {
    leads.resize(kMostCommitsNamed - 1);
    leads.push_back(fmt::format("and {} more commits", finding.commits.size() - leads.size()));
  }
  if (!finding.bisect_command.empty()) leads.push_back(finding.bisect_command);
  return leads;
}

FindingLine line_of(const RunRecord& run, const Finding& finding, const RowResult* row) {
  FindingLine line{&finding,
                   row,
                   row_name(finding.row.case_text, finding.row.pass),
                   what_of(finding, row),
                   "",
                   finding.remark};
  if (!finding.since.empty())
    line.since =
        "since " + finding.since + (finding.after.empty() ? "" : " (after " + finding.after + ")");
  if (finding.kind == FindingKind::broken && finding.state != FindingState::fixed && row != nullptr)
    line.why = row->sides[kNew].reason;
  if (finding.kind == FindingKind::suspect && line.why.empty() && row != nullptr)
    line.why = join(remarks_on(run, *row), "; ");
  line.leads = leads_of(finding);
  // Else a row that changed its threads would seem to be both added and gone.
  if (finding.kind >= FindingKind::added) {
    line.why = "with " + counted(finding.row.threads, "thread");
    if (finding.row.cache_mode != run.cache_mode)
      line.why += ", " + finding.row.cache_mode + " caches";
    if (finding.row.timing != run.timing) line.why += ", " + finding.row.timing + " timing";
  }
  return line;
}

}  // namespace

std::string headline_of(const Comparison& comparison, const Conclusion& conclusion) {
  std::string text = main_news(comparison, conclusion);
  for (const auto& [state, what] :
       {std::pair(FindingState::open, "still open"), std::pair(FindingState::fixed, "fixed"),
        std::pair(FindingState::accepted, "accepted")}) {
    if (const std::size_t count = regressions_in(conclusion, state))
      text += fmt::format("; {} {}", count, what);
  }
  return text;
}

std::string occasion_of(const Comparison& comparison) {
  if (!comparison.conclusion || !comparison.conclusion->night) return name_of(comparison.run.kind);
  const Night& night = *comparison.conclusion->night;
  return fmt::format("nightly {} at {}, {}", night.series, night.revision, day_of(night.date));
}

std::vector<FindingSection> sections_of(const Comparison& comparison,
                                        const Conclusion& conclusion) {
  std::map<RowKey, const RowResult*> rows;
  for (const RowResult& row : comparison.rows) rows[key_of(comparison.run, row)] = &row;
  std::vector<FindingSection> sections;
  for (const Finding& finding : conclusion.findings) {
    const std::string title = title_of(finding, conclusion.night.has_value());
    if (sections.empty() || sections.back().title != title)
      sections.push_back(
          {title, is_regression(finding.kind) && finding.state == FindingState::fresh});
    sections.back().lines.push_back(line_of(comparison.run, finding, rows[finding.row]));
  }
  return sections;
}

std::string describe_finding(const FindingLine& line) {
  const std::string text(trim(line.what + " " + line.since));
  return text + (text.empty() || line.why.empty() ? "" : ": ") + line.why;
}

}  // namespace opdiff
