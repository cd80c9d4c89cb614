// The steps of a run, in the order in which they happen. prepare() calls steps 1 to 3, and
// measure() calls steps 4 and 5.

#include "harness/runs/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "harness/accuracy/accuracy.hpp"
#include "harness/builds/trust.hpp"
#include "harness/machine/conditions.hpp"
#include "harness/model/dates.hpp"
#include "harness/rounds/budget.hpp"
#include "harness/rounds/model_rows.hpp"
#include "harness/rounds/moved_code.hpp"
#include "harness/rounds/shares.hpp"
#include "harness/runs/shards.hpp"
#include "harness/store/run_writer.hpp"
#include "harness/store/schema.hpp"
#include "harness/store/trainings.hpp"
#include "harness/system/interrupt.hpp"
#include "harness/system/log.hpp"
#include "harness/workers/jobs.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

// Step 1: turn the selection into rows.
std::vector<Row> select_rows(const RunSpec& spec, const OwnOperators& own) {
  std::vector<Row> rows =
      rows_of(select_cases(spec.selection, own), spec.settings.threads, own_resources());
  require_memory(rows, own_resources());
  return rows;
}

// The CPUs of each job, or nothing for a single one, which may use them all.
std::vector<std::vector<int>> place_jobs(const RunSpec& spec, const std::vector<Row>& rows) {
  const std::int64_t jobs = spec.settings.jobs;
  if (jobs == 1) return {};
  return naming_place("--jobs", [&] {
    if (std::ranges::any_of(spec.builds, [](auto& build) { return build.device != "cpu"; }))
      throw InputError("the jobs would share one GPU; use --shard with a --device for each");
    int threads = spec.settings.threads;
    for (const Row& row : rows) {
      if (row.threads <= threads) continue;
      threads = row.threads;
      if (jobs > default_threads(own_resources()) / threads)
        throw InputError(
            fmt::format("{} sets its own threads, and {} jobs of {} do not fit; give it fewer, or "
                        "use fewer jobs",
                        row.case_text, jobs, threads));
    }
    auto cpus = cpus_of_jobs(own_resources(), jobs, threads);
    Resources of_one_job = own_resources();
    of_one_job.available_bytes /= jobs;
    require_memory(rows, of_one_job);
    return cpus;
  });
}

bool brings_own_rows(const RunSpec& spec) {
  return lists_own_rows(spec) ||
         std::ranges::count(spec.builds, "worker", &BuildSpec::backend) > 0 ||
         names_aten_case(spec.selection);
}

// Step 2: install the builds, and start one worker of each to prove what it loads. A worker
// may bring operators or rows of its own, and then the rows have to wait for this step.
Run start_builds(const RunSpec& spec) {
  std::vector<Row> rows = spec.rows;
  if (rows.empty() && spec.has_rows && !brings_own_rows(spec)) rows = select_rows(spec, {});
  place_jobs(spec, rows);  // refuses before anything is installed
  const std::vector<Build> builds = prepare_builds(spec.builds);
  spec.on_installed();
  auto testbed = std::make_unique<Testbed>(builds, spec.settings);
  for (const BuildSpec& build : spec.builds) remember_as_named(build);
  testbed->settings.times_rows = spec.kind != RunKind::check;
  if (rows.empty() && spec.has_rows) rows = select_rows(spec, own_operators(*testbed));
  if (const auto cpus = place_jobs(spec, rows); !cpus.empty()) add_jobs(*testbed, cpus);
  return {std::move(testbed), initial_states(rows, spec.settings.threshold)};
}

// One night, one hunt or one step of a search cannot be had again, but its comparison can.
std::vector<std::string> rerun_words_of(const RunSpec& spec) {
  const bool is_repeatable = spec.kind != RunKind::nightly && spec.kind != RunKind::bisect &&
                             spec.kind != RunKind::confirm && spec.kind != RunKind::hunt;
  std::vector<std::string> words = {"opdiff",
                                    name_of(is_repeatable ? spec.kind : RunKind::compare)};
  for (const BuildSpec& build : spec.builds) words.push_back(pinned_name(build));
  for (const std::string& word : option_words(spec, spec.builds.size())) words.push_back(word);
  return words;
}

