#include "harness/cluster/merge.hpp"

#include "harness/store/conclusions.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/store/schema.hpp"
#include "harness/store/series_reader.hpp"
#include "harness/system/log.hpp"
#include "tools/opdiff/interpret.hpp"
#include "tools/opdiff/nights.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {
namespace {

// It starts no build, so a night gets no second opinions here.
std::optional<Conclusion> conclude_merged(const Comparison& merged, const Options& options,
                                          const Config& config, Database& database) {
  const RunRecord& run = merged.run;
  const RunPlan plan = run.plan.value_or(RunPlan());
  GatePolicy policy = policy_of(options, config, plan.night ? plan.night->date : run.started_at);
  policy.has_whole_suites = plan.has_whole_suites;
  if (run.verb == "gate") return conclude_gate(merged, policy);
  if (!plan.night) return std::nullopt;
  const Tonight tonight(load_series(database, plan.night->series),
                        {*plan.night, 0, run.machine.cpu});
  return tonight.conclude(merged, policy, stored_findings(database));
}

int merge(const Options& options, const std::vector<Destination>& destinations) {
  const Config config = load_config(options.config);
  Database database = open_store(options.database, Access::create);
  const Merged merged = merge_shards({options.operands.begin(), options.operands.end()}, database);
  if (!merged.is_new)
    log_info("these shards are already merged, as run " + std::to_string(merged.run_id));
  Comparison comparison = load_comparison(database, merged.run_id);
  if (!comparison.conclusion && merged.shortfall.empty()) {
    comparison.conclusion = conclude_merged(comparison, options, config, database);
    if (comparison.conclusion) save_conclusion(database, merged.run_id, *comparison.conclusion);
  }
  deliver_with_trends(destinations, options, database, merged.run_id);
  if (merged.shortfall.empty())
    return explain_exit(comparison.conclusion.value_or(Conclusion()).exit_code);
  log_error(merged.shortfall + "; run those with --resume auto, and merge again");
  return kExitBadInput;
}

}  // namespace

int run_merge(const Options& options) {
  return run_leaving_no_stale_report("merge", options, merge);
}

}  // namespace opdiff
