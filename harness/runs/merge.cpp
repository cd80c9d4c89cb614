#include "harness/runs/shards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "harness/store/hunts.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/store/run_writer.hpp"
#include "harness/store/samples.hpp"
#include "harness/store/schema.hpp"
#include "harness/system/log.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

struct Shard {
  Path file;
  RunRecord run;
  RunPlan plan;
  std::vector<RowResult> rows = {};
  std::optional<Hunt> hunt = {};
};

using Shards = std::map<std::int64_t, Shard>;

bool are_siblings(const RunPlan& left, const RunPlan& right) {
  return left.rows_hash == right.rows_hash && left.identities == right.identities &&
         left.shards == right.shards;
}

// A hunt finds its rows as it goes, so they have no positions yet.
bool is_shard(RunKind kind, const RunPlan& plan) {
  return kind == RunKind::hunt ? plan.shard > 0 : !plan.positions.empty();
}

// A row that several shards of a hunt have measured is taken from the first, whatever they found.
constexpr std::int64_t kRepeatedRow = -1;

void place_hunted_rows(Shard& shard, std::map<RowKey, std::int64_t>& positions) {
  for (const RowResult& row : shard.rows) {
    const auto [found, is_new] = positions.emplace(key_of(shard.run, row), std::ssize(positions));
    shard.plan.positions.push_back(is_new ? found->second : kRepeatedRow);
  }
}

void store_merged_hunt(Database& database, std::int64_t run_id, const Shards& shards) {
  Hunt whole;
  std::set<std::size_t> positions;
  for (const auto& [number, shard] : shards) {
    if (!shard.hunt) continue;
    whole.operators = shard.hunt->operators;
    for (const Trial& trial : shard.hunt->trials) {
      positions.insert(whole.trials.size());
      whole.trials.push_back(trial);
    }
  }
  save_hunt(database, run_id, whole, positions);
}

// The latest first. A task that died before it stored anything leaves a shard missing.
std::vector<Shard> shards_in(const std::vector<Path>& files) {
  std::vector<Shard> shards;
  for (const Path& file : files) {
    std::error_code failure;
    if (std::filesystem::file_size(file, failure) == 0 || failure) {
      log_warning(file.string() + " is no database, or an empty one");
      continue;
    }
    Database database = open_store(file, Access::existing);
    const std::size_t before = shards.size();
    for (const RunRecord& run : planned_runs(database)) {
      if (run.plan && is_shard(run.kind, *run.plan) && run.plan->shards <= kMostShards)
        shards.push_back({file, run, *run.plan});
    }
    if (shards.size() == before)
      log_warning(file.string() + " holds no run that was made with --shard");
  }
  if (shards.empty())
    throw InputError("there is no shard to merge; name the databases of runs with --shard I/N");
  std::ranges::stable_sort(
      shards, [](auto& left, auto& right) { return left.run.started_at > right.run.started_at; });
  return shards;
}

// Never by what a shard found: that would be a second chance of a false alarm.
Shards latest_siblings(const std::vector<Shard>& all) {
  const Shard& latest = all.front();
  Shards chosen;
  std::set<Path> fitting;
  for (const Shard& shard : all) {
    if (!are_siblings(shard.plan, latest.plan)) continue;
    chosen.emplace(shard.plan.shard, shard);
    fitting.insert(shard.file);
  }
  for (const Shard& shard : all) {
    if (fitting.contains(shard.file)) continue;
    throw InputError(fmt::format("{} is no shard of the run in {}: its {}; leave one of them out",
                                 shard.file.string(), latest.file.string(),
                                 shard.plan.identities != latest.plan.identities
                                     ? "builds are others"
                                 : shard.plan.shards != latest.plan.shards
                                     ? "number of shards is another"
                                     : "command, rows, thresholds or timing are others"));
  }
  std::map<RowKey, std::int64_t> hunted_rows;
  for (auto& [number, shard] : chosen) {
    Database database = open_store(shard.file, Access::existing);
    Comparison comparison = load_comparison(database, shard.run.id);
    shard.run = comparison.run;
    shard.rows = std::move(comparison.rows);
    shard.hunt = std::move(comparison.hunt);
    if (shard.run.kind == RunKind::hunt) place_hunted_rows(shard, hunted_rows);
    if (shard.rows.size() != shard.plan.positions.size())
      throw InputError(shard.file.string() + " has lost rows; run that shard again");
  }
  return chosen;
}