// Step 3: write down what the run is. Its plan is what a shard or a resumed run must share with it.
RunRecord describe_run(const RunSpec& spec, const Testbed& testbed) {
  const Settings& settings = testbed.settings;
  const Selection& selection = spec.selection;
  RunRecord run;
  run.kind = spec.kind;
  run.started_at = utc_now();
  run.opdiff_version = OPDIFF_VERSION;
  run.suite = selection.suites.empty() && selection.cases.empty() ? "default"
                                                                  : join(selection.suites, ", ");
  if (lists_own_rows(spec)) {
    std::vector<std::string> names = selection.suites;
    for (const Path& file : files_of(spec.builds.front().workload))
      names.push_back(file.filename());
    run.suite = join(names, ", ");
  }
  run.preamble = testbed.listing.preamble;
  run.warnings = suite_remarks(selection);
  // A large batch file can have hundreds of reasons to leave a problem out.
  constexpr std::size_t kMostRemarks = 12;
  if (run.warnings.size() > kMostRemarks) {
    run.warnings.resize(kMostRemarks);
    run.warnings.emplace_back(
        "'opdiff list cases' with the same --suite lists the rest of what is not run");
  }
  std::ranges::copy(testbed.listing.warnings, std::back_inserter(run.warnings));
  run.seed = settings.seed;
  run.threshold = settings.threshold;
  run.cache_mode = settings.cold ? "cold" : "warm";
  run.timing = name_of(settings.timing);
  run.rerun_words = rerun_words_of(spec);
  run.machine = describe_machine(own_resources());
  if (settings.jobs > 1) run.machine.conditions.emplace_back("jobs", std::to_string(settings.jobs));
  for (const ProvenBuild& build : testbed.builds) run.builds.push_back(build.record);
  if (settings.delay[kNew] > 0) {
    run.warnings.push_back("a drill: --inject asked new's worker to take " +
                           format_percentage(settings.delay[kNew]) + " longer");
  }
  if (settings.times_rows)
    record_conditions(run, read_settings(own_resources(), settings.threads, "/"));
  return run;
}

RunPlan plan_of(const Run& run, const Selection& selection) {
  std::string rows = fmt::format("{} {} {} {}", name_of(run.record.kind), run.record.cache_mode,
                                 run.record.timing, run.testbed->settings.delay[kNew]);
  for (const Path& file : files_of(run.testbed->builds.front().build.spec.workload))
    rows += hash_file(file);
  for (const RowState& state : run.states)
    rows += fmt::format("\n{} {} {}", state.result.case_text, name_of(state.result.pass),
                        state.result.threshold);
  RunPlan plan{hash_text(rows), {}};
  for (const ProvenBuild& build : run.testbed->builds)
    plan.identities.push_back(identity_of(build));
  plan.has_whole_suites = selection.cases.empty() && selection.filters.empty() && !selection.pass &&
                          selection.settings.empty();
  return plan;
}

}  // namespace

Run prepare(const RunSpec& spec) {
  Run run = start_builds(spec);
  run.record = describe_run(spec, *run.testbed);
  run.on_start = spec.on_start;
  for (RowState& state : run.states) {
    state.result.threshold =
        threshold_for(spec.config, key_of(run.record, state.result)).value_or(run.record.threshold);
  }
  // These kinds can be neither resumed nor sharded, and so have no plan.
  if (spec.kind != RunKind::confirm && spec.kind != RunKind::bisect &&
      spec.kind != RunKind::train) {
    RunPlan& plan = run.record.plan.emplace(plan_of(run, spec.selection));
    if (spec.shard) keep_shard(*spec.shard, plan, run.states);
    run.resume = spec.resume;
  }
  // These follow from measured times, and so are no part of the plan.
  raise_thresholds_of_small_parts(run.testbed->listing.rows, run.record.threshold, run.states);
  return run;
}

// Step 4: check each row's results. A resumed row that has rounds was checked before.
void check_rows(Run& run, const std::function<void(std::size_t row)>& on_checked) {
  std::exchange(run.on_start, [] {})();
  std::mutex mutex;
  std::atomic<std::size_t> next_row = 0;
  const std::size_t count = run.states.size();
  in_each_job(*run.testbed, [&](Testbed& job, const std::stop_token& stop) {
    Sides<KeptWorker> kept;
    for (std::size_t row = next_row++; row < count && !stop.stop_requested(); row = next_row++) {
      RowState& state = run.states[row];
      if (state.result.rounds > 0) continue;
      check_row(job, state, kept, count);
      const std::scoped_lock lock(mutex);
      show_progress(fmt::format("checking accuracy, row {} of {}: {} {}", row + 1, count,
                                name_of(state.result.pass), state.result.case_text));
      on_checked(row);
      job.profile.charge("judging and storing");
    }
  });
  clear_progress();
}

