#include "tools/opdiff/stored_run.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include "harness/machine/conditions.hpp"
#include "harness/measurement/inspection.hpp"
#include "harness/measurement/rounds.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/store/run_writer.hpp"
#include "harness/store/schema.hpp"
#include "harness/system/interrupt.hpp"
#include "harness/system/log.hpp"
#include "operators/core/enum_names.hpp"
#include "tools/opdiff/interpret.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/setup.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {
namespace {

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm fields{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &fields))};
}

RunRecord describe_run(const std::string& verb, const Options& options, const Rig& rig) {
  const Settings& settings = rig.settings;
  RunRecord run;
  run.verb = verb;
  run.started_at = utc_now();
  run.opdiff_version = OPDIFF_VERSION;
  run.suite =
      options.suites.empty() && options.cases.empty() ? "default" : join(options.suites, ", ");
  run.seed = settings.seed;
  run.threshold = settings.threshold;
  run.cache_mode = settings.cold ? "cold" : "warm";
  run.timing = name_of(settings.timing);
  run.rerun_words = rerun_words(verb, options);
  run.machine = describe_machine(own_resources());
  for (const ProvenBuild& build : rig.builds) run.builds.push_back(build.record);
  if (settings.delay[kNew] > 0) {
    run.warnings.push_back("a drill: --inject asked new's worker to take " +
                           format_percentage(settings.delay[kNew]) + " longer");
  }
  if (run.builds.size() > 1) {
    record_conditions(run, read_settings(own_resources(), settings.threads, "/"));
  }
  return run;
}

std::vector<RowResult> results_of(const std::vector<RowState>& states) {
  std::vector<RowResult> results;
  results.reserve(states.size());
  for (const RowState& state : states) results.push_back(state.result);
  return results;
}

void time_rows(Setup& setup, RunRecord& run, RunWriter& writer) {
  const double budget_ns = announce_budget_ns(*setup.rig, setup.states);
  run.budget_ns = budget_ns;
  const CpuCounters before = read_cpu_counters(own_resources(), "/");
  run_rounds(*setup.rig, setup.states, budget_ns,
             [&](const std::vector<RowRound>& measured, double spent_ns) {
               std::vector<RunWriter::Update> updates;
               updates.reserve(measured.size());
               for (const auto& [row, sample] : measured) {
                 updates.push_back({row, &setup.states[row].result, &sample});
               }
               run.spent_ns = spent_ns;
               writer.save(run, updates);
             });
  record_conditions(run, disturbances_between(before, read_cpu_counters(own_resources(), "/")));
}

void measure_and_store(Setup& setup, RunRecord& run, Database& database) {
  RunWriter writer(database, run, results_of(setup.states));
  try {
    inspect_rows(*setup.rig, setup.states, [&](std::size_t row) {
      writer.save(run, {{row, &setup.states[row].result}});
    });
    if (run.builds.size() > 1) time_rows(setup, run, writer);
    run.state = RunState::finished;
  } catch (const Interrupted&) {
    run.state = RunState::interrupted;
  }
  std::vector<RunWriter::Update> updates;
  for (std::size_t row = 0; row < setup.states.size(); ++row) {
    updates.push_back({row, &setup.states[row].result});
  }
  writer.save(run, updates);
}

}  // namespace

int perform_stored_run(const std::string& verb, const Options& options) {
  const std::vector<Destination> destinations = destinations_of(options);
  const Request request =
      check_request(build_specs_of(options), settings_of(options), selection_of(options));
  Setup setup = set_up(request);
  Database database = open_store(options.database, Access::create);
  RunRecord run = describe_run(verb, options, *setup.rig);
  measure_and_store(setup, run, database);
  log_wall_profile(setup.rig->profile);
  deliver(destinations, options, load_comparison(database, run.id));

  if (run.state == RunState::interrupted) return kExitInterrupted;
  if (std::any_of(setup.states.begin(), setup.states.end(), is_timeable)) return kExitDone;
  log_error("nothing could be measured: every row is failed or unsupported; the report says why");
  return kExitBadInput;
}

}  // namespace opdiff
