// Words a hunt's causes and what it covered, for every format.

#include <fmt/format.h>
#include <set>
#include <span>

#include "harness/model/causes.hpp"
#include "harness/model/shell.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/core/text.hpp"
#include "reports/json_values.hpp"
#include "reports/panel.hpp"
#include "reports/wording.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kCausesInFull = 12;
constexpr std::size_t kNamesListed = 8;

std::string some_of(const std::vector<std::string>& names, bool details) {
  if (details || names.size() <= kNamesListed) return join(names, ", ");
  return fmt::format("{} and {} more", fmt::join(std::span(names).first(kNamesListed), ", "),
                     names.size() - kNamesListed);
}

const RowResult& slowest_row(const Cause& cause) {
  return **std::ranges::max_element(cause.rows, {}, &RowResult::ratio);
}

std::string cause_title(const Cause& cause) {
  const RowResult& smallest = *cause.rows.front();
  const std::string what = cause.kind == Outcome::slower
                               ? (cause.rows.size() > 1 ? "up to " : "") +
                                     format_slowdown(slowest_row(cause).ratio.value_or(1))
                               : name_of(smallest.sides[kNew].status.value_or(Status::failed));
  return some_of(cause.operators, false) + ": " + what;
}

std::string cause_row_text(const RunRecord& run, const RowResult& row) {
  const std::string name = row_name(row.case_text, row.pass);
  if (row.verdict != Verdict::slower) return name + ": " + reason_of(run, row);
  return fmt::format("{}, {} -> {}, {}", name, format_time(row.sides[kBase].call_ns.value_or(0)),
                     format_time(row.sides[kNew].call_ns.value_or(0)),
                     format_slowdown(row.ratio.value_or(1)));
}

Panel cause_panel(const RunRecord& run, const Cause& cause, std::size_t number, bool details) {
  Panel panel{fmt::format("{}. {}", number, cause_title(cause)),
              {"smallest: " + cause_row_text(run, *cause.rows.front())},
              {{""}}};
  if (!cause.kernel_change.empty())
    panel.lines.push_back("its kernel changed: " + cause.kernel_change);
  for (const RowResult* row : std::span(cause.rows).subspan(1)) {
    if (details || row == &slowest_row(cause))
      panel.lines.push_back("also: " + cause_row_text(run, *row));
  }
  if (!cause.function.empty()) panel.lines.push_back("the greatest loss: " + cause.function);
  if (has_note(*cause.rows.front(), NoteKind::on_reference_kernel))
    panel.lines.emplace_back("both builds run it on a reference kernel, which models seldom meet");
  panel.lines.push_back(fmt::format("{} proven; {} looked like it",
                                    counted(cause.rows.size(), "case"),
                                    counted(cause.leads, "screened case")));
  return panel;
}

Panel coverage_panel(const Comparison& comparison, bool details) {
  const Coverage coverage = coverage_of(comparison);
  Panel panel{"What was covered",
              {fmt::format("{} of {}, on {}, with seed {}", counted(coverage.tried, "case"),
                           counted(coverage.operators.size(), "operator"),
                           counted(coverage.kernels, "kernel"), comparison.run.seed)},
              {{""}}};
  const auto mention = [&](std::size_t count, const char* noun, const std::string& what) {
    if (count > 0) panel.lines.push_back(counted(count, noun) + what);
  };
  mention(coverage.uncalled.size(), "operator",
          " had no case that could be called: " + some_of(coverage.uncalled, details));
  mention(coverage.unreached.size(), "operator",
          " had no turn: " + some_of(coverage.unreached, details));
  mention(coverage.unsupported, "further case", " that base does not support");
  mention(coverage.too_costly, "further case", " that would have taken too long");
  mention(coverage.base_faults, "case", " that looked wrong or failed in base alone");
  mention(coverage.open_families, "lead",
          fmt::format(" that there was no time to prove or refute; repeat the command with "
                      "--resume {} and a larger --budget",
                      comparison.run.id));
  return panel;
}

