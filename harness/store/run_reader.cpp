#include "harness/store/run_reader.hpp"

#include <algorithm>

#include "harness/store/columns.hpp"
#include "harness/store/conclusions.hpp"
#include "harness/store/hunts.hpp"
#include "harness/store/trainings.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kShortestUuidPrefix = 8;

RunRecord run_from(const SqlRow& row) {
  RunRecord run;
  run.id = row.integer("id");
  run.uuid = row.text("uuid");
  run.kind = parse_name<RunKind>(row.text("verb"), "kind of run");
  run.is_unpaired = row.integer("is_unpaired") != 0;
  run.started_at = row.text("started_at");
  run.opdiff_version = row.text("opdiff_version");
  run.state = parse_name<RunState>(row.text("state"), "state of a run");
  run.suite = row.text("suite");
  run.preamble = row.text("preamble");
  run.seed = row.integer("seed");
  run.threshold = row.real("threshold").value_or(0);
  run.cache_mode = row.text("cache_mode");
  run.timing = row.text("timing");
  run.budget_ns = row.real("budget_ns");
  run.spent_ns = row.real("spent_ns").value_or(0);
  run.rerun_words = list_from_column(row.text("rerun_words"));
  run.warnings = list_from_column(row.text("warnings"));
  run.machine = {row.text("cpu"), row.text("system"), static_cast<int>(row.integer("cpus")),
                 row.integer("memory_bytes"), map_from_column(row.text("conditions"))};
  return run;
}

BuildRecord build_from(const SqlRow& row) {
  return {row.text("name"),
          row.text("backend"),
          row.text("version"),
          row.text("library"),
          row.text("device"),
          static_cast<int>(row.integer("threads")),
          map_from_column(row.text("environment")),
          map_from_column(row.text("details")),
          map_from_column(row.text("file_hashes")),
          map_from_column(row.text("packages"))};
}

SideResult side_from(const SqlRow& row, const std::string& side) {
  const std::string status = row.text(side + "_status");
  return {status.empty() ? std::nullopt : std::optional(parse_name<Status>(status, "status")),
          row.text(side + "_reason"),
          row.text(side + "_kernel"),
          row.real(side + "_error"),
          row.real(side + "_ns"),
          {},
          row.real(side + "_low_ns"),
          row.real(side + "_high_ns"),
          row.real(side + "_value")};
}

RowResult result_from(const RunRecord& run, const SqlRow& row) {
  RowResult result;
  result.case_text = row.text("case_text");
  result.op = row.text("op");
  result.pass = parse_name<Pass>(row.text("pass"), "pass");
  result.threads = static_cast<int>(row.integer("threads"));
  result.flops = row.real("flops").value_or(0);
  result.bytes = row.real("bytes").value_or(0);
  result.tolerance = row.real("tolerance").value_or(0);
  result.share = row.real("share").value_or(0);
  for (const Side side : kSides) result.sides[side] = side_from(row, name_of(side));
  result.verdict = parse_name<Verdict>(row.text("verdict"), "verdict");
  result.ratio = row.real("ratio");
  result.ratio_low = row.real("ratio_low");
  result.ratio_high = row.real("ratio_high");
  result.proven_low = row.real("proven_low");
  result.proven_high = row.real("proven_high");
  result.total_ratio = row.real("total_ratio");
  result.threshold = row.real("threshold").value_or(run.threshold);
  result.rounds = static_cast<int>(row.integer("rounds"));
  result.failed_rounds = static_cast<int>(row.integer("failed_rounds"));
  result.decided_after_ns = row.real("decided_after_ns");
  result.expected_value = row.real("expected_value");
  result.value_type = parse_name<ElementType>(row.text("value_type"), "type");
  result.lacks_reference = row.integer("lacks_reference") != 0;
  result.calls = row.real("calls");
  result.role = parse_name<ModelRole>(row.text("model_role"), "role in a model");
  result.callers = row.text("callers");
  result.reproducer = row.text("reproducer");
  result.sweeps = sweeps_from_column(row.text("sweeps"));
  result.agreements = agreements_from_column(row.text("agreement"));
  for (const auto& [kind, text] : map_from_column(row.text("notes"))) {
    result.notes.push_back({parse_name<NoteKind>(kind, "kind of note"), text});
  }
  return result;
}