std::string shortfall_of(const Shards& shards) {
  const std::int64_t count = shards.begin()->second.plan.shards;
  std::vector<std::string> missing;
  std::vector<std::string> unfinished;
  for (std::int64_t number = 1; number <= count; ++number) {
    const auto found = shards.find(number);
    if (found == shards.end()) {
      missing.push_back(fmt::format("{}/{}", number, count));
    } else if (found->second.run.state != RunState::finished) {
      unfinished.push_back(fmt::format("{}/{}", number, count));
    }
  }
  std::vector<std::string> parts;
  if (!missing.empty()) parts.push_back("missing shards: " + join(missing, ", "));
  if (!unfinished.empty()) parts.push_back("unfinished shards: " + join(unfinished, ", "));
  return join(parts, "; ");
}

RunRecord merged_record(const Shards& shards, const std::string& shortfall) {
  const Shard& first = shards.begin()->second;
  RunRecord run = first.run;
  RunPlan plan = first.plan;
  run.id = plan.shard = 0;
  run.state = RunState::running;
  run.spent_ns = 0;
  run.budget_ns.reset();
  run.warnings.clear();
  plan.positions.clear();
  std::set<std::string> warnings;
  for (const auto& [number, shard] : shards) {
    plan.sources +=
        fmt::format("{} {} {:.0f};", shard.run.uuid, name_of(shard.run.state), shard.run.spent_ns);
    run.started_at = std::min(run.started_at, shard.run.started_at);
    run.spent_ns += shard.run.spent_ns;
    if (shard.run.budget_ns) run.budget_ns = run.budget_ns.value_or(0) + *shard.run.budget_ns;
    for (const std::string& warning : shard.run.warnings) {
      if (warnings.insert(warning).second)
        run.warnings.push_back(fmt::format("shard {}: {}", number, warning));
    }
    if (processors_of(shard.run) != processors_of(run))
      run.warnings.push_back(
          fmt::format("shard {} ran on another processor: {}", number, processors_of(shard.run)));
  }
  if (!shortfall.empty()) run.warnings.push_back(shortfall);
  plan.sources = hash_text(plan.sources);
  run.plan = plan;
  return run;
}

void store_merged(Database& database, RunRecord& run, const Shards& shards, RunState state) {
  std::map<std::int64_t, const RowResult*> by_position;
  for (const auto& [number, shard] : shards) {
    for (std::size_t row = 0; row < shard.rows.size(); ++row)
      by_position[shard.plan.positions[row]] = &shard.rows[row];
  }
  by_position.erase(kRepeatedRow);
  std::vector<RowResult> rows;
  std::map<std::int64_t, std::size_t> places;
  for (const auto& [position, row] : by_position) {
    places[position] = rows.size();
    rows.push_back(*row);
  }
  RunWriter writer(database, run, rows);
  for (const auto& entry : shards) {
    const Shard& shard = entry.second;
    Database source = open_store(shard.file, Access::existing);
    database.write_transaction([&] {
      read_samples(
          source, shard.run.id, [&](std::size_t row, int round, const RoundSample& sample) {
            if (round <= shard.rows.at(row).rounds && shard.plan.positions[row] != kRepeatedRow)
              writer.write_round(places.at(shard.plan.positions[row]), round, sample);
          });
    });
  }
  if (run.kind == RunKind::hunt) store_merged_hunt(database, run.id, shards);
  run.state = state;
  writer.save(run, {});
}

}  // namespace

Merged merge_shards(const std::vector<Path>& files, Database& database) {
  const Shards shards = latest_siblings(shards_in(files));
  const std::string shortfall = shortfall_of(shards);
  RunRecord run = merged_record(shards, shortfall);
  const RunPlan plan = run.plan.value_or(RunPlan());
  std::vector<std::int64_t> superseded;
  for (const RunRecord& earlier : planned_runs(database)) {
    if (!earlier.plan || earlier.plan->shard != 0 || !are_siblings(*earlier.plan, plan)) continue;
    if (earlier.plan->sources == plan.sources && earlier.state != RunState::running)
      return {earlier.id, false, shortfall};
    if (earlier.state == RunState::running ||
        (earlier.state == RunState::interrupted && shortfall.empty()))
      superseded.push_back(earlier.id);
  }
  store_merged(database, run, shards,
               shortfall.empty() ? RunState::finished : RunState::interrupted);
  for (const std::int64_t id : superseded) database.execute("DELETE FROM runs WHERE id = ?", {id});
  return {run.id, true, shortfall};
}

}  // namespace opdiff
