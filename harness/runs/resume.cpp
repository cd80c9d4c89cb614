#include "harness/runs/run.hpp"

#include <fmt/format.h>

#include "harness/model/shell.hpp"
#include "harness/model/units.hpp"
#include "harness/store/conclusions.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/store/samples.hpp"
#include "harness/system/log.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

// Empty if it is the same run.
std::string difference_between(const RunRecord& stored, const RunRecord& run) {
  if (!stored.plan || !run.plan || stored.plan->shard == 0)
    return "it was not measured here as one run";
  if (stored.kind != run.kind) return "it was made by " + name_of(stored.kind);
  if (stored.plan->identities != run.plan->identities)
    return "its builds were others, or have changed";
  if (stored.plan->shard != run.plan->shard || stored.plan->shards != run.plan->shards)
    return fmt::format("it is shard {}/{}", stored.plan->shard, stored.plan->shards);
  if (stored.plan->rows_hash != run.plan->rows_hash)
    return "its rows, thresholds or timing were others";
  if (stored.builds.front().threads != run.builds.front().threads ||
      stored.builds.back().threads != run.builds.back().threads)
    return "it had " + counted(stored.builds.back().threads, "thread");
  if (processors_of(stored) != processors_of(run))
    return "it ran on another processor, " + processors_of(stored);
  return "";
}

std::optional<std::int64_t> unfinished_twin(Database& database, const RunRecord& run) {
  for (const RunRecord& stored : planned_runs(database)) {
    if (!difference_between(stored, run).empty()) continue;
    if (stored.state == RunState::finished) break;
    return stored.id;
  }
  return std::nullopt;
}

[[noreturn]] void refuse_resuming(const RunRecord& stored, const std::string& why) {
  throw InputError(
      fmt::format("--resume: run {} cannot go on, as {}. Repeat its command with its choice of "
                  "rows, or start afresh; it was: {}",
                  stored.id, why, shell_command(stored.rerun_words)));
}

}  // namespace

std::optional<Comparison> find_resumable(Database& database, const std::string& reference,
                                         const RunRecord& run) {
  const std::optional<std::int64_t> id = equal_ignoring_case(reference, "auto")
                                             ? unfinished_twin(database, run)
                                             : find_run(database, reference);
  if (!id) return std::nullopt;
  Comparison stored = load_comparison(database, *id);
  if (const std::string difference = difference_between(stored.run, run); !difference.empty())
    refuse_resuming(stored.run, difference);
  return stored;
}

void resume_run(Database& database, const Comparison& stored, RunRecord& run,
                std::vector<RowState>& states) {
  const std::int64_t id = stored.run.id;
  if (stored.rows.size() != states.size()) refuse_resuming(stored.run, "it has lost rows");
  read_samples(database, id, [&](std::size_t position, int /*round*/, const RoundSample& sample) {
    RowState& state = states.at(position);
    if (state.observations.empty()) {
      state.result = stored.rows[position];
      state.result.rounds = state.result.failed_rounds = 0;
      state.copies_tensors = figure_of(state.result.sides[kBase], kCallTime) ||
                             figure_of(state.result.sides[kNew], kCallTime);
    }
    add_round(state, sample, run.builds.size());
  });
  std::size_t rounds = 0;
  for (std::size_t row = 0; row < states.size(); ++row) {
    states[row].result.share = stored.rows[row].share;
    if (states[row].result.rounds != stored.rows[row].rounds)
      refuse_resuming(stored.run, "its samples were pruned");
    rounds += states[row].observations.size();
  }
  drop_conclusion(database, id);
  run = stored.run;
  log_info(
      fmt::format("resuming run {}, whose rows have had {} in all", id, counted(rounds, "round")));
}

}  // namespace opdiff