std::vector<RowResult> load_rows(Database& database, const RunRecord& run) {
  std::vector<RowResult> rows;
  database.query(
      "SELECT * FROM results JOIN row_keys ON id = row_id WHERE run_id = ? ORDER BY position",
      {run.id}, [&](const SqlRow& row) {
        RowResult& result = rows.emplace_back(result_from(run, row));
        database.query(
            "SELECT * FROM figures WHERE run_id = ? AND row_id = ? ORDER BY side, position",
            {run.id, row.integer("row_id")}, [&](const SqlRow& figure) {
              result.sides[parse_name<Side>(figure.text("side"), "side")].figures.push_back(
                  {figure.text("name"), parse_name<Unit>(figure.text("unit"), "unit"),
                   figure.real("value").value_or(0)});
            });
      });
  return rows;
}

RunPlan plan_from(const SqlRow& row) {
  return {row.text("rows_hash"),
          list_from_column(row.text("identities")),
          row.integer("shard"),
          row.integer("shards"),
          integers_from_column(row.text("positions")),
          row.integer("has_whole_suites") != 0,
          row.text("series").empty() ? std::nullopt : std::optional(night_from(row)),
          row.text("sources")};
}

}  // namespace

std::int64_t find_run(Database& database, const std::string& reference) {
  // A night's confirmations are stored after it.
  const auto latest = database.query_integer("SELECT max(id) FROM runs WHERE verb != 'confirm'");
  const std::string name = database.path().string();
  if (!latest) throw InputError(name + " holds no run yet; 'opdiff compare' adds one");
  if (equal_ignoring_case(reference, "latest")) return *latest;
  auto found =
      database.query_integer("SELECT id FROM runs WHERE id = ?", {parse_integer(reference)});
  if (!found && reference.size() >= kShortestUuidPrefix) {
    found = database.query_integer("SELECT id FROM runs WHERE instr(uuid, ?) = 1",
                                   {lower_case(reference)});
  }
  if (found) return *found;
  throw InputError(name + " has no run " + in_quotes(reference) + "; its latest is " +
                   std::to_string(*latest) + ", and 'opdiff list runs' shows all");
}

RunRecord load_run(Database& database, std::int64_t run_id) {
  RunRecord run;
  database.query("SELECT * FROM runs JOIN machines ON run_id = id WHERE id = ?", {run_id},
                 [&](const SqlRow& row) { run = run_from(row); });
  database.query("SELECT * FROM builds WHERE run_id = ? ORDER BY side LIMIT 2", {run_id},
                 [&](const SqlRow& row) { run.builds.push_back(build_from(row)); });
  database.query("SELECT * FROM plans WHERE run_id = ?", {run_id},
                 [&](const SqlRow& row) { run.plan = plan_from(row); });
  if (run.builds.empty()) {
    throw InputError("run " + std::to_string(run_id) + " of " + database.path().string() +
                     " has lost its builds; restore the database from a copy");
  }
  return run;
}

Comparison load_comparison(Database& database, std::int64_t run_id) {
  Comparison comparison;
  database.read_transaction([&] {
    comparison.run = load_run(database, run_id);
    comparison.rows = load_rows(database, comparison.run);
    comparison.conclusion = load_conclusion(database, run_id);
    comparison.training = load_training(database, run_id);
    comparison.step_log = load_step_log(database, run_id);
    comparison.hunt = load_hunt(database, run_id);
  });
  return comparison;
}

std::vector<RunRecord> planned_runs(Database& database) {
  std::vector<RunRecord> runs;
  database.query("SELECT run_id FROM plans ORDER BY run_id DESC", {}, [&](const SqlRow& row) {
    runs.push_back(load_run(database, row.integer("run_id")));
  });
  return runs;
}

std::vector<RunListing> list_runs(Database& database) {
  std::vector<RunListing> listings;
  database.query("SELECT id FROM runs ORDER BY id", {}, [&](const SqlRow& run) {
    RunListing listing{load_run(database, run.integer("id")), {}};
    database.query("SELECT verdict, count(*) AS n FROM results WHERE run_id = ? GROUP BY verdict",
                   {listing.run.id}, [&](const SqlRow& row) {
                     listing.verdict_counts.emplace_back(
                         parse_name<Verdict>(row.text("verdict"), "verdict"), row.integer("n"));
                   });
    std::sort(listing.verdict_counts.begin(), listing.verdict_counts.end());
    listings.push_back(std::move(listing));
  });
  return listings;
}

}  // namespace opdiff
