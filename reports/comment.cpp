#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "harness/model/units.hpp"
#include "operators/core/enum_names.hpp"
#include "reports/escaping.hpp"
#include "reports/figures.hpp"
#include "reports/findings.hpp"
#include "reports/formats.hpp"
#include "reports/panel.hpp"
#include "reports/summary.hpp"
#include "reports/wording.hpp"

namespace opdiff {
namespace {

using Lines = std::vector<std::string>;

// GitHub takes 65,536 characters, and a workflow may add a line of its own. Each part has a limit,
// and the folded rest gets what they leave.
constexpr std::size_t kMostBytes = 64'000;
constexpr std::size_t kFailingSectionBytes = 16'000;
constexpr std::size_t kSectionBytes = 3'000;
constexpr std::size_t kLongestCell = 300;

constexpr const char* kTableHead =
    "| Row | Base | New | Speed change | Interval | Notes |\n|---|--:|--:|--:|--:|---|\n";

std::string cell(const std::string& text) {
  return escaped(clipped(text, kLongestCell));
}

std::string as_many_as_fit(const Lines& lines, std::size_t most_bytes) {
  std::string text;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (text.size() + lines[i].size() > most_bytes)
      return text + fmt::format("\nAnd {} more, which `opdiff report` shows.\n", lines.size() - i);
    text += lines[i];
  }
  return text;
}

std::string row_line(const std::string& name, const RowResult& row, const std::string& change,
                     Lines notes) {
  const auto time_text = [&](Side side) {
    const std::optional<double>& ns = row.sides[side].call_ns;
    return ns ? format_time(*ns) : "";
  };
  std::erase(notes, "");
  return table_line({name, time_text(kBase), time_text(kNew), change, format_interval(row),
                     cell(join(notes, "; "))});
}

std::string plain_row_line(const RunRecord& run, const RowResult& row) {
  return row_line(cell(row_name(row.case_text, row.pass)), row, change_and_verdict(row),
                  remarks_on(run, row));
}

// What several rows may have in common: a failure's words, or a change of kernel.
std::string cause_of(const FindingLine& line) {
  if (line.finding->kind == FindingKind::broken) return line.why;
  for (const Note& note : line.row->notes) {
    if (note.kind == NoteKind::kernel_changed || note.kind == NoteKind::reference_kernel)
      return note.text;
  }
  return "";
}

std::string failing_line(const RunRecord& run, const FindingLine& line,
                         const std::string& shared_cause) {
  Lines notes = {line.since, line.why};
  // A night's step is from the row's earlier level, which need not be the anchor's.
  const RowResult& row = *line.row;
  if (const auto step = line.finding->ratio;
      step && row.ratio && row.ratio_high && (step < row.ratio_low || step > row.ratio_high))
    notes.push_back("the times and interval are against the anchor: " +
                    format_speed_change(*row.ratio));
  const Lines remarks = remarks_on(run, *line.row);
  std::ranges::copy_if(remarks, std::back_inserter(notes), [&](const std::string& remark) {
    return remark != reason_of(run, *line.row);
  });
  std::erase(notes, shared_cause);
  return row_line((shared_cause.empty() ? "" : "↳ ") + cell(line.name), *line.row,
                  "**" + line.what + "**", notes);
}

// A group stands where its worst row would.
Lines failing_lines(const RunRecord& run, const FindingSection& section) {
  std::map<std::string, std::vector<const FindingLine*>> groups;
  for (const FindingLine& line : section.lines) {
    if (line.row != nullptr) groups[cause_of(line)].push_back(&line);
  }
  Lines lines;
  for (const FindingLine& line : section.lines) {
    if (line.row == nullptr) continue;
    const std::string cause = cause_of(line);
    const std::vector<const FindingLine*>& group = groups[cause];
    if (cause.empty() || group.size() == 1) {
      lines.push_back(failing_line(run, line, ""));
    } else if (group.front() == &line) {
      std::string heading =
          table_line({fmt::format("**{} rows, one cause:** {}", group.size(), cell(cause)), "", "",
                      "", "", ""});
      for (const FindingLine* member : group)
        lines.push_back(std::exchange(heading, "") + failing_line(run, *member, cause));
    }
  }
  return lines;
}

// Rows that one range of commits slowed share their leads, which are given once.
std::string leads_text(const FindingSection& section) {
  Lines blocks;
  std::set<std::string> ranges;
  for (const FindingLine& line : section.lines) {
    if (line.leads.empty() || !ranges.insert(line.since).second) continue;
    std::string& block = blocks.emplace_back("\nTo find the cause " + cell(line.since) + ":\n\n");
    for (const std::string& lead : line.leads) block += command_block({lead});
  }
  return as_many_as_fit(blocks, kSectionBytes);
}

std::string section_text(const RunRecord& run, const FindingSection& section) {
  if (section.fails)
    return "\n" + (kTableHead + as_many_as_fit(failing_lines(run, section), kFailingSectionBytes)) +
           leads_text(section);
  Lines lines;
  for (const FindingLine& line : section.lines)
    lines.push_back("- " + cell(line.name) + ": " + cell(describe_finding(line)) + "\n");
  return "\n**" + section.title + "**\n\n" + as_many_as_fit(lines, kSectionBytes);
}

// The rows that no section of findings shows, worst first.
struct OtherRows {
  Lines untimed;
  Lines alarming;
  Lines unsure;
  Lines rest;
};

Lines& lines_for(const RowResult& row, OtherRows& others) {
  if (!is_timeable(row)) return others.untimed;
  if (deserves_a_look(row)) return others.alarming;
  return row.verdict == Verdict::unsure && !is_cleared(row) ? others.unsure : others.rest;
}

OtherRows other_rows(const Comparison& comparison, const std::vector<FindingSection>& sections) {
  std::set<const RowResult*> shown;
  for (const FindingSection& section : sections) {
    for (const FindingLine& line : section.lines) {
      if (section.fails || line.finding->kind == FindingKind::suspect) shown.insert(line.row);
    }
  }
  // Where no row can run, their reasons are all that the comment has to tell.
  const bool lists_all = std::ranges::all_of(comparison.rows, runs_on_neither_side);
  OtherRows others;
  for (const RowResult* row : worst_first(comparison)) {
    if (!shown.contains(row) && (lists_all || !runs_on_neither_side(*row)))
      lines_for(*row, others).push_back(plain_row_line(comparison.run, *row));
  }
  return others;
}

std::string comment_counts(const Comparison& comparison) {
  const auto cleared = std::ranges::count_if(comparison.rows, [](const RowResult& row) {
    return row.verdict == Verdict::unsure && is_cleared(row);
  });
  const auto unsupported = std::ranges::count_if(comparison.rows, runs_on_neither_side);
  return summarise(comparison).counts +
         (cleared > 0 ? fmt::format("; {} of the unsure proven to be no slower", cleared) : "") +
         (unsupported > 0 ? "; neither build supports " + counted(unsupported, "row") : "");
}

std::string thresholds_text(const Comparison& comparison) {
  const auto [least, most] =
      std::minmax_element(comparison.rows.begin(), comparison.rows.end(),
                          [](auto& left, auto& right) { return left.threshold < right.threshold; });
  if (least == comparison.rows.end()) return "no threshold";
  if (least->threshold == most->threshold)
    return "a threshold of " + format_percentage(least->threshold);
  return "thresholds of " + format_percentage(least->threshold) + " to " +
         format_percentage(most->threshold);
}

std::string builds_text(const RunRecord& run) {
  return cell(build_label(run, kBase)) + " → " + cell(build_label(run, kNew));
}

std::string figures_text(const Comparison& comparison) {
  Lines lines;
  for (const RowResult* row : worst_first(comparison)) {
    if (const std::string figures = describe_figures(comparison.run, *row); !figures.empty())
      lines.push_back("- " + cell(row_name(row->case_text, row->pass)) + ": " + cell(figures) +
                      "\n");
  }
  return "\n**Beside the time**\n\n" + as_many_as_fit(lines, kSectionBytes);
}

std::string rerun_text(const Comparison& comparison) {
  Lines lines = rerun_lines(comparison, true);
  while (!lines.empty() && command_block(lines).size() > kSectionBytes) lines.pop_back();
  return lines.empty() ? "" : "\nTo measure them again:\n\n" + command_block(lines);
}

}  // namespace

