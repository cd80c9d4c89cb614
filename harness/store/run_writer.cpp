#include "harness/store/run_writer.hpp"

#include <fmt/core.h>

#include <random>

#include "harness/store/columns.hpp"
#include "harness/store/conclusions.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

// These columns of `results` repeat five figures, so that users' queries of them keep working.
const NamedTexts kFigureColumns = {{kFirstCall, "_first_call_ns"},
                                   {kPeakMemory, "_peak_bytes"},
                                   {kKernelTime, "_kernel_mode_ns"},
                                   {kCallTime, "_call_mode_ns"},
                                   {kEndToEndTime, "_end_to_end_mode_ns"}};

SqlValue text_or_null(const std::string& text) {
  return text.empty() ? SqlValue() : SqlValue(text);
}

template <typename Enum>
SqlValue name_or_null(const std::optional<Enum>& value) {
  return value ? SqlValue(name_of(*value)) : SqlValue();
}

std::string random_uuid() {
  std::random_device device;
  const auto bits = [&](unsigned count) { return device() >> (32 - count); };
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:04x}{:08x}", bits(32), bits(16), bits(12),
                     0x8000U | bits(14), bits(16), bits(32));
}

void insert_plan(Database& database, std::int64_t run_id, const RunPlan& plan) {
  const SqlColumns columns = {{"run_id", run_id},
                              {"rows_hash", plan.rows_hash},
                              {"identities", to_json_column(plan.identities)},
                              {"shard", plan.shard},
                              {"shards", plan.shards},
                              {"positions", to_json_column(plan.positions)},
                              {"has_whole_suites", plan.has_whole_suites ? 1 : 0},
                              {"sources", plan.sources}};
  database.insert("INSERT INTO plans", plan.night ? with_night(columns, *plan.night) : columns);
}

std::int64_t insert_run(Database& database, const RunRecord& run) {
  const std::int64_t id =
      database.insert("INSERT INTO runs", {{"uuid", run.uuid},
                                           {"verb", name_of(run.kind)},
                                           {"is_unpaired", run.is_unpaired ? 1 : 0},
                                           {"started_at", run.started_at},
                                           {"opdiff_version", run.opdiff_version},
                                           {"state", name_of(run.state)},
                                           {"suite", run.suite},
                                           {"seed", run.seed},
                                           {"threshold", run.threshold},
                                           {"cache_mode", run.cache_mode},
                                           {"timing", run.timing},
                                           {"spent_ns", run.spent_ns},
                                           {"preamble", text_or_null(run.preamble)},
                                           {"rerun_words", to_json_column(run.rerun_words)},
                                           {"warnings", to_json_column(run.warnings)}});
  for (std::size_t side = 0; side < run.builds.size(); ++side) {
    const BuildRecord& build = run.builds[side];
    database.insert("INSERT INTO builds", {{"run_id", id},
                                           {"side", name_of(kSides.at(side))},
                                           {"name", build.name},
                                           {"backend", build.backend},
                                           {"version", text_or_null(build.version)},
                                           {"library", text_or_null(build.library)},
                                           {"device", build.device},
                                           {"threads", build.threads},
                                           {"environment", to_json_column(build.environment)},
                                           {"details", to_json_column(build.details)},
                                           {"packages", to_json_column(build.packages)},
                                           {"file_hashes", to_json_column(build.file_hashes)}});
  }
  if (run.plan) insert_plan(database, id, *run.plan);
  return id;
}

}  // namespace

RunWriter::RunWriter(Database& database, RunRecord& run, const std::vector<RowResult>& rows,
                     bool is_resumed)
    : database_(database) {
  // With a write-ahead log a commit needs no fsync, which would disturb the next round. Where the
  // switch fails, the rollback journal is as safe, only slower.
  if (database_.try_write_ahead_log()) {
    database_.execute_script("PRAGMA synchronous = NORMAL");
  }
  if (!is_resumed) run.uuid = random_uuid();
  database_.write_transaction([&] {
    run.id = run_id_ = is_resumed ? run.id : insert_run(database_, run);
    write_progress(run);
    for (const RowResult& row : rows) write_new_row(run, row);
  });
}

void RunWriter::add_row(const RunRecord& run, const RowResult& row) {
  database_.write_transaction([&] { write_new_row(run, row); });
}

void RunWriter::write_new_row(const RunRecord& run, const RowResult& row) {
  row_ids_.push_back(row_id_of(database_, key_of(run, row)));
  write_result({row_ids_.size() - 1, &row});
}

// At rest the database is one file, which opens in a read-only folder too.
RunWriter::~RunWriter() {
  database_.try_script("PRAGMA journal_mode = DELETE");
}

