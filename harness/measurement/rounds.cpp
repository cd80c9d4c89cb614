#include "harness/measurement/rounds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "harness/measurement/pair.hpp"
#include "harness/measurement/schedule.hpp"
#include "harness/system/log.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kMostRowsNamed = 5;
constexpr int kRoundsToDespair = 30;

struct BudgetClock {
  std::int64_t start_ns = now_ns();
  double refunded_ns = 0;  // a hang costs its own row, not the others' rounds

  double spent_ns() const { return static_cast<double>(now_ns() - start_ns) - refunded_ns; }
};

bool is_open(const RowState& state) {
  return is_timeable(state) && state.speed_verdict == Verdict::unsure;
}

bool needs_rounds(const RowState& state, const Aim& aim) {
  return is_open(state) || (is_timeable(state) && aim.wants_more && aim.wants_more(state.result));
}

bool can_wait(const RowState& state, const Aim& aim) {
  return aim.bearable_unsure_part && is_cleared(state.result);
}

// No further round could change a gate's answer. A plain speed-up still gets the few rounds that it
// lacks, rather than being shown as unsure.
bool gate_is_decided(const std::vector<RowState>& states, const Aim& aim) {
  double timed = 0;
  double unsure = 0;
  for (const RowState& state : states) {
    const bool is_plainly_faster = state.result.ratio_high < 1 / (1 + state.result.threshold);
    if (is_open(state) && (!can_wait(state, aim) || is_plainly_faster)) return false;
    timed += is_timeable(state) ? 1 : 0;
    unsure += is_open(state) ? 1 : 0;
  }
  return aim.bearable_unsure_part && unsure <= *aim.bearable_unsure_part * timed;
}

// Log ratio in units of the threshold; 0 before there is one.
double apparent_change(const RowState& state) {
  return std::log(state.result.ratio.value_or(1)) / std::log1p(state.result.threshold);
}

BatchPlan plan_for(const Rig& rig, const RowState& state) {
  const bool is_slow = std::any_of(rig.builds.begin(), rig.builds.end(), starts_slowly);
  // The slow starters are frameworks, which allocate their results.
  const bool has_own_buffers =
      is_slow || state.result.sides[kBase].modes || state.result.sides[kNew].modes;
  return plan_batches(
      {{state.call_estimate_ns[kBase], state.call_estimate_ns.at(rig.builds.size() - 1)},
       std::max(rig.builds.front().tick_ns, rig.builds.back().tick_ns),
       state.result.threshold,
       rig.settings.cold,
       state.result.rounds >= 3 && std::abs(apparent_change(state)) >= 1,
       state.result.rounds,
       is_slow ? rig.start_ns * state.result.share : 0,
       has_own_buffers});
}

RowLoad load_of(const Rig& rig, const RowState& state) {
  return {state.overhead_ns + planned_ns(plan_for(rig, state), state.call_estimate_ns),
          state.charged_ns, state.result.rounds,
          rig.builds.size() > 1 ? fewest_rounds_for_change(state.result.share)
                                : fewest_rounds_for_same()};
}

struct OpenRows {
  std::vector<std::size_t> indices;
  std::vector<RowLoad> loads;
};

OpenRows open_rows(const Rig& rig, const std::vector<RowState>& states, const Aim& aim) {
  OpenRows open;
  for (std::size_t i = 0; i < states.size(); ++i) {
    if (!needs_rounds(states[i], aim)) continue;
    open.indices.push_back(i);
    RowLoad& load = open.loads.emplace_back(load_of(rig, states[i]));
    if (can_wait(states[i], aim)) load = postponed(load);
  }
  return open;
}

RoundSample visit_row(Rig& rig, WorkerPair& pair, RowState& state, BudgetClock& clock) {
  const BatchPlan plan = plan_for(rig, state);
  const std::int64_t before_ns = now_ns();
  const Visit visit = pair.visit(state.row, plan, state.call_estimate_ns);
  const double started_ns = pair.take_start_ns();
  const double elapsed_ns = static_cast<double>(now_ns() - before_ns) - started_ns;
  if (started_ns > 0) rig.start_ns = started_ns;

  add_round(state, visit.sample, rig.builds.size());
  if (const auto side = visit.sample.failed_side; side && visit.hung) {
    mark_failed(state, *side, visit.sample.failure, rig.builds.size());
    clock.refunded_ns += elapsed_ns;
  } else if (!side) {
    state.overhead_ns = std::max(0.0, elapsed_ns - planned_ns(plan, state.call_estimate_ns));
  }
  state.charged_ns += charge_for(elapsed_ns, state.result.rounds, apparent_change(state) > 0.5);
  std::optional<double>& decided_ns = state.result.decided_after_ns;
  decided_ns = is_open(state) ? std::nullopt : std::optional(decided_ns.value_or(clock.spent_ns()));
  return visit.sample;
}

