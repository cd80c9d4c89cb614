#include "harness/rounds/rounds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "harness/rounds/budget.hpp"
#include "harness/rounds/pair.hpp"
#include "harness/rounds/row_load.hpp"
#include "harness/rounds/shares.hpp"
#include "harness/system/log.hpp"
#include "harness/workers/jobs.hpp"

namespace opdiff {
namespace {

// Every process of a side runs the same calls, so one look at its results after them shows most.
constexpr int kRoundsPerCheck = 32;

// Progress is what the jobs share. Each job makes rounds of its own, of any rows that are open, and
// holds the mutex except while it times one.
struct Progress {
  std::vector<RowState>& states;
  const StopRule& rule;
  const RoundObserver& observer;
  double budget_ns = 0;
  double earlier_ns = 0;
  std::int64_t start_ns = awake_ns();
  double refunded_ns = 0;  // for hangs, which cost only their own row, and for checks
  int rounds_begun = 0;
  std::vector<RowRound> unreported = {};
  std::mutex mutex = {};

  double spent_ns() const {
    return earlier_ns + static_cast<double>(awake_ns() - start_ns) - refunded_ns;
  }
  double left_ns() const { return budget_ns - spent_ns(); }
};

bool needs_rounds(const RowState& state, const StopRule& rule) {
  return is_open(state) ||
         (is_timeable(state.result) && rule.wants_more && rule.wants_more(state.result));
}

// A model's rows are timed together or not at all, so that its parts add up to its whole.
bool goes_with_model(const RowState& state) {
  return state.result.role != ModelRole::plain && is_timeable(state.result);
}

// No further round could change a gate's answer. A plain speed-up still gets the few rounds that it
// lacks, rather than being shown as unsure.
bool gate_is_decided(const std::vector<RowState>& states, const StopRule& rule) {
  double timed = 0;
  double unsure = 0;
  for (const RowState& state : states) {
    const bool is_plainly_faster = state.result.ratio_high < 1 / (1 + state.result.threshold);
    if (is_open(state) && (!can_wait(state, rule) || is_plainly_faster)) return false;
    timed += is_timeable(state.result) ? 1 : 0;
    unsure += is_open(state) ? 1 : 0;
  }
  return rule.bearable_unsure_part && unsure <= *rule.bearable_unsure_part * timed;
}

struct Round {
  int number = 0;
  std::size_t open_count = 0;
  std::map<int, std::vector<std::size_t>> rows_by_threads = {};  // each in random order
};

Round choose_round(Testbed& job, Progress& progress) {
  const std::vector<RowState>& states = progress.states;
  std::vector<std::size_t> open;
  for (std::size_t row = 0; row < states.size(); ++row) {
    if (needs_rounds(states[row], progress.rule)) open.push_back(row);
  }
  std::vector<RowLoad> loads;
  for (const std::size_t row : open) {
    RowLoad load = load_of(job, states[row], open.size());
    load.is_pressing = progress.rule.bearable_unsure_part && is_suspect(states[row].result);
    loads.push_back(can_wait(states[row], progress.rule) ? postponed(load) : load);
  }
  std::vector<std::size_t> chosen = rows_for_next_round(loads, job.start_ns, progress.left_ns());
  for (std::size_t& index : chosen) index = open[index];
  if (std::erase_if(chosen, [&](std::size_t row) { return goes_with_model(states[row]); }) > 0) {
    std::vector<std::size_t> model;
    double model_ns = job.start_ns;
    for (std::size_t row = 0; row < states.size(); ++row) {
      if (!goes_with_model(states[row])) continue;
      model.push_back(row);
      model_ns += load_of(job, states[row], open.size()).round_ns;
    }
    if (model_ns <= progress.left_ns() || states[model.front()].result.rounds == 0)
      chosen.insert(chosen.end(), model.begin(), model.end());
  }
  std::shuffle(chosen.begin(), chosen.end(), job.random);
  Round round{++progress.rounds_begun, open.size()};
  for (const std::size_t row : chosen)
    round.rows_by_threads[states[row].row.threads].push_back(row);
  return round;
}

void show_round_progress(const Testbed& job, const Progress& progress, const Round& round) {
  const std::string text =
      fmt::format("round {}: {} of {} rows decided", round.number,
                  progress.states.size() - round.open_count, progress.states.size());
  show_progress(job.progress_prefix.empty()
                    ? text + ", at most " +
                          format_duration(std::max(progress.left_ns(), kSecondNs)) + " left"
                    : job.progress_prefix + text);
}

void note_verdict(Progress& progress, RowState& state) {
  std::optional<double>& decided_ns = state.result.decided_after_ns;
  if (is_open(state)) return decided_ns.reset();
  if (decided_ns) return;
  decided_ns = progress.spent_ns();
  progress.observer.on_verdict(state.result);
}

// A row's turn in a round. The job works on a copy of the row, since another may change it.
struct Turn {
  CheckedRow row;
  BatchPlan plan;
  bool checks = false;
  RoundSample sample = {};
  double elapsed_ns = 0;
  double check_ns = 0;
};

void take_turn(Testbed& job, WorkerPair& pair, Turn& turn) {
  const std::int64_t before_ns = awake_ns();
  turn.sample = pair.time_row(turn.row, turn.plan, turn.checks);
  const double started_ns = pair.take_start_ns();
  turn.check_ns = pair.take_check_ns();
  turn.elapsed_ns = static_cast<double>(awake_ns() - before_ns) - started_ns - turn.check_ns;
  if (started_ns > 0) job.start_ns = started_ns;
}

void take_in(const Testbed& job, Progress& progress, std::size_t row, Turn& turn) {
  RowState& state = progress.states[row];
  const std::size_t side_count = job.builds.size();
  const auto jobs = static_cast<double>(job.settings.jobs);
  const RoundSample& sample = turn.sample;
  progress.refunded_ns += turn.check_ns / jobs;
  state.was_checked_after_timing |= turn.row.was_checked_after_timing;
  bool has_fault = sample.failed_side.has_value();
  for (const Side side : kSides) {
    const SideResult& checked = turn.row.result.sides[side];
    if (state.result.sides[side].status != Status::ok || checked.status != Status::wrong) continue;
    state.result.sides[side] = checked;
    has_fault = true;
  }
  // Another job may have decided the row meanwhile.
  const bool is_wanted = has_fault || goes_with_model(state) || needs_rounds(state, progress.rule);
  if (!is_timeable(state.result) || !is_wanted) return;

  add_round(state, sample, side_count);
  if (const auto side = sample.failed_side; side && sample.hung) {
    mark_failed(state, *side, sample.failure, side_count);
    progress.refunded_ns += turn.elapsed_ns / jobs;
  } else if (!side) {
    // A model's turn may make each call twice, once whole and once in parts.
    const double passes = state.result.role != ModelRole::plain ? 2 : 1;
    state.overhead_ns =
        std::max(0.0, turn.elapsed_ns - passes * planned_ns(turn.plan, timed_call_ns(state)));
  }
  state.charged_ns += charge_for(turn.elapsed_ns, state.result.rounds, apparent_slowdown(state));
  note_verdict(progress, state);
  progress.unreported.push_back({row, state.result.rounds, std::move(turn.sample)});
}

void time_rows_in_pair(Testbed& job, Progress& progress, const Round& round, int threads,
                       const std::stop_token& stop) {
  WorkerPair pair(job, threads);
  for (const std::size_t row : round.rows_by_threads.at(threads)) {
    std::unique_lock lock(progress.mutex);
    const RowState& state = progress.states[row];
    const bool is_affordable = state.result.rounds == 0 ||
                               load_of(job, state, round.open_count).round_ns <= progress.left_ns();
    const bool is_wanted =
        goes_with_model(state) || (is_affordable && needs_rounds(state, progress.rule));
    if (stop.stop_requested() || !is_wanted) continue;
    show_round_progress(job, progress, round);
    Turn turn{static_cast<const CheckedRow&>(state), plan_for(job, state, round.open_count),
              !state.was_checked_after_timing || state.result.rounds % kRoundsPerCheck == 0};
    lock.unlock();
    take_turn(job, pair, turn);
    lock.lock();
    take_in(job, progress, row, turn);
    job.profile.charge("judging and storing");
  }
}

void end_round(const Testbed& job, Progress& progress) {
  const std::scoped_lock lock(progress.mutex);
  if (job.builds.size() > 1 && progress.rule.has_all_rows) {
    for (const std::size_t row : pass_on_shares(progress.states))
      note_verdict(progress, progress.states[row]);
  }
  progress.observer.on_round(std::exchange(progress.unreported, {}), progress.spent_ns());
}

void make_rounds(Testbed& job, Progress& progress, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::unique_lock lock(progress.mutex);
    if (gate_is_decided(progress.states, progress.rule)) return;
    const Round round = choose_round(job, progress);
    lock.unlock();
    if (round.rows_by_threads.empty()) return;
    job.profile.charge("judging and storing");
    try {
      for (const auto& [threads, rows] : round.rows_by_threads)
        time_rows_in_pair(job, progress, round, threads, stop);
    } catch (...) {
      end_round(job, progress);
      throw;
    }
    job.profile.charge("starting and ending workers");
    end_round(job, progress);
  }
}

}  // namespace

void run_rounds(Testbed& testbed, std::vector<RowState>& states, double budget_ns,
                const RoundObserver& observer, const StopRule& rule, double earlier_ns) {
  const double usual_ns = earlier_ns + usual_need_ns(testbed, states);
  Progress progress{states, rule, observer, budget_ns, earlier_ns};
  in_each_job(testbed,
              [&](Testbed& job, const std::stop_token& stop) { make_rounds(job, progress, stop); });
  clear_progress();
  explain_undecided(testbed, states, progress.spent_ns(), usual_ns, rule);
}

}  // namespace opdiff
