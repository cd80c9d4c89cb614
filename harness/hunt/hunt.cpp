#include "harness/hunt/hunt.hpp"

#include <fmt/core.h>

#include "harness/hunt/case_source.hpp"
#include "harness/hunt/cycles.hpp"
#include "harness/machine/conditions.hpp"
#include "harness/model/causes.hpp"
#include "harness/store/hunts.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/store/schema.hpp"
#include "harness/system/interrupt.hpp"
#include "harness/system/log.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff {
namespace {

constexpr double kLongestDrawnCallNs = 8 * kMillisecondNs;
constexpr std::int64_t kMostWorkerBytes = std::int64_t{2} << 30;

// A worker that holds a model cannot fork, so the model is loaded only to learn its calls.
RunSpec with_calls_of_model(RunSpec spec) {
  RunSpec listing = spec;
  listing.kind = RunKind::check;
  listing.selection = {{}, {}, {}, {}, spec.selection.settings};
  for (const RowState& state : prepare(listing).states) {
    if (state.result.role == ModelRole::call && only_caller(state.result) != kNew &&
        passes_filters(spec.selection, state.result.case_text))
      spec.selection.cases.push_back(state.result.case_text);
  }
  if (spec.selection.cases.empty())
    throw InputError(
        "--model: a hunt varies a model's ATen calls, and this one gave none; use 'opdiff compare' "
        "for it");
  spec.selection.settings.clear();
  spec.selection.pass = Pass::forward;
  for (BuildSpec& build : spec.builds) build.workload = {.packages = build.workload.packages};
  std::erase_if(spec.rerun_options.shared,
                [](auto& each) { return each.first == "model" || each.first == "set"; });
  return spec;
}

void require_axes(const Selection& selection) {
  for (const Axis& setting : selection.settings) {
    if (find_attribute(setting.name) != nullptr) continue;
    const auto axis = std::ranges::find(common_params(), setting.name, &ParamSpec::name);
    if (axis == common_params().end())
      throw InputError("--set: " + in_quotes(setting.name) +
                       " is no axis; a hunt takes precision, memory_format, threads, mode, init "
                       "and the attributes");
    for (const std::string& value : setting.values)
      naming_place("--set", [&] { canonical_value(*axis, value); });
  }
}

// Gives the run, without rows, and sets `start_ns` to the end of the installing.
Run prepare_hunt(RunSpec spec, HuntGround& ground, double& start_ns) {
  if (std::ranges::count(spec.builds, "gbench", &BuildSpec::backend) > 0)
    throw InputError(
        "a hunt makes cases of its own, which a benchmark program cannot run; use 'opdiff "
        "compare'");
  ground.shard = std::exchange(spec.shard, std::nullopt).value_or(ShardChoice());
  spec.on_installed = [&] { start_ns = start_ns > 0 ? start_ns : clock_ns(); };
  if (lists_own_rows(spec)) spec = with_calls_of_model(spec);
  const Selection& selection = ground.selection = spec.selection;
  spec.has_rows = !selection.suites.empty() || !selection.cases.empty();
  if (!spec.has_rows) require_axes(selection);
  // A GPU's driver reserves far more than it uses.
  if (std::ranges::all_of(spec.builds, [](auto& build) { return build.device == "cpu"; })) {
    const std::int64_t fair_bytes = own_resources().available_bytes / (4 * spec.settings.jobs);
    spec.settings.most_worker_bytes =
        spec.has_rows ? fair_bytes : std::min(kMostWorkerBytes, fair_bytes);
  }
  Run run = prepare(spec);
  for (const RowState& state : std::exchange(run.states, {})) ground.seeds.push_back(state.row);
  if (!spec.has_rows) ground.operators = operators_to_hunt(*run.testbed, selection);
  ground.varies_threads =
      spec.settings.threads > 1 && std::ranges::none_of(run.testbed->builds, starts_slowly);
  if (selection.suites.empty()) run.record.suite = "hunt";
  RunPlan& plan = run.record.plan.value();
  std::string choice =
      fmt::format("{} {} {} {}", plan.rows_hash, join(selection.filters, " "), run.record.threshold,
                  selection.pass ? name_of(*selection.pass) : "");
  for (const Axis& setting : selection.settings)
    choice += " " + setting.name + join(setting.values, ",");
  plan.rows_hash = hash_text(choice);
  plan.shard = ground.shard.number;
  plan.shards = ground.shard.count;
  return run;
}

Hunt resume_hunt(Run& run, Database& database, const Comparison& stored) {
  Screen screen(*run.testbed, kLongestDrawnCallNs);
  for (const RowResult& result : stored.rows) {
    const std::optional<Row> row = screen.row_of(parse_case(result.case_text), result.pass);
    if (!row)
      throw InputError("--resume: " + in_quotes(result.case_text) +
                       " can no longer be run; start afresh");
    RowState& state = run.states.emplace_back(RowState{{*row, result}});
    state.call_estimate_ns = {kMillisecondNs, kMillisecondNs};  // until its first round
  }
  resume_run(database, stored, run.record, run.states);
  return stored.hunt.value_or(Hunt());
}

}  // namespace

