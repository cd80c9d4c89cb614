#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include <span>
#include "harness/model/blame.hpp"
#include "harness/model/units.hpp"
#include "operators/core/enum_names.hpp"
#include "reports/figures.hpp"
#include "reports/findings.hpp"
#include "reports/formats.hpp"
#include "reports/grid.hpp"
#include "reports/panel.hpp"
#include "reports/summary.hpp"
#include "reports/wording.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kFindingsOnScreen = 8;

Ink ink_of(const RowResult& row) {
  if (row.verdict <= Verdict::slower) return Ink::red;
  if (row.verdict <= Verdict::unsure || deserves_a_look(row)) {
    return Ink::yellow;
  }
  return row.verdict == Verdict::faster ? Ink::green : Ink::plain;
}

// Capitals carry what colour only reinforces.
Cell verdict_cell(const RunRecord& run, const RowResult& row, Footnotes& footnotes) {
  std::string text = name_of(row.verdict);
  if (row.verdict <= Verdict::slower) {
    for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
  }
  if (deserves_a_look(row)) text += " !";
  return {text + footnotes.marks_for(run, row), ink_of(row)};
}

std::string speed_text(const RowResult& row) {
  if (!row.ratio) return "";
  if (row.verdict == Verdict::same) return "~";
  return format_speed_change(*row.ratio) + (row.verdict == Verdict::unsure ? "?" : "");
}

std::string error_text(const SideResult& side) {
  return side.error ? format_error(*side.error) : "-";
}

std::vector<Cell> comparison_cells(const RowResult& row) {
  const auto& [base, changed] = row.sides;
  const double scale_ns =
      std::min(base.call_ns.value_or(HUGE_VAL), changed.call_ns.value_or(HUGE_VAL));
  const auto time_text = [&](const SideResult& side) {
    return side.call_ns ? format_time(*side.call_ns, scale_ns) : "-";
  };
  const auto short_error = [](const SideResult& side) {
    return side.error ? format_error(*side.error, 1) : "-";
  };
  return {time_text(base),
          time_text(changed),
          {speed_text(row), ink_of(row)},
          format_interval(row),
          {format_rate(row, changed.call_ns), Ink::dim},
          {short_error(base) + "/" + short_error(changed), Ink::dim},
          {least_agreement(row), Ink::dim}};
}

std::vector<Cell> check_cells(const RowResult& row) {
  return {error_text(row.sides[kBase]), format_error(row.tolerance), row.sides[kBase].kernel};
}

std::vector<Cell> measure_cells(const RowResult& row) {
  const SideResult& side = row.sides[kBase];
  return {side.call_ns ? format_time(*side.call_ns) : "-",
          row.rounds == 1               ? "one round"
          : side.low_ns && side.high_ns ? format_time_interval(*side.low_ns, *side.high_ns)
                                        : "",
          format_rate(row, side.call_ns), error_text(side), clipped(side.kernel, 32)};
}

struct Layout {
  std::vector<Cell> headings;
  const char* alignment;
  std::vector<Cell> (*cells_of)(const RowResult&);
};

Layout layout_of(const RunRecord& run) {
  if (run.builds.size() > 1) {
    return {{"", "base", "new", "speed", "interval", "new's rate", "errors", "agree", "verdict"},
            "lrrrrrrrl",
            comparison_cells};
  }
  if (run.kind == RunKind::check)
    return {{"", "error", "tolerance", "kernel", "status"}, "lrrll", check_cells};
  return {{"", "time", "interval", "rate", "error", "kernel", "status"}, "lrrrrll", measure_cells};
}