Json cause_json(const Cause& cause) {
  const RowResult& smallest = *cause.rows.front();
  std::vector<std::string> cases;
  for (const RowResult* row : cause.rows) {
    if (std::ranges::count(cases, row->case_text) == 0) cases.push_back(row->case_text);
  }
  return {{"kind", cause.kind == Outcome::shared_fault
                       ? name_of(smallest.sides[kNew].status.value_or(Status::failed))
                       : name_of(cause.kind)},
          {"case", smallest.case_text},
          {"pass", name_of(smallest.pass)},
          {"cases", cases},
          {"operators", cause.operators},
          {"ratio", cause.kind == Outcome::slower ? or_null(slowest_row(cause).ratio) : Json()},
          {"reason", or_null(smallest.sides[kNew].reason)},
          {"kernel_change", or_null(cause.kernel_change)},
          {"function", or_null(cause.function)},
          {"leads", cause.leads}};
}

}  // namespace

std::string hunt_headline(const Comparison& comparison) {
  const std::vector<Cause> causes = causes_of(comparison);
  std::vector<std::string> parts;
  std::size_t total = 0;
  for (const Outcome kind : {Outcome::failed, Outcome::wrong, Outcome::slower}) {
    const auto count = static_cast<std::size_t>(std::ranges::count(causes, kind, &Cause::kind));
    if (count > 0) parts.push_back(fmt::format("{} {}", count, name_of(kind)));
    total += count;
  }
  const std::string tried = counted(coverage_of(comparison).tried, "case");
  return total == 0
             ? "No regression was proven in " + tried
             : fmt::format("{} in {}: {}", counted(total, "cause"), tried, join(parts, ", "));
}

std::string explain_command(const Comparison& comparison) {
  for (const Cause& cause : causes_of(comparison)) {
    if (cause.kind != Outcome::slower) continue;
    return shell_command(
        {"opdiff", "explain", std::to_string(comparison.run.id), cause.rows.front()->case_text});
  }
  return "";
}

std::vector<Panel> hunt_panels(const Comparison& comparison, bool details) {
  std::vector<Panel> panels;
  Panel further{"Further causes, which --details shows in full", {}, {{""}}};
  Panel shared{"Faults that both builds share", {}, {{""}}};
  std::size_t number = 0;
  for (const Cause& cause : causes_of(comparison)) {
    if (cause.kind == Outcome::shared_fault) {
      // A crash is listed even where a smaller case is only wrong.
      std::set<std::optional<Status>> listed;
      for (const RowResult* row : cause.rows) {
        if (listed.insert(row->sides[kNew].status).second)
          shared.lines.push_back(cause_row_text(comparison.run, *row));
      }
    } else if (++number <= kCausesInFull || details) {
      panels.push_back(cause_panel(comparison.run, cause, number, details));
    } else {
      further.lines.push_back(
          fmt::format("{}. {}", number, cause_row_text(comparison.run, *cause.rows.front())));
    }
  }
  for (const Panel& panel : {further, shared}) {
    if (!panel.lines.empty()) panels.push_back(panel);
  }
  panels.push_back(coverage_panel(comparison, details));
  return panels;
}

void add_hunt_fields(Json& json, const Comparison& comparison) {
  const Coverage coverage = coverage_of(comparison);
  json["tried"] = coverage.tried;
  json["causes"] = json["shared_faults"] = Json::array();
  for (const Cause& cause : causes_of(comparison))
    json[cause.kind == Outcome::shared_fault ? "shared_faults" : "causes"].push_back(
        cause_json(cause));
  json["coverage"] = {
      {"operators", coverage.operators},     {"uncalled", coverage.uncalled},
      {"unreached", coverage.unreached},     {"kernels", coverage.kernels},
      {"unsupported", coverage.unsupported}, {"too_costly", coverage.too_costly},
      {"base_faults", coverage.base_faults}, {"open_leads", coverage.open_families}};
}

}  // namespace opdiff