namespace {

void save_all_rows(const Run& run, RunWriter& writer) {
  std::vector<RunWriter::Update> updates;
  updates.reserve(run.states.size());
  for (std::size_t row = 0; row < run.states.size(); ++row)
    updates.push_back({row, &run.states[row].result});
  writer.save(run.record, updates);
}

// Says what a row has turned out to be, while the other rows go on.
std::function<void(const RowResult&)> finding_logger(const Run& run) {
  constexpr int kMostFindingsLogged = 30;
  return [&run, logged = 0](const RowResult& row) mutable {
    if ((row.verdict != Verdict::slower && !is_broken(row)) || run.states.size() == 1) return;
    if (++logged == kMostFindingsLogged + 1) log_info("found more, which the report will show");
    if (logged > kMostFindingsLogged) return;
    log_info(fmt::format("found: {} {} is {}", row.case_text, name_of(row.pass),
                         is_broken(row) ? name_of(row.sides[kNew].status.value())
                                        : format_slowdown(row.ratio.value())));
  };
}

// Step 5: time the rows in rounds until they are decided or the budget is spent, and store each
// round. A resumed run keeps its budget unless it is given another.
void time_rows(Run& run, RunWriter& writer, const StopRule& rule) {
  RunRecord& record = run.record;
  Settings& settings = run.testbed->settings;
  if (!settings.budget_ns) settings.budget_ns = record.budget_ns;
  if (run.testbed->builds.size() > 1) deal_shares(run.states);
  // A resumed run's verdicts may rest on shares that were passed on.
  if (run.testbed->builds.size() > 1 && rule.has_all_rows) pass_on_shares(run.states);
  save_all_rows(run, writer);
  const double earlier_ns = record.spent_ns;
  const double budget_ns =
      record.budget_ns.emplace(announce_budget_ns(*run.testbed, run.states, earlier_ns));
  bool has_timed = false;
  const auto store_round = [&](const std::vector<RowRound>& measured, double spent_ns) {
    std::vector<RunWriter::Update> updates;
    updates.reserve(measured.size());
    for (const auto& [row, number, sample] : measured)
      updates.push_back({row, &run.states[row].result, &sample, number});
    has_timed = has_timed || !measured.empty();
    record.spent_ns = spent_ns;
    writer.save(record, updates);
  };
  const CpuCounters before = read_cpu_counters(own_resources(), "/");
  // The other jobs draw their own conclusions from a row's verdict.
  const bool shows_findings = record.kind == RunKind::compare || record.kind == RunKind::gate;
  run_rounds(*run.testbed, run.states, budget_ns,
             {store_round, shows_findings ? finding_logger(run) : [](const RowResult&) {}}, rule,
             earlier_ns);
  if (!has_timed && earlier_ns > 0 && std::ranges::any_of(run.states, is_open))
    log_info("nothing more was timed, since the budget of " + format_duration(budget_ns) +
             " is spent; resume with a larger --budget");
  note_moved_code(*run.testbed, run.states);
  record_conditions(record, disturbances_between(before, read_cpu_counters(own_resources(), "/")));
}

std::vector<RowResult> results_of(const Run& run) {
  std::vector<RowResult> results;
  results.reserve(run.states.size());
  for (const RowState& state : run.states) results.push_back(state.result);
  return results;
}

}  // namespace

Comparison measure(Run& run, Database& database, const StopRule& rule) {
  RunRecord& record = run.record;
  if (const auto stored = run.resume ? find_resumable(database, *run.resume, record) : std::nullopt)
    resume_run(database, *stored, record, run.states);
  record.state = RunState::running;
  for (RowState& state : run.states) set_note(state.result, NoteKind::undecided, "");
  RunWriter writer(database, record, results_of(run), record.id != 0);
  if (run.training) save_training(database, record.id, *run.training);
  try {
    check_rows(run, [&](std::size_t row) {
      writer.save(record, {{row, &run.states[row].result}});
    });
    if (run.testbed->settings.times_rows) time_rows(run, writer, rule);
    record.state = RunState::finished;
  } catch (const Interrupted&) {
    record.state = RunState::interrupted;
  }
  save_all_rows(run, writer);
  run.testbed->profile.log();
  return {record, results_of(run)};
}

RunOutcome run_and_store(const RunSpec& spec, const Path& database_path) {
  Run run = prepare(spec);
  Database database = open_store(database_path, Access::create);
  const std::vector<RowResult> rows = measure(run, database).rows;
  if (run.record.state == RunState::interrupted) return {run.record.id, kExitInterrupted};
  return {run.record.id, std::ranges::any_of(rows, is_timeable) ? kExitDone : kExitBadInput};
}

std::vector<std::string> option_words(const RunSpec& spec, std::size_t build_count) {
  std::vector<std::string> words;
  const auto add = [&](const std::string& prefix, const NamedTexts& options) {
    for (const auto& [name, value] : options) words.insert(words.end(), {prefix + name, value});
  };
  for (const Side side : kSides)
    add(build_count == 1 ? "--" : "--" + name_of(side) + "-", spec.rerun_options.of_side[side]);
  if (spec.selection.pass) add("--", {{"pass", name_of(*spec.selection.pass)}});
  add("--", spec.rerun_options.shared);
  if (spec.settings.cold) words.emplace_back("--cold");
  return words;
}

}  // namespace opdiff