void add_details(Grid& grid, const RunRecord& run, const RowResult& row) {
  for (std::size_t index = 0; index < run.builds.size(); ++index) {
    const SideResult& side = row.sides.at(index);
    std::vector<std::string> parts;
    if (!side.kernel.empty()) parts.push_back(side.kernel);
    if (side.call_ns && row.bytes > 0) parts.push_back(format_rate(row, side.call_ns));
    if (side.error) parts.push_back("error " + error_text(side));
    if (!side.figures.empty()) parts.push_back(describe_figures(side));
    if (parts.empty()) continue;
    const std::string label = run.builds.size() > 1 ? name_of(kSides.at(index)) : "";
    grid.push_back({{fmt::format("    {:<6}{}", label, join(parts, ", ")), Ink::dim}});
  }
  if (!row.agreements.empty())
    grid.push_back({{"    agree " + describe_agreements(row), Ink::dim}});
  if (row.rounds == 0) return;
  grid.push_back({{fmt::format("          {}, tolerance {}", counted(row.rounds, "round"),
                               format_error(row.tolerance)),
                   Ink::dim}});
}

std::string heading(const RunRecord& run, const ReportStyle& style) {
  std::string title = build_label(run, kBase);
  if (run.builds.size() > 1) title += " -> " + build_label(run, kNew);
  std::string text = render_grid({{{title, Ink::bold}}}, "l", style.colour) +
                     paragraph("", fmt::format("run {}: {}", run.id, conditions_line(run)));
  if (const std::string packages = differing_packages(run); !packages.empty())
    text += paragraph("packages that differ: ", packages);
  for (std::size_t side = 0; style.details && side < run.builds.size(); ++side) {
    const BuildRecord& build = run.builds[side];
    std::vector<std::string> parts = {build.library.empty() ? build.backend : build.library};
    for (const auto& [name, value] : build.details)
      parts.push_back(fmt::format("{} {}", name, value));
    text +=
        paragraph(run.builds.size() > 1 ? name_of(kSides.at(side)) + ": " : "", join(parts, ", "));
  }
  return text;
}

std::string closing(const Comparison& comparison) {
  const Summary summary = summarise(comparison);
  std::string text = paragraph("", summary.counts);
  if (!summary.operator_ratios.empty()) {
    std::vector<std::string> means;
    for (const auto& [op, ratio] : summary.operator_ratios) {
      means.push_back(op + " " + format_speed_change(ratio));
    }

    text += paragraph("geometric mean: ", join(means, ", "));
  }
  if (comparison.training)
    text += paragraph("training: ", describe_divergence(*comparison.training));
  if (comparison.training && !comparison.training->early_end.empty())
    text += paragraph("it ended early: ", comparison.training->early_end);
  for (std::size_t i = 0; i < summary.rerun_lines.size(); ++i) {
    text += (i == 0 ? "rerun: " : "  ") + printable(summary.rerun_lines[i]) +
            (i + 1 < summary.rerun_lines.size() ? " \\\n" : "\n");
  }
  for (const std::string& warning : warnings_of(comparison.run)) {
    text += paragraph("warning: ", warning);
  }
  // A long table scrolls its first rows away, so the worst are named again at the very end.
  for (const std::string& line : summary.worst)
    text += paragraph(&line == &summary.worst.front() ? "worst: " : "       ", line);
  return text;
}

// The conclusion comes last, where a terminal leaves the eye. More findings than a screen holds are
// turned round, so that the worst stay in view.
std::string conclusion_text(const Comparison& comparison, const Conclusion& conclusion,
                            const ReportStyle& style) {
  std::string text;
  std::vector<FindingSection> sections = sections_of(comparison, conclusion);
  if (conclusion.findings.size() > kFindingsOnScreen) {
    std::ranges::reverse(sections);
    for (FindingSection& section : sections) std::ranges::reverse(section.lines);
  }
  for (const FindingSection& section : sections) {
    text += "\n" + render_grid({{{section.title, section.fails ? Ink::red : Ink::bold}}}, "l",
                               style.colour);
    for (const FindingLine& line : section.lines) {
      text += paragraph("  - ", line.name + ": " + describe_finding(line));
      for (const std::string& lead : line.leads) text += "      " + printable(lead) + "\n";
    }
  }
  text += "\n";
  for (const std::string& notice : conclusion.notices) text += paragraph("notice: ", notice);
  const std::string answer = fmt::format("{}: {} (exit {})", occasion_of(comparison),
                                         headline_of(comparison, conclusion), conclusion.exit_code);
  return text + render_grid({{{answer, conclusion.exit_code == kExitDone ? Ink::green : Ink::red}}},
                            "l", style.colour);
}