RunOutcome run_hunt(const RunSpec& spec, const Path& database_path) {
  HuntGround ground;
  double start_ns = 0;
  Run run = prepare_hunt(spec, ground, start_ns);
  RunRecord& record = run.record;
  Database database = open_store(database_path, Access::create);
  const auto stored = spec.resume ? find_resumable(database, *spec.resume, record) : std::nullopt;
  Hunt hunt = stored ? resume_hunt(run, database, *stored) : Hunt();
  std::set<std::string> operators;
  for (const auto& [op, samples] : ground.operators) operators.insert(op);
  for (const Row& row : ground.seeds) operators.insert(row.op);
  hunt.operators = {operators.begin(), operators.end()};
  ground.seed = record.seed;
  const bool is_slow = std::ranges::any_of(run.testbed->builds, starts_slowly);
  const double budget_ns = record.budget_ns.emplace(
      spec.settings.budget_ns.value_or(record.budget_ns.value_or((is_slow ? 10 : 2) * kMinuteNs)));
  Settings& settings = run.testbed->settings;
  settings.timeout_ns = std::min(settings.timeout_ns, std::max(2 * kSecondNs, budget_ns / 30));
  record.state = RunState::running;
  spec.on_start();
  RunWriter writer(database, record, stored ? stored->rows : std::vector<RowResult>(),
                   stored.has_value());
  log_info(fmt::format("hunting among {} for {}, with seed {}",
                       counted(operators.size(), "operator"),
                       format_duration(std::max(budget_ns - record.spent_ns, 1.0)), record.seed));
  const double longest_call_ns =
      std::max(kLongestDrawnCallNs, ground.seeds.empty() ? 0 : budget_ns / 1000);
  Hunting hunting{run,
                  database,
                  writer,
                  CaseSource(ground),
                  std::move(hunt),
                  start_ns - record.spent_ns,
                  longest_call_ns};
  for (const Trial& trial : hunting.hunt.trials) hunting.source.learn_from(trial);
  const CpuCounters before = read_cpu_counters(own_resources(), "/");
  try {
    hunt_in_cycles(hunting);
    record.state = RunState::finished;
  } catch (const Interrupted&) {
    record.state = RunState::interrupted;
  }
  record_conditions(record, disturbances_between(before, read_cpu_counters(own_resources(), "/")));
  hunting.save();
  clear_progress();
  run.testbed->profile.log();
  if (record.state == RunState::interrupted) return {record.id, kExitInterrupted};
  const bool has_tried = std::ranges::any_of(hunting.hunt.trials, was_compared, &Trial::outcome);
  return {record.id, has_tried ? kExitDone : kExitBadInput,
          "no case could be compared; check --filter and --set, raise --budget, or give a case of "
          "the builds' own operators with --case"};
}

std::vector<std::string> hunt_beside_night(RunSpec& night, double budget_ns,
                                           const std::string& occasion, const Path& database_path) {
  if (night.shard)
    throw InputError("--hunt: a night's shard cannot hunt; run 'opdiff hunt --shard' beside it");
  if (night.settings.budget_ns && (*night.settings.budget_ns -= budget_ns) <= 0)
    throw InputError("--hunt would take the whole --budget; give it less");
  RunSpec spec = night;
  spec.kind = RunKind::hunt;
  spec.resume.reset();
  spec.selection = {
      {}, {}, {}, {}, lists_own_rows(night) ? night.selection.settings : std::vector<Axis>()};
  spec.settings.budget_ns = budget_ns;
  spec.settings.threshold = std::max(kHuntThreshold, night.settings.threshold);
  // A night that is given the same seed each time must still try other cases.
  spec.settings.seed =
      static_cast<std::int64_t>(seed_of(fmt::format("{} {}", night.settings.seed, occasion)) >> 33);
  const RunOutcome outcome = run_hunt(spec, database_path);
  if (outcome.exit_code == kExitInterrupted) throw Interrupted();
  Database database = open_store(database_path, Access::existing);
  const Comparison found = load_comparison(database, outcome.run_id);
  std::vector<Cause> causes = causes_of(found);
  std::erase_if(causes, [](const Cause& cause) { return cause.kind == Outcome::shared_fault; });
  std::vector<std::string> notices = {
      fmt::format("tonight's hunt tried {} and found {}", counted(coverage_of(found).tried, "case"),
                  causes.empty() ? "nothing" : counted(causes.size(), "cause"))};
  if (causes.empty()) return notices;
  notices[0] += fmt::format(
      "; 'opdiff report {} -o found.yaml' shows them and saves them as a suite", outcome.run_id);
  for (const Cause& cause : std::span(causes).first(std::min<std::size_t>(causes.size(), 3))) {
    const RowResult& row = *cause.rows.front();
    notices.push_back(fmt::format(
        "hunted: {} {} is {}", row.case_text, name_of(row.pass),
        cause.kind == Outcome::slower ? format_slowdown(row.ratio.value()) : name_of(cause.kind)));
  }
  return notices;
}

}  // namespace opdiff
