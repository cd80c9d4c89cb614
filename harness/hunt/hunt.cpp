// A hunt goes in cycles, so that findings come early. Each cycle screens cases until its leads need
// the rest of its time, and then shrinks them, confirms them and names their functions.

#include "harness/hunt/hunt.hpp"

#include <fmt/core.h>

#include <atomic>
#include <mutex>

#include "harness/hunt/case_source.hpp"
#include "harness/hunt/confirm.hpp"
#include "harness/hunt/leads.hpp"
#include "harness/hunt/shrink.hpp"
#include "harness/machine/conditions.hpp"
#include "harness/model/causes.hpp"
#include "harness/store/hunts.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/store/schema.hpp"
#include "harness/system/interrupt.hpp"
#include "harness/system/log.hpp"
#include "harness/workers/jobs.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff {
namespace {

// The leads of a cycle may take this part of it.
constexpr double kMostLeadsPart = 0.6;
// A pair of workers screens for this long, and the next pair looks at its leads again.
constexpr double kPairLifeNs = kSecondNs;
constexpr double kLongestDrawnCallNs = 8 * kMillisecondNs;
constexpr std::int64_t kMostWorkerBytes = std::int64_t{2} << 30;
// After so many candidates in a row that gave nothing new, there is nothing left to try.
constexpr int kMostBarrenCandidates = 5000;

double clock_ns() {
  return static_cast<double>(awake_ns());
}

// What the jobs share. They hold the mutex except while they talk to a worker.
struct Hunting {
  Run& run;
  Database& database;
  RunWriter& writer;
  CaseSource source;
  Hunt hunt;
  double start_ns;  // as if all earlier spending of a resumed hunt had been in this process
  double longest_call_ns;
  std::set<std::size_t> unsaved = {};
  int barren_candidates = 0;
  bool can_sample = true;
  std::mutex mutex = {};

  // The last step may overrun a little.
  double end_ns() const { return start_ns + 0.98 * run.record.budget_ns.value(); }
  bool is_slow() const { return std::ranges::any_of(run.testbed->builds, starts_slowly); }

  void add(Trial trial) {
    source.learn_from(trial);
    unsaved.insert(hunt.trials.size());
    hunt.trials.push_back(std::move(trial));
  }

  void save() {
    run.record.spent_ns = clock_ns() - start_ns;
    save_hunt(database, run.record.id, hunt, std::exchange(unsaved, {}));
    writer.save(run.record, {});
  }

  std::vector<Shortlist> shortlists() const {
    std::vector<RowResult> rows;
    rows.reserve(run.states.size());
    for (const RowState& state : run.states) rows.push_back(state.result);
    return shortlists_of(hunt, rows);
  }

  double shrinking_ns() const { return (is_slow() ? 1.2 : 0.3) * kSecondNs; }
  double sampling_ns(std::size_t families) const {
    return can_sample ? 0.5 * kSecondNs + 3 * run.testbed->start_ns +
                            0.3 * kSecondNs * static_cast<double>(families)
                      : 0;
  }