void RunWriter::save(const RunRecord& run, const std::vector<Update>& updates) {
  database_.write_transaction([&] {
    write_progress(run);
    for (const Update& update : updates) write_result(update);
  });
}

void RunWriter::write_progress(const RunRecord& run) {
  database_.execute(
      "UPDATE runs SET state = ?, budget_ns = ?, spent_ns = ?, warnings = ? WHERE id = ?",
      {name_of(run.state), run.budget_ns, run.spent_ns, to_json_column(run.warnings), run_id_});
  database_.insert("REPLACE INTO machines",
                   {{"run_id", run_id_},
                    {"cpu", run.machine.cpu},
                    {"system", run.machine.system},
                    {"cpus", run.machine.cpus},
                    {"memory_bytes", run.machine.memory_bytes},
                    {"conditions", to_json_column(run.machine.conditions)}});
}

void RunWriter::write_result(const Update& update) {
  const RowResult& row = *update.result;
  const std::int64_t row_id = row_ids_.at(update.position);
  NamedTexts notes;
  for (const Note& note : row.notes) notes.emplace_back(name_of(note.kind), note.text);
  SqlColumns columns = {{"run_id", run_id_},
                        {"row_id", row_id},
                        {"position", static_cast<std::int64_t>(update.position)},
                        {"flops", row.flops},
                        {"bytes", row.bytes},
                        {"tolerance", row.tolerance},
                        {"share", row.share},
                        {"verdict", name_of(row.verdict)},
                        {"ratio", row.ratio},
                        {"ratio_low", row.ratio_low},
                        {"ratio_high", row.ratio_high},
                        {"proven_low", row.proven_low},
                        {"proven_high", row.proven_high},
                        {"total_ratio", row.total_ratio},
                        {"threshold", row.threshold},
                        {"rounds", row.rounds},
                        {"failed_rounds", row.failed_rounds},
                        {"decided_after_ns", row.decided_after_ns},
                        {"expected_value", row.expected_value},
                        {"value_type", name_of(row.value_type)},
                        {"lacks_reference", row.lacks_reference ? 1 : 0},
                        {"calls", row.calls},
                        {"model_role", name_of(row.role)},
                        {"callers", text_or_null(row.callers)},
                        {"reproducer", text_or_null(row.reproducer)},
                        {"sweeps", row.sweeps.empty() ? SqlValue() : to_json_column(row.sweeps)},
                        {"notes", to_json_column(notes)},
                        {"agreement", to_json_column(row.agreements)}};
  for (const Side side : kSides) {
    const SideResult& result = row.sides[side];
    const std::string name = name_of(side);
    columns.insert(columns.end(), {{name + "_status", name_or_null(result.status)},
                                   {name + "_reason", text_or_null(result.reason)},
                                   {name + "_kernel", text_or_null(result.kernel)},
                                   {name + "_error", result.error},
                                   {name + "_ns", result.call_ns},
                                   {name + "_low_ns", result.low_ns},
                                   {name + "_high_ns", result.high_ns},
                                   {name + "_value", result.value}});
    for (const auto& [figure, column] : kFigureColumns)
      columns.emplace_back(name + column, figure_of(result, figure));
  }
  database_.insert("REPLACE INTO results", columns);
  if (update.round != nullptr)
    return write_round(update.position, update.round_number, *update.round);
  database_.execute("DELETE FROM figures WHERE run_id = ? AND row_id = ?", {run_id_, row_id});
  for (const Side side : kSides) {
    int position = 0;
    for (const auto& [name, unit, value] : row.sides[side].figures)
      database_.execute("INSERT INTO figures VALUES (?, ?, ?, ?, ?, ?, ?)",
                        {run_id_, row_id, name_of(side), position++, name, name_of(unit), value});
  }
}

void RunWriter::write_round(std::size_t position, int number, const RoundSample& round) {
  database_.insert("INSERT INTO rounds",
                   {{"run_id", run_id_},
                    {"row_id", row_ids_.at(position)},
                    {"round", number},
                    {"batch_order", round.order},
                    {"base_calls", round.calls[kBase]},
                    {"new_calls", round.calls[kNew]},
                    {"base_batches_ns", to_json_column(round.batches_ns[kBase])},
                    {"new_batches_ns", to_json_column(round.batches_ns[kNew])},
                    {"failed_side", name_or_null(round.failed_side)},
                    {"failure", text_or_null(round.failure)},
                    {"base_disturbance", text_or_null(round.disturbances[kBase])},
                    {"new_disturbance", text_or_null(round.disturbances[kNew])}});
}

}  // namespace opdiff
