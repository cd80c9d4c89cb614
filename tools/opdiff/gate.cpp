#include "harness/store/conclusions.hpp"
#include "harness/store/schema.hpp"
#include "tools/opdiff/interpret.hpp"
#include "tools/opdiff/stored_run.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {
namespace {

int gate(const Options& options, const std::vector<Destination>& destinations) {
  const Job job = job_of("gate", options);
  ReadyRun run = make_ready(job);
  Database database = open_store(options.database, Access::create);
  const GatePolicy policy = policy_of(options, job.config, run.record.started_at);
  const Comparison comparison =
      measure_and_store(run, database, {.bearable_unsure_part = bearable_unsure_part(policy)});
  const Conclusion conclusion = conclude_gate(comparison, policy);
  save_conclusion(database, run.record.id, conclusion);
  deliver_run(destinations, options, database, run.record.id);
  return explain_exit(conclusion.exit_code);
}

}  // namespace

int run_gate(const Options& options) {
  return run_leaving_no_stale_report("gate", options, gate);
}

}  // namespace opdiff