  // What following up the first of the shortlists would take, with the rows that are still open.
  double need_ns(std::span<const Shortlist> lists) const {
    double rows_ns = 0;
    bool has_rounds = std::ranges::any_of(run.states, is_open);
    for (const Shortlist& leads : lists) {
      rows_ns += shrinking_ns() + confirmation_ns(*run.testbed, leads.front());
      for (const Trial& lead : leads) rows_ns += confirmation_ns(*run.testbed, lead);
      has_rounds = has_rounds || leads.front().outcome == Outcome::slower;
    }
    return (rows_ns + (has_rounds ? confirmation_starts_ns(*run.testbed) : 0)) /
               static_cast<double>(run.testbed->settings.jobs) +
           (has_rounds ? sampling_ns(lists.size()) : 0);
  }
};

// Step 1: take the next case, and look at it.
void screen_one(Hunting& hunting, Screen& screen) {
  std::unique_lock lock(hunting.mutex);
  const HuntCandidate candidate = hunting.source.next(hunting.hunt.draws);
  lock.unlock();
  const std::optional<Row> row = hunting.source.row_for(candidate, screen);
  lock.lock();
  if (!row || !hunting.source.take(*row, candidate.origin)) {
    ++hunting.barren_candidates;
    const std::vector<std::string>& filters = hunting.source.ground().selection.filters;
    const bool may_be_filtered = std::ranges::any_of(filters, [](const std::string& glob) {
      return glob.starts_with('*') || glob.find(':') != std::string::npos;
    });
    if (!row && candidate.origin == Origin::drawn && candidate.visit == 0 && !may_be_filtered)
      hunting.add({.case_text = candidate.case_text, .outcome = Outcome::not_callable});
    return;
  }
  lock.unlock();
  Trial trial = screen.look_at(*row, Look::at_everything);
  trial.origin = candidate.origin;
  if (is_lead(trial.outcome)) trial.family = family_of(trial);
  lock.lock();
  hunting.barren_candidates = 0;
  hunting.add(std::move(trial));
}

// Step 2: look at the leads again in other processes, since most are one process's bad luck.
void look_again(Hunting& hunting, Screen& screen, double deadline_ns) {
  std::unique_lock lock(hunting.mutex);
  for (const std::size_t position : unsteady_leads(hunting.hunt)) {
    const Trial lead = hunting.hunt.trials[position];
    if (clock_ns() > deadline_ns) return;
    lock.unlock();
    const std::optional<Row> row = screen.row_of(parse_case(lead.case_text), lead.pass);
    const Trial again =
        row ? screen.look_at(*row,
                             lead.outcome == Outcome::slower ? Look::at_time : Look::at_everything)
            : Trial();
    lock.lock();
    take_in_look(hunting.hunt.trials[position], again);
    hunting.unsaved.insert(position);
  }
}

void screen_until_leads_need_the_rest(Hunting& hunting, double cycle_end_ns) {
  const double most_need_ns = kMostLeadsPart * (cycle_end_ns - clock_ns());
  const double pair_life_ns = std::min(kPairLifeNs * (hunting.is_slow() ? 4 : 1), most_need_ns / 8);
  in_each_job(*hunting.run.testbed, [&](Testbed& job, const std::stop_token& stop) {
    Screen screen(job, hunting.longest_call_ns);
    for (;; screen.renew()) {
      std::unique_lock lock(hunting.mutex);
      const std::vector<Shortlist> lists = hunting.shortlists();
      // The last pair's leads get their looks too, and one of them may prove steady.
      const double spare_ns =
          pair_life_ns / 2 +
          hunting.need_ns(std::array{Shortlist{{.case_text = "", .outcome = Outcome::slower}}});
      const double end_ns =
          cycle_end_ns -
          std::min(std::max(hunting.need_ns(lists) + pair_life_ns / 2, spare_ns), most_need_ns);
      hunting.save();
      show_progress(
          fmt::format("screened {}, with {} to follow up; at most {} left",
                      counted(hunting.hunt.trials.size(), "case"), counted(lists.size(), "lead"),
                      format_duration(std::max(hunting.end_ns() - clock_ns(), kSecondNs))));
      if (stop.stop_requested() || clock_ns() >= end_ns ||
          hunting.barren_candidates > kMostBarrenCandidates)
        break;
      lock.unlock();
      look_again(hunting, screen, end_ns);
      const double pair_end_ns = std::min(end_ns, clock_ns() + pair_life_ns);
      do {
        throw_if_interrupted();
        screen_one(hunting, screen);
      } while (clock_ns() < pair_end_ns);
    }
    for (int look = 1; look < kSteadyLooks; ++look, screen.renew())
      look_again(hunting, screen, clock_ns() + most_need_ns / 8);
  });
}

// Step 3: shrink the first lead of each family, and give the rows to confirm.
std::vector<Row> shrink_leads(Hunting& hunting, const std::vector<Shortlist>& lists) {
  std::vector<std::vector<Row>> rows_of_each(lists.size());
  std::atomic<std::size_t> next_list = 0;
  const double end_ns = clock_ns() + hunting.shrinking_ns() * static_cast<double>(lists.size()) /
                                         static_cast<double>(hunting.run.testbed->settings.jobs);
  in_each_job(*hunting.run.testbed, [&](Testbed& job, const std::stop_token& stop) {
    Screen screen(job, hunting.longest_call_ns);
    for (std::size_t list = next_list++; list < lists.size() && !stop.stop_requested();
         list = next_list++) {
      show_progress(fmt::format("shrinking lead {} of {}", list + 1, lists.size()));
      Shortlist leads = lists[list];
      // What one lead does not use is left to the others, and the first ones matter most.
      const double fair_ns = (end_ns - clock_ns()) * static_cast<double>(job.settings.jobs) /
                             static_cast<double>(lists.size() - list);
      const double allowed_ns = std::max(1.5 * fair_ns, hunting.shrinking_ns() / 2);
      if (const auto shrunk = shrink(screen, leads.front(), clock_ns() + allowed_ns)) {
        leads.insert(leads.begin(), *shrunk);
        const std::scoped_lock lock(hunting.mutex);
        hunting.add(*shrunk);
      }
      for (const Trial& lead : leads) {
        if (auto row = screen.row_of(parse_case(lead.case_text), lead.pass))
          rows_of_each[list].push_back(*row);
      }
    }
  });
  hunting.save();
  std::set<std::pair<std::string, Pass>> known;
  for (const RowState& state : hunting.run.states)
    known.emplace(state.result.case_text, state.result.pass);
  std::vector<Row> rows;
  for (const std::vector<Row>& each : rows_of_each) {
    std::ranges::copy_if(each, std::back_inserter(rows), [&](const Row& row) {
      return known.emplace(row.case_text, row.signature.pass).second;
    });
  }
  return rows;
}

// Step 4: confirm as many families as the time allows, and sample those that hold.
void follow_up(Hunting& hunting, double cycle_end_ns) {
  std::vector<Shortlist> lists = hunting.shortlists();
  while (lists.size() > 1 && hunting.need_ns(lists) > cycle_end_ns - clock_ns()) lists.pop_back();
  // A cycle may borrow from the next, since half a proof is worth nothing.
  const double end_ns = std::min(hunting.end_ns(), clock_ns() + 1.5 * hunting.need_ns(lists));
  const std::vector<Row> rows = shrink_leads(hunting, lists);
  const double sampling_ns = std::min(hunting.sampling_ns(lists.size()), (end_ns - clock_ns()) / 4);
  confirm_rows(hunting.run, hunting.writer, rows,
               1 / static_cast<double>(hunting.source.ground().shard.count), end_ns - sampling_ns);
  try {
    if (hunting.can_sample)
      hunting.unsaved.merge(
          name_functions(hunting.run, hunting.hunt, hunting.end_ns() - hunting.sampling_ns(0)));
  } catch (const InputError& error) {
    hunting.can_sample = false;
    const std::string warning = std::string("no functions are named: ") + error.what();
    if (std::ranges::count(hunting.run.record.warnings, warning) == 0)
      hunting.run.record.warnings.push_back(warning);
  }
  hunting.save();
}

void hunt_in_cycles(Hunting& hunting) {
  const double starts_ns = confirmation_starts_ns(*hunting.run.testbed);
  const double budget_ns = hunting.run.record.budget_ns.value();
  const double usual_ns = std::max({20 * kSecondNs, 6 * starts_ns, budget_ns / 20});
  do {
    const double left_ns = hunting.end_ns() - clock_ns();
    const double cycle_end_ns =
        clock_ns() + left_ns / std::max(1.0, std::round(left_ns / usual_ns));
    screen_until_leads_need_the_rest(hunting, cycle_end_ns);
    follow_up(hunting, cycle_end_ns);
  } while (hunting.end_ns() - clock_ns() >
               std::max(budget_ns / 25, 2 * starts_ns + hunting.sampling_ns(0)) &&
           hunting.barren_candidates <= kMostBarrenCandidates);
}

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
