#include "tools/opdiff/stored_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/cluster/resume.hpp"
#include "harness/cluster/shards.hpp"
#include "harness/machine/conditions.hpp"
#include "harness/measurement/inspection.hpp"
#include "harness/model/dates.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/store/run_writer.hpp"
#include "harness/store/samples.hpp"
#include "harness/store/schema.hpp"
#include "harness/store/trainings.hpp"
#include "harness/system/interrupt.hpp"
#include "harness/system/log.hpp"
#include "operators/core/enum_names.hpp"
#include "tools/opdiff/interpret.hpp"

namespace opdiff {
namespace {

RunRecord describe_run(const Job& job, const Rig& rig) {
  const Options& options = job.options;
  const Settings& settings = rig.settings;
  RunRecord run;
  run.verb = job.verb;
  run.started_at = utc_now();
  run.opdiff_version = OPDIFF_VERSION;
  run.suite =
      options.suites.empty() && options.cases.empty() ? "default" : join(options.suites, ", ");
  run.seed = settings.seed;
  run.threshold = settings.threshold;
  run.cache_mode = settings.cold ? "cold" : "warm";
  run.timing = name_of(settings.timing);
  // One night or one step cannot be had again, but its comparison can.
  const bool is_repeatable = job.verb != "nightly" && job.verb != "bisect" && job.verb != "confirm";
  run.rerun_words = rerun_words(is_repeatable ? job.verb : "compare", job.request.specs, options);
  run.machine = describe_machine(own_resources());
  for (const ProvenBuild& build : rig.builds) run.builds.push_back(build.record);
  if (settings.delay[kNew] > 0) {
    run.warnings.push_back("a drill: --inject asked new's worker to take " +
                           format_percentage(settings.delay[kNew]) + " longer");
  }
  if (settings.times_rows) {
    record_conditions(run, read_settings(own_resources(), settings.threads, "/"));
  }
  return run;
}

RunPlan plan_of(const Job& job, const RunRecord& run, const Setup& setup) {
  std::string rows = fmt::format("{} {} {} {}", run.verb, run.cache_mode, run.timing,
                                 setup.rig->settings.delay[kNew]);
  for (const RowState& state : setup.states)
    rows += fmt::format("\n{} {} {}", state.result.case_text, name_of(state.result.pass),
                        state.result.threshold);
  RunPlan plan{hash_text(rows), {}};
  for (const ProvenBuild& build : setup.rig->builds) plan.identities.push_back(identity_of(build));
  plan.has_whole_suites = takes_whole_suites(job.options);
  return plan;
}

std::vector<RowResult> results_of(const std::vector<RowState>& states) {
  std::vector<RowResult> results;
  results.reserve(states.size());
  for (const RowState& state : states) results.push_back(state.result);
  return results;
}

void time_rows(Setup& setup, RunRecord& run, RunWriter& writer, const Aim& aim) {
  // A run that is resumed keeps its budget, unless it is given another.
  Settings& settings = setup.rig->settings;
  if (!settings.budget_ns) settings.budget_ns = run.budget_ns;
  const double budget_ns = announce_budget_ns(*setup.rig, setup.states);
  const double earlier_ns = run.spent_ns;
  run.budget_ns = budget_ns;
  const CpuCounters before = read_cpu_counters(own_resources(), "/");
  run_rounds(
      *setup.rig, setup.states, budget_ns - earlier_ns,
      [&](const std::vector<RowRound>& measured, double spent_ns) {
        std::vector<RunWriter::Update> updates;
        updates.reserve(measured.size());
        for (const auto& [row, sample] : measured) {
          updates.push_back({row, &setup.states[row].result, &sample});
        }
        run.spent_ns = earlier_ns + spent_ns;
        writer.save(run, updates);
      },
      aim);
  record_conditions(run, disturbances_between(before, read_cpu_counters(own_resources(), "/")));
}

}  // namespace

Job job_of(const std::string& verb, const Options& options) {
  if (options.shard) parse_option("--shard", *options.shard, parse_shard);
  const Config config = load_config(options.config);
  const std::vector<BuildSpec> specs = build_specs_of(options, config);
  Settings settings = settings_of(options, specs);
  settings.times_rows = verb != "check";
  return {verb, options, config, check_request(specs, settings, selection_of(options))};
}

ReadyRun make_ready(const Job& job) {
  Setup setup = set_up(job.request);
  RunRecord run = describe_run(job, *setup.rig);
  for (RowState& state : setup.states) {
    state.result.threshold =
        threshold_for(job.config, key_of(run, state.result)).value_or(run.threshold);
  }
  if (job.verb == "confirm" || job.verb == "bisect" || job.verb == "train")
    return {std::move(setup), std::move(run)};
  RunPlan& plan = run.plan.emplace(plan_of(job, run, setup));
  if (job.options.shard) {
    std::tie(plan.shard, plan.shards) = parse_shard(*job.options.shard);
    keep_shard(plan, setup.states);
  }
  return {std::move(setup), std::move(run), {}, job.options.resume};
}

Comparison measure_and_store(ReadyRun& run, Database& database, const Aim& aim) {
  Setup& setup = run.setup;
  RunRecord& record = run.record;
  if (run.resumed) resume_run(database, *run.resumed, record, setup.states);
  RunWriter writer(database, record, results_of(setup.states), record.id != 0);
  if (run.training) save_training(database, record.id, *run.training);
  try {
    inspect_rows(*setup.rig, setup.states, [&](std::size_t row) {
      writer.save(record, {{row, &setup.states[row].result}});
    });
    if (setup.rig->settings.times_rows) time_rows(setup, record, writer, aim);
    record.state = RunState::finished;
  } catch (const Interrupted&) {
    record.state = RunState::interrupted;
  }
  std::vector<RunWriter::Update> updates;
  for (std::size_t row = 0; row < setup.states.size(); ++row) {
    updates.push_back({row, &setup.states[row].result});
  }
  writer.save(record, updates);
  log_wall_profile(setup.rig->profile);
  return {record, results_of(setup.states)};
}

void deliver_run(const std::vector<Destination>& destinations, const Options& options,
                 Database& database, std::int64_t run_id, const PageRenderer& render_page) {
  Comparison comparison = load_comparison(database, run_id);
  if (std::any_of(destinations.begin(), destinations.end(), [](auto& each) {
        return each.format->name == "html" || each.format->name == "gbench";
      }))
    load_round_times(database, comparison);
  deliver(destinations, options, [&](const Format& format, const ReportStyle& style) {
    return format.name == "html" && render_page ? render_page(comparison)
                                                : format.render(comparison, style);
  });
}

int explain_exit(int code) {
  if (code == kExitBadInput)
    log_error("nothing could be measured: every row is failed or unsupported; the report says why");
  return code;
}

int perform_stored_run(const std::string& verb, const Options& options) {
  const std::vector<Destination> destinations = destinations_of(options);
  ReadyRun run = make_ready(job_of(verb, options));
  Database database = open_store(options.database, Access::create);
  measure_and_store(run, database);
  deliver_run(destinations, options, database, run.record.id);
  if (run.record.state == RunState::interrupted) return kExitInterrupted;
  const std::vector<RowState>& states = run.setup.states;
  return explain_exit(std::any_of(states.begin(), states.end(), is_timeable) ? kExitDone
                                                                             : kExitBadInput);
}

}  // namespace opdiff
