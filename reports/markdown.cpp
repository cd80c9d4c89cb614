#include <algorithm>

#include <fmt/core.h>

#include "harness/model/units.hpp"
#include "operators/core/enum_names.hpp"
#include "reports/escaping.hpp"
#include "reports/figures.hpp"
#include "reports/formats.hpp"
#include "reports/panel.hpp"
#include "reports/summary.hpp"
#include "reports/wording.hpp"

namespace opdiff {
namespace {

std::string milliseconds(const std::optional<double>& ns) {
  if (!ns) return "";
  const double ms = *ns / kMillisecondNs;
  return fmt::format("{:.{}f}", ms, ms >= 100 ? 1 : ms >= 1 ? 3 : ms >= 0.01 ? 4 : 6);
}

std::string verdict_text(const RunRecord& run, const RowResult& row, Footnotes& footnotes) {
  std::string words = change_and_verdict(row);
  // The founding table gives every change in percent, so that follows a factor.
  if (row.ratio && is_past_twofold(*row.ratio))
    words += ", " + format_speed_number(*row.ratio) + "%";
  return (row.verdict <= Verdict::slower ? "**" + words + "**" : words) +
         footnotes.marks_for(run, row);
}

std::vector<std::string> pass_cells(const RunRecord& run, const RowResult* row,
                                    Footnotes& footnotes) {
  if (row == nullptr) return {"", "", ""};
  const auto& [base, changed] = row->sides;
  if (run.builds.size() == 1) {
    return {run.kind == RunKind::check ? escaped(base.kernel) : milliseconds(base.call_ns),
            base.error ? format_error(*base.error) : "", verdict_text(run, *row, footnotes)};
  }
  return {milliseconds(base.call_ns), milliseconds(changed.call_ns),
          verdict_text(run, *row, footnotes)};
}

// The founding table's layout: a line a case, forward and backward side by side.
std::string case_table(const Comparison& comparison, Footnotes& footnotes) {
  const bool is_pair = comparison.run.builds.size() > 1;
  std::vector<std::string> header = {"Operator", "Inputs"};
  for (const std::string pass : {"Forward", "Backward"}) {
    header.insert(header.end(),
                  {pass + (is_pair                                 ? " base (ms)"
                           : comparison.run.kind == RunKind::check ? " kernel"
                                                                   : " (ms)"),
                   pass + (is_pair ? " new (ms)" : " error"), is_pair ? "Speed change" : "Status"});
  }
  std::string text = table_line(header) + (is_pair ? "|---|---|--:|--:|---|--:|--:|---|\n"
                                                   : "|---|---|---|--:|---|---|--:|---|\n");
  for (const CaseRows& rows : group_by_case(comparison)) {
    std::vector<std::string> cells = {escaped(rows.worst->op), escaped(inputs_of(*rows.worst))};
    for (const RowResult* row : rows.passes) {
      const std::vector<std::string> more = pass_cells(comparison.run, row, footnotes);
      cells.insert(cells.end(), more.begin(), more.end());
    }
    text += table_line(cells);
  }
  return text;
}

}  // namespace

std::string panel_markdown(const Panel& panel) {
  std::string text = "### " + escaped(panel.title) + "\n\n";
  for (const std::string& line : panel.lines) text += "- " + escaped(line) + "\n";
  if (!panel.lines.empty()) text += "\n";
  if (panel.table.size() < 2) return text;
  const std::string alignment = alignment_of(panel);
  for (const std::vector<Cell>& line : panel.table) {
    std::vector<std::string> cells(alignment.size());
    std::transform(line.begin(), line.end(), cells.begin(),
                   [](const Cell& cell) { return escaped(cell.text); });
    text += table_line(cells);
    if (&line != &panel.table.front()) continue;
    for (const char side : alignment) text += side == 'l' ? "|---" : "|--:";
    text += "|\n";
  }
  return text + "\n";
}

std::string render_markdown(const Comparison& comparison, const ReportStyle& style) {
  if (comparison.conclusion) return render_comment(comparison, *comparison.conclusion, style);
  const RunRecord& run = comparison.run;
  const Summary summary = summarise(comparison);
  std::string text = "## " + escaped(build_label(run, kBase));
  if (run.builds.size() > 1) text += " → " + escaped(build_label(run, kNew));
  text += fmt::format("\n\n**{}.** Run {}: {}.{}\n\n",
                      comparison.hunt ? hunt_headline(comparison) : summary.counts, run.id,
                      escaped(conditions_line(run)),
                      run.builds.size() > 1 ? " A positive change is faster." : "");
  for (const std::string& warning : warnings_of(run)) {
    text += "> Warning: " + escaped(warning) + "\n\n";
  }
  if (const std::string packages = differing_packages(run); !packages.empty())
    text += "Packages that differ: " + escaped(packages) + ".\n\n";
  const std::vector<Panel> panels = panels_of(comparison, style.details);
  for (const Panel& panel : panels) text += panel_markdown(panel);
  if (comparison.hunt && comparison.rows.empty()) return text;
  if (!panels.empty()) text += "### All rows\n\n";

  Footnotes footnotes;
  text += case_table(comparison, footnotes);
  for (std::size_t i = 0; i < footnotes.texts().size(); ++i) {
    text += fmt::format("{}{}. {}\n", i == 0 ? "\n" : "", i + 1, escaped(footnotes.texts()[i]));
  }
  for (const RowResult& row : comparison.rows) {
    if (const std::string figures = describe_figures(run, row); style.details && !figures.empty())
      text += "\n- " + escaped(row_name(row.case_text, row.pass) + ": " + figures) + "\n";
  }
  std::vector<std::string> means;
  for (const auto& [op, ratio] : summary.operator_ratios) {
    means.push_back(escaped(op) + " " + format_speed_change(ratio));
  }
  if (!means.empty()) text += "\nGeometric mean: " + join(means, ", ") + ".\n";
  if (!summary.worst.empty()) text += "\nWorst: " + escaped(summary.worst.front()) + ".\n";
  return summary.rerun_lines.empty() ? text
                                     : text + "\nRerun:\n\n" + command_block(summary.rerun_lines);
}

}  // namespace opdiff
