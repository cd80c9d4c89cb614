#include "harness/history/nightly.hpp"

#include "harness/history/past_builds.hpp"
#include "harness/history/second_opinion.hpp"
#include "harness/runs/run.hpp"
#include "harness/runs/shards.hpp"
#include "harness/store/conclusions.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/store/schema.hpp"
#include "harness/store/series_reader.hpp"
#include "harness/system/log.hpp"

namespace opdiff {
namespace {

std::string label_of(const BuildSpec& spec) {
  std::string label = spec.name;
  for (const auto& [name, value] : spec.environment) label += " " + join({name, value}, "=");
  return spec.device == "cpu" ? label : label + " on " + spec.device;
}

SeriesNight identify_builds(Night night, const Run& run) {
  const std::vector<ProvenBuild>& builds = run.testbed->builds;
  night.anchor_label = label_of(builds[kBase].build.spec);
  night.anchor_identity = identity_of(builds[kBase]);
  night.is_drill = run.testbed->settings.delay[kNew] > 0;
  // A slowed build must not pass for the build itself, should that become the anchor.
  night.new_identity = identity_of(builds[kNew]) + (night.is_drill ? " in a drill" : "");
  return {night, 0, processors_of(run.record)};
}

FindingsOfRun stored_findings(Database& database) {
  return [&database](std::int64_t run_id) {
    return load_conclusion(database, run_id).value_or(Conclusion()).findings;
  };
}

}  // namespace

RunOutcome run_night(const RunSpec& spec, const Night& night, bool is_strict,
                     const Path& database_path, const std::vector<std::string>& notices) {
  Run run = prepare(spec);
  const SeriesNight identified = identify_builds(night, run);
  RunPlan& plan = run.record.plan.value();
  plan.night = identified;
  plan.rows_hash = hash_text(join({plan.rows_hash, night.series, night.revision}, "\n"));
  const GatePolicy policy = policy_of(run.record, spec.config, is_strict);

  Database database = open_store(database_path, Access::create);
  Series series = load_series(database, night.series);
  const std::vector<SeriesNight> earlier_nights = series.nights;
  const Tonight tonight(std::move(series), identified);
  const Comparison comparison = measure(run, database, {.wants_more = [&](const RowResult& row) {
                                          return !tonight.is_settled(run.record, row);
                                        }});
  const bool is_finished = run.record.state == RunState::finished;
  if (spec.shard) {
    log_info("this is one shard of a night; 'opdiff merge' adds the whole to its series");
    return {run.record.id, is_finished ? kExitDone : kExitInterrupted};
  }
  // An interrupted night stays out of the series, so that what it saw is still new on the next.
  Conclusion conclusion{kExitInterrupted};
  if (is_finished) {
    run.testbed.reset();  // gives the tensors' memory back
    const SecondOpinions opinions =
        seek_second_opinions(spec, tonight.suspects(comparison), database);
    conclusion = tonight.conclude(comparison, policy, stored_findings(database), opinions);
    add_leads(spec, earlier_nights, database, conclusion);
  }
  std::ranges::copy(notices, std::back_inserter(conclusion.notices));
  save_conclusion(database, run.record.id, conclusion);
  return {run.record.id, conclusion.exit_code};
}

RunOutcome merge_and_conclude(const std::vector<Path>& shards, const Config& config, bool is_strict,
                              const Path& database_path) {
  Database database = open_store(database_path, Access::create);
  const Merged merged = merge_shards(shards, database);
  if (!merged.is_new)
    log_info("these shards are already merged, as run " + std::to_string(merged.run_id));
  if (!merged.shortfall.empty())
    return {merged.run_id, kExitBadInput,
            merged.shortfall + "; run those with --resume auto, and merge again"};
  const Comparison comparison = load_comparison(database, merged.run_id);
  if (comparison.conclusion) return {merged.run_id, comparison.conclusion->exit_code};
  const RunRecord& run = comparison.run;
  const std::optional<Night> night = run.plan.value_or(RunPlan()).night;
  if (run.kind != RunKind::gate && !night) return {run.id};
  const GatePolicy policy = policy_of(run, config, is_strict);
  const Conclusion conclusion =
      night ? Tonight(load_series(database, night->series), {*night, 0, processors_of(run)})
                  .conclude(comparison, policy, stored_findings(database))
            : conclude_gate(comparison, policy);
  save_conclusion(database, merged.run_id, conclusion);
  return {run.id, conclusion.exit_code};
}

}  // namespace opdiff