std::string rows_text(const Comparison& comparison, const ReportStyle& style) {
  if (comparison.rows.empty()) return "";
  const RunRecord& run = comparison.run;
  std::vector<CaseRows> cases = group_by_case(comparison);
  std::ranges::stable_sort(
      cases, [](auto& left, auto& right) { return is_worse(*left.worst, *right.worst); });

  const Layout layout = layout_of(run);
  Grid grid = {layout.headings};
  Footnotes footnotes;
  // Where no row can run, their reasons are all that the table has to tell.
  const bool lists_all =
      style.details || std::ranges::all_of(comparison.rows, runs_on_neither_side);
  const auto is_listed = [&](const RowResult* row) {
    return row != nullptr && (lists_all || !runs_on_neither_side(*row));
  };
  for (const CaseRows& rows : cases) {
    if (std::ranges::none_of(rows.passes, is_listed)) continue;
    grid.push_back({{rows.worst->op + "  " + inputs_of(*rows.worst), Ink::bold}});
    for (const RowResult* row : rows.passes) {
      if (!is_listed(row)) continue;
      std::vector<Cell> cells = layout.cells_of(*row);
      cells.insert(cells.begin(), "  " + name_of(row->pass));
      cells.push_back(verdict_cell(run, *row, footnotes));
      grid.push_back(cells);
      if (style.details) add_details(grid, run, *row);
    }
  }
  std::string text = render_grid(grid, layout.alignment, style.colour);
  if (const auto unlisted = std::ranges::count_if(comparison.rows, runs_on_neither_side);
      unlisted > 0 && !lists_all)
    text +=
        "and " + counted(unlisted, "row") + " that neither build supports, which --details lists\n";
  text += "\n";
  for (std::size_t i = 0; i < footnotes.texts().size(); ++i)
    text += paragraph(fmt::format("({}) ", i + 1), footnotes.texts()[i]);
  return text + (footnotes.texts().empty() ? "" : "\n");
}

// A hunt's rows were picked for looking bad, so their means would mislead.
std::string hunt_text(const Comparison& comparison, const ReportStyle& style) {
  std::string text = style.details ? rows_text(comparison, style) : "";
  for (const Panel& panel : hunt_panels(comparison, style.details))
    text += panel_text(panel, style.colour);
  for (const std::string& warning : warnings_of(comparison.run))
    text += paragraph("warning: ", warning);
  text += render_grid({{{hunt_headline(comparison), Ink::bold}}}, "l", style.colour);
  const std::string command = explain_command(comparison);
  return command.empty() ? text : text + "why: " + printable(command) + "\n";
}

}  // namespace

std::string panel_text(const Panel& panel, bool colour) {
  std::string text = render_grid({{{panel.title, Ink::bold}}}, "l", colour);
  if (panel.table.size() > 1) text += render_grid(panel.table, alignment_of(panel), colour);
  for (const std::string& line : panel.lines) text += paragraph("- ", line);
  return text + "\n";
}

std::string render_table(const Comparison& comparison, const ReportStyle& style) {
  std::string text = heading(comparison.run, style) + "\n";
  if (comparison.hunt) return text + hunt_text(comparison, style);
  const std::vector<Panel> panels = panels_of(comparison, style.details);
  const std::size_t leading = blame_of(comparison) ? 1 : 0;
  for (const Panel& panel : std::span(panels).first(leading))
    text += panel_text(panel, style.colour);
  text += rows_text(style.details ? comparison : without_rows_in_panels(comparison), style);
  for (const Panel& panel : std::span(panels).subspan(leading))
    text += panel_text(panel, style.colour);
  text += closing(comparison);
  return comparison.conclusion ? text + conclusion_text(comparison, *comparison.conclusion, style)
                               : text;
}

}  // namespace opdiff