std::string render_comment(const Comparison& comparison, const Conclusion& conclusion,
                           const ReportStyle& style) {
  const RunRecord& run = comparison.run;
  const std::vector<FindingSection> sections = sections_of(comparison, conclusion);
  const OtherRows others = other_rows(comparison, sections);
  const int code = conclusion.exit_code;
  const char* mark = code == kExitDone                            ? "✅"
                     : code == kExitSlower || code == kExitBroken ? "❌"
                                                                  : "❓";
  const std::string title = fmt::format("opdiff {}: {}", cell(occasion_of(comparison)),
                                        headline_of(comparison, conclusion));
  const std::string counts = comment_counts(comparison);
  if (code == kExitDone && !style.details && sections.empty() && conclusion.notices.empty() &&
      others.untimed.empty() && others.alarming.empty() && others.unsure.empty()) {
    return fmt::format("{} **{}.** {} at {}: {}.\n", mark, title, builds_text(run),
                       thresholds_text(comparison), counts);
  }

  std::string text = fmt::format("### {} {}\n\n{}: {}. A negative change is slower.\n", mark, title,
                                 builds_text(run), counts);
  if (const std::string packages = differing_packages(run); !packages.empty())
    text += "\nPackages that differ: " + escaped(clipped(packages, kSectionBytes)) + ".\n";
  if (const auto panel = model_panel(comparison, false)) {
    Lines lines = split(panel_markdown(*panel), '\n');
    for (std::string& line : lines) line += '\n';
    text += "\n#" + as_many_as_fit(lines, 2 * kSectionBytes);
  }
  for (const FindingSection& section : sections) text += section_text(run, section);
  for (const auto& [heading, lines] :
       {std::pair("Not timed", &others.untimed), std::pair("Worth a look", &others.alarming),
        std::pair("Unsure", &others.unsure)}) {
    if (!lines->empty())
      text += fmt::format("\n**{}**\n\n{}{}", heading, kTableHead,
                          as_many_as_fit(*lines, 2 * kSectionBytes));
  }
  Lines notices;
  for (const Lines& each : {conclusion.notices, warnings_of(run)}) {
    for (const std::string& notice : each) notices.push_back("\n> " + cell(notice) + "\n");
  }
  text += as_many_as_fit(notices, kSectionBytes) + rerun_text(comparison);
  if (style.details) text += figures_text(comparison);
  text += fmt::format(
      "\n<details><summary>{} conditions</summary>\n\nRun {}: {}.\n\n",
      others.rest.empty() ? "The" : counted(others.rest.size(), "other row") + ", and the", run.id,
      cell(conditions_line(run)));
  if (!others.rest.empty())
    text +=
        kTableHead + as_many_as_fit(others.rest, kMostBytes - std::min(kMostBytes, text.size()));
  return text + "\n</details>\n";
}

}  // namespace opdiff
