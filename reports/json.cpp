#include "operators/core/enum_names.hpp"
#include "reports/figures.hpp"
#include "reports/formats.hpp"
#include "reports/json_values.hpp"
#include "reports/wording.hpp"

namespace opdiff {
namespace {

Json object_of(const NamedTexts& entries) {
  Json object = Json::object();
  for (const auto& [name, text] : entries) object[name] = text;
  return object;
}

Json build_json(const BuildRecord& build) {
  Json json = {{"name", build.name},
               {"version", or_null(build.version)},
               {"library", or_null(build.library)},
               {"backend", build.backend},
               {"device", build.device},
               {"threads", build.threads},
               {"environment", object_of(build.environment)},
               {"details", object_of(build.details)},
               {"file_hashes", object_of(build.file_hashes)}};
  if (!build.packages.empty()) json["packages"] = object_of(build.packages);
  return json;
}

// A side that makes no copies has one time for all three modes.
Json modes_json(const SideResult& side) {
  if (!side.call_ns && !figure_of(side, kCallTime)) return {};
  const auto time_ns = [&](const char* name) {
    return figure_of(side, name).value_or(side.call_ns.value_or(0));
  };
  return {{"kernel", time_ns(kKernelTime)},
          {"call", time_ns(kCallTime)},
          {"end-to-end", time_ns(kEndToEndTime)}};
}

Json row_json(const RunRecord& run, const RowResult& row) {
  Json json = {{"case", row.case_text},
               {"op", row.op},
               {"pass", name_of(row.pass)},
               {"verdict", name_of(row.verdict)}};
  const auto add_sides = [&](const std::string& suffix, auto value_of) {
    for (const Side side : kSides) json[name_of(side) + suffix] = value_of(row.sides[side]);
  };
  add_sides("_ns", [](auto& side) { return or_null(side.call_ns); });
  json["ratio"] = or_null(row.ratio);
  json["ratio_low"] = or_null(row.ratio_low);
  json["ratio_high"] = or_null(row.ratio_high);
  if (row.total_ratio) json["total_ratio"] = *row.total_ratio;
  json["rounds"] = row.rounds;
  add_sides("_status",
            [](auto& side) { return or_null(side.status ? name_of(*side.status) : ""); });
  json["reason"] = or_null(reason_of(run, row));
  add_sides("_error", [](auto& side) { return or_null(side.error); });
  add_sides("_kernel", [](auto& side) { return or_null(side.kernel); });
  add_sides("_first_call_ns", [](auto& side) { return or_null(figure_of(side, kFirstCall)); });
  add_sides("_peak_bytes", [](auto& side) { return or_null(figure_of(side, kPeakMemory)); });
  add_sides("_modes_ns", modes_json);
  for (const Side side : kSides) {
    for (const Figure& figure : further_figures(row.sides[side]))
      json[name_of(side) + "_" + field_name(figure)] = figure.value;
  }
  json["agreement"] = Json::array();
  for (const auto& [output, digits] : row.agreements) {
    json["agreement"].push_back(
        {{"output", output}, {"bit_for_bit", !digits}, {"digits", or_null(digits)}});
  }
  add_sides("_low_ns", [](auto& side) { return or_null(side.low_ns); });
  add_sides("_high_ns", [](auto& side) { return or_null(side.high_ns); });
  add_sides("_value", [](auto& side) { return or_null(side.value); });
  json["expected_value"] = or_null(row.expected_value);
  json["calls"] = or_null(row.calls);
  if (row.role != ModelRole::plain) json["role"] = name_of(row.role);
  if (is_part(row)) json["callers"] = row.callers;
  json["threads"] = row.threads;
  json["flops"] = row.flops;
  json["bytes"] = row.bytes;
  json["tolerance"] = row.tolerance;
  json["share"] = row.share;
  json["threshold"] = row.threshold;
  json["failed_rounds"] = row.failed_rounds;
  json["decided_after_ns"] = or_null(row.decided_after_ns);
  json["notes"] = Json::array();
  for (const Note& note : row.notes) {
    json["notes"].push_back({{"kind", name_of(note.kind)}, {"text", note.text}});
  }
  return json;
}

void add_conclusion(Json& json, const Conclusion& conclusion) {
  json["exit_code"] = conclusion.exit_code;
  if (const auto& night = conclusion.night) {
    json["series"] = night->series;
    json["revision"] = night->revision;
    json["date"] = night->date;
  }
  json["notices"] = conclusion.notices;
  json["findings"] = Json::array();
  for (const Finding& finding : conclusion.findings) {
    json["findings"].push_back({{"case", finding.row.case_text},
                                {"pass", name_of(finding.row.pass)},
                                {"threads", finding.row.threads},
                                {"kind", name_of(finding.kind)},
                                {"state", name_of(finding.state)},
                                {"ratio", or_null(finding.ratio)},
                                {"since", or_null(finding.since)},
                                {"after", or_null(finding.after)},
                                {"remark", or_null(finding.remark)}});
    Json& added = json["findings"].back();
    if (!finding.commits.empty()) added["commits"] = finding.commits;
    if (!finding.bisect_command.empty()) added["bisect_command"] = finding.bisect_command;
  }
}

}  // namespace

std::string render_json(const Comparison& comparison, const ReportStyle& /*style*/) {
  const RunRecord& run = comparison.run;
  Json json = {{"format", kJsonFormat},
               {"run", run.id},
               {"uuid", run.uuid},
               {"verb", name_of(run.kind)},
               {"paired", run.builds.size() > 1 && !run.is_unpaired},
               {"state", name_of(run.state)},
               {"started_at", run.started_at},
               {"opdiff_version", run.opdiff_version},
               {"suite", or_null(run.suite)},
               {"seed", run.seed},
               {"threshold", run.threshold},
               {"cache_mode", run.cache_mode},
               {"timing", run.timing},
               {"budget_ns", or_null(run.budget_ns)},
               {"spent_ns", run.spent_ns},
               {"warnings", warnings_of(run)},
               {"machine",
                {{"cpu", run.machine.cpu},
                 {"system", run.machine.system},
                 {"cpus", run.machine.cpus},
                 {"memory_bytes", run.machine.memory_bytes},
                 {"conditions", object_of(run.machine.conditions)}}},
               {"base", build_json(run.builds.at(kBase))},
               {"new", run.builds.size() > 1 ? build_json(run.builds[kNew]) : Json()}};
  if (comparison.conclusion) add_conclusion(json, *comparison.conclusion);
  if (comparison.hunt) add_hunt_fields(json, comparison);
  add_panel_fields(json, comparison);
  json["rows"] = Json::array();
  for (const RowResult& row : comparison.rows) json["rows"].push_back(row_json(run, row));
  return json_text(json);
}

}  // namespace opdiff