void show_round_progress(const Rig& rig, const std::vector<RowState>& states, int round,
                         double left_ns) {
  const auto open = std::count_if(states.begin(), states.end(), is_open);
  const std::string text = fmt::format("round {}: {} of {} rows decided", round,
                                       std::ssize(states) - open, states.size());
  show_progress(rig.progress_prefix.empty()
                    ? text + ", at most " + format_duration(std::max(left_ns, kSecondNs)) + " left"
                    : rig.progress_prefix + text);
}

// Says for each undecided row what would decide it.
void explain_undecided(const Rig& rig, std::vector<RowState>& states, double budget_ns,
                       const Aim& aim) {
  double needed_ns = budget_ns;
  double most_rounds = 0;
  std::vector<RowState*> decidable;
  for (RowState& state : states) {
    if (!is_open(state)) continue;
    if (rig.builds.size() == 1) {
      if (state.result.rounds < fewest_rounds_for_same())
        set_note(state.result, NoteKind::undecided,
                 "out of time: the interval is only the range of a few rounds; raise --budget");
      continue;
    }
    if (can_wait(state, aim)) {
      set_note(state.result, NoteKind::undecided,
               "proven to be no slower; it may be the same or faster");
      continue;
    }
    const auto rounds =
        rounds_likely_needed(state.observations, state.result.threshold, state.result.share);
    if (!rounds) {
      set_note(
          state.result, NoteKind::undecided,
          state.result.rounds < kRoundsToDespair
              ? "out of time, with too few rounds to tell what --budget would decide it"
              : "out of time, and too noisy or too near the threshold for more time to help much; "
                "try a higher --threshold or a quieter machine");
      continue;
    }
    const double further_rounds = *rounds - state.result.rounds;
    needed_ns += further_rounds * load_of(rig, state).visit_ns;
    most_rounds = std::max(most_rounds, further_rounds);
    decidable.push_back(&state);
  }
  const std::string advice = format_duration(1.5 * (needed_ns + most_rounds * rig.start_ns));
  for (RowState* state : decidable) {
    set_note(state->result, NoteKind::undecided,
             "out of time; --budget " + advice + " would probably decide it");
  }
}

}  // namespace

double announce_budget_ns(const Rig& rig, const std::vector<RowState>& states) {
  const OpenRows open = open_rows(rig, states, {});
  const double budget_ns =
      rig.settings.budget_ns.value_or(automatic_budget_ns(open.loads, rig.start_ns));
  if (open.indices.empty()) return budget_ns;
  log_info(fmt::format("timing {}, budget {}{}", counted(open.indices.size(), "row"),
                       format_duration(budget_ns), rig.settings.budget_ns ? "" : " (auto)"));
  const Shortfall shortfall = foresee_shortfall(open.loads, rig.start_ns, budget_ns);
  if (shortfall.rows.empty()) return budget_ns;
  std::string text = fmt::format(
      "that is too short {} {}; --budget {} would do:",
      rig.builds.size() > 1 ? "to flag a change in" : "for an interval on",
      counted(shortfall.rows.size(), "row"), format_duration(shortfall.sufficient_budget_ns));
  for (std::size_t i = 0; i < std::min(shortfall.rows.size(), kMostRowsNamed); ++i) {
    const Row& row = states[open.indices[shortfall.rows[i]]].row;
    text += fmt::format("\n  {} {}", row.case_text, name_of(row.signature.pass));
  }
  if (shortfall.rows.size() > kMostRowsNamed) {
    text += fmt::format("\n  and {} more", shortfall.rows.size() - kMostRowsNamed);
  }
  log_info(text);
  return budget_ns;
}

void run_rounds(Rig& rig, std::vector<RowState>& states, double budget_ns,
                const RoundObserver& on_round, const Aim& aim) {
  BudgetClock clock;
  for (int round = 1; !gate_is_decided(states, aim); ++round) {
    const OpenRows open = open_rows(rig, states, aim);
    std::vector<std::size_t> chosen =
        rows_for_next_round(open.loads, rig.start_ns, budget_ns - clock.spent_ns());
    if (chosen.empty()) break;
    std::shuffle(chosen.begin(), chosen.end(), rig.random);
    std::map<int, std::vector<std::size_t>> by_threads;
    for (const std::size_t i : chosen) by_threads[states[open.indices[i]].row.threads].push_back(i);
    rig.profile.charge("judging and storing");

    std::vector<RowRound> measured;
    try {
      for (const auto& [threads, members] : by_threads) {
        WorkerPair pair(rig, threads);
        for (const std::size_t i : members) {
          const double left_ns = budget_ns - clock.spent_ns();
          if (open.loads[i].rounds > 0 && open.loads[i].visit_ns > left_ns) continue;
          show_round_progress(rig, states, round, left_ns);
          const std::size_t row = open.indices[i];
          measured.push_back({row, visit_row(rig, pair, states[row], clock)});
          rig.profile.charge("judging and storing");
        }
      }
    } catch (...) {
      on_round(measured, clock.spent_ns());
      throw;
    }
    rig.profile.charge("starting and ending workers");
    on_round(measured, clock.spent_ns());
  }
  clear_progress();
  explain_undecided(rig, states, budget_ns, aim);
}

}  // namespace opdiff
