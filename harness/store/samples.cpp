#include "harness/store/samples.hpp"

#include "harness/statistics/judgement.hpp"
#include "harness/store/columns.hpp"
#include "operators/core/enum_names.hpp"

#include <cmath>

namespace opdiff {
namespace {

RoundSample sample_from(const SqlRow& row) {
  RoundSample sample;
  for (const Side side : kSides) {
    const std::string name = side == kBase ? "base" : "new";
    sample.calls[side] = row.integer(name + "_calls");
    sample.batches_ns[side] = integers_from_column(row.text(name + "_batches_ns"));
    sample.disturbances[side] = row.text(name + "_disturbance");
  }
  sample.order = row.text("batch_order");
  sample.failure = row.text("failure");
  if (const std::string side = row.text("failed_side"); !side.empty())
    sample.failed_side = parse_name<Side>(side, "side");
  if (!sample.failed_side && sample.batches_ns[kBase].empty() && sample.batches_ns[kNew].empty())
    throw InputError("a stored round has no times; restore the database from a copy");
  return sample;
}

}  // namespace

void read_samples(Database& database, std::int64_t run_id, const SampleVisitor& visit) {
  database.query(
      "SELECT rounds.*, position FROM results JOIN rounds USING (run_id, row_id) "
      "WHERE run_id = ? ORDER BY row_id, round",
      {run_id}, [&](const SqlRow& row) {
        visit(static_cast<std::size_t>(row.integer("position")),
              static_cast<int>(row.integer("round")), sample_from(row));
      });
}

void load_round_times(Database& database, Comparison& comparison) {
  read_samples(database, comparison.run.id,
               [&](std::size_t position, int /*round*/, const RoundSample& sample) {
                 if (sample.batches_ns[kBase].empty()) return;
                 const auto observation = observe(sample);
                 if (!observation) return;
                 comparison.rows.at(position).round_times.push_back(
                     {observation->call_ns, std::exp(observation->typical)});
               });
}

Pruned prune_samples(Database& database, std::int64_t kept_runs,
                     const std::string& started_before) {
  std::vector<std::int64_t> old_runs;
  database.query(
      "SELECT id FROM (SELECT id, started_at FROM runs ORDER BY id DESC LIMIT -1 OFFSET ?) "
      "WHERE started_at < ? AND EXISTS (SELECT 1 FROM rounds WHERE run_id = id)",
      {kept_runs, started_before},
      [&](const SqlRow& row) { old_runs.push_back(row.integer("id")); });
  Pruned pruned{old_runs.size()};
  // A transaction for each, so that a run which is being written never waits long.
  for (const std::int64_t run_id : old_runs) {
    database.write_transaction([&] {
      database.execute("DELETE FROM rounds WHERE run_id = ?", {run_id});
      pruned.rounds +=
          static_cast<std::size_t>(database.query_integer("SELECT changes()").value_or(0));
    });
  }
  // Where it is busy or the disk is full, later runs use the freed pages.
  if (database.query_integer("PRAGMA freelist_count") > 0) database.try_script("VACUUM");
  return pruned;
}

}  // namespace opdiff
