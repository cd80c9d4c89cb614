// Writes a run's cases as a suite. A model's calls then hold shapes and types, and no weights.

#include <fmt/format.h>

#include "harness/model/causes.hpp"
#include "harness/model/printable.hpp"
#include "operators/core/case.hpp"
#include "operators/core/enum_names.hpp"
#include "reports/formats.hpp"
#include "reports/json_values.hpp"

namespace opdiff {
namespace {

// JSON's strings are YAML's too.
std::string yaml_text(const std::string& text) {
  return printable_json(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

// It is empty for a row that only its script, its model or its program can run.
std::string suite_entry(const RowResult& row) {
  const bool is_listed = row.lacks_reference && row.bytes == 0 && !row.op.starts_with("aten.");
  if (is_listed || row.role == ModelRole::kernel || has_note(row, NoteKind::foreign)) return "";
  const CaseRequest request = parse_case(row.case_text);
  std::string text = "  - {op: " + yaml_text(request.op);
  for (const auto& [name, value] : request.params)
    text += fmt::format(", {}: {}", yaml_text(name), yaml_text(value));
  text += ", pass: " + name_of(row.pass);
  if (row.calls) text += fmt::format(", calls: {}", *row.calls);
  return text + "}" + (row.callers.empty() ? "" : "  # " + printable(row.callers)) + "\n";
}

std::string findings_suite(const Comparison& hunt) {
  std::string entries;
  std::size_t number = 0;
  for (const Cause& cause : causes_of(hunt)) {
    if (cause.kind == Outcome::shared_fault) continue;
    entries +=
        fmt::format("  # Cause {}: {}{}\n", ++number, name_of(cause.kind),
                    cause.kernel_change.empty() ? "" : ", " + printable(cause.kernel_change));
    for (const RowResult* row : cause.rows) entries += suite_entry(*row);
  }
  return "description: " +
         yaml_text("What a hunt found between " + hunt.run.builds.front().name + " and " +
                   hunt.run.builds.back().name) +
         (entries.empty() ? "\ncases: []\n" : "\ncases:\n" + entries);
}

}  // namespace

std::string render_suite(const Comparison& comparison, const ReportStyle& /*style*/) {
  if (comparison.hunt) return findings_suite(comparison);
  std::string entries;
  std::string left_out;
  for (const RowResult& row : comparison.rows) {
    const std::string entry = suite_entry(row);
    entries += entry;
    if (!entry.empty() || row.role == ModelRole::model) continue;
    left_out += "#   " + printable(row.case_text) +
                (row.calls ? fmt::format("  calls: {}\n", *row.calls) : "\n");
  }
  return "description: " + yaml_text("The cases of " + comparison.run.suite) +
         (entries.empty() ? "\ncases: []\n" : "\ncases:\n" + entries) +
         (left_out.empty() ? "" : "# These rows cannot run without their file:\n" + left_out);
}

}  // namespace opdiff
