#include "harness/rounds/row_state.hpp"

#include <fmt/core.h>

#include <cmath>

#include "harness/accuracy/agreement.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

// One failure may be a stray signal or an earlier row's damage; two are the row's own.
constexpr int kFailuresToGiveUp = 2;
// With no partner to cancel the machine's changes of speed, further rounds hardly narrow a time.
constexpr int kMostRoundsAlone = 40;

// Each side's median may come from another round than the other's.
bool times_contradict_verdict(const Judgement& judgement) {
  const auto& [base_ns, new_ns] = judgement.call_ns;
  return !judgement.intermittent && ((judgement.verdict == Verdict::slower && new_ns <= base_ns) ||
                                     (judgement.verdict == Verdict::faster && new_ns >= base_ns));
}

void show_judgement(RowResult& result, const Judgement& judgement) {
  if (judgement.log_ratio) result.ratio = std::exp(*judgement.log_ratio);
  if (judgement.log_total_ratio) result.total_ratio = std::exp(*judgement.log_total_ratio);
  result.ratio_low = result.ratio_high = std::nullopt;
  if (judgement.interval) {
    result.ratio_low = std::exp(judgement.interval->low);
    result.ratio_high = std::exp(judgement.interval->high);
  }
  result.proven_low = result.proven_high = std::nullopt;
  if (judgement.proven) {
    result.proven_low = std::exp(judgement.proven->low);
    result.proven_high = std::exp(judgement.proven->high);
  }
  std::vector<std::string> modes;
  for (const Side side : kSides) {
    result.sides[side].call_ns = judgement.call_ns[side];
    if (judgement.slow_processes[side] == 0) continue;
    modes.push_back(fmt::format("{} of {} {} processes", judgement.slow_processes[side],
                                result.rounds - result.failed_rounds, name_of(side)));
  }
  set_note(result, NoteKind::two_modes,
           modes.empty() ? "" : "two modes: " + join(modes, " and ") + " were 1.5x slower or more");
  set_note(
      result, NoteKind::drifted,
      times_contradict_verdict(judgement)
          ? "the times moved from round to round; trust the speed, which compares within rounds"
          : "");
  const double limit = 1 + result.threshold;
  const bool hides_in_totals =
      judgement.verdict == Verdict::unsure && result.ratio < limit && result.total_ratio >= limit;
  set_note(
      result, NoteKind::intermittent,
      judgement.intermittent
          ? "intermittent: most batches are alike, so the change shown is that of the mean time"
      : hides_in_totals ? "most batches are no slower, but the mean time looks slower"
                        : "");
}

// Such rounds count like any other: dropping them would let the machine choose the sample.
void note_disturbances(RowState& state, const RoundSample& sample) {
  std::vector<std::string> parts;
  for (const Side side : kSides) {
    if (!sample.disturbances[side].empty()) {
      ++state.disturbed_rounds[side];
      state.last_disturbance[side] = sample.disturbances[side];
    }
    if (state.disturbed_rounds[side] == 0) continue;
    parts.push_back(fmt::format("in {} of {} rounds of {}, {}", state.disturbed_rounds[side],
                                state.result.rounds, name_of(side), state.last_disturbance[side]));
  }
  set_note(state.result, NoteKind::disturbed, join(parts, "; "));
}

void judge_pair(RowState& state) {
  RowResult& result = state.result;
  if (const auto side = only_caller(result)) {
    SideResult& absent = result.sides[other(*side)];
    absent.call_ns = absent.low_ns = absent.high_ns = std::nullopt;
    state.speed_verdict = Verdict::ok;
    return;
  }
  const Judgement judgement = judge(state.observations, result.threshold, result.share, state.gain);
  // A model's rows go on with the others once they are decided, and what was proven stays so.
  if (result.role != ModelRole::plain && judgement.verdict == Verdict::unsure &&
      state.speed_verdict != Verdict::unsure)
    return;
  state.speed_verdict = judgement.verdict;
  set_note(result, NoteKind::lost_digits,
           judgement.verdict == Verdict::faster && !is_broken(result) &&
                   !has_own_tensors(state.row.signature)
               ? describe_lost_digits(result.sides, state.row.signature.outputs.at(0).type)
               : "");
  show_judgement(result, judgement);
}

void take_in_listing(const ListedRow& listed, RowResult& result) {
  result.role = listed.role;
  result.callers = listed.callers;
  for (const Side side : kSides) result.sides[side].figures = listed.figures[side];
  if (!is_part(result)) return;
  result.calls = listed.calls[listed.calls[kBase] > 0 ? kBase : kNew];
  for (const Side side : kSides) {
    if (side == kBase || listed.model_ns[kNew] > 0)
      set_figure(result.sides[side], {kCalls, Unit::count, listed.calls[side]});
  }
}

void judge_alone(RowState& state, const TimeEstimate& time) {
  const double limit = 1 + state.result.threshold;
  const bool is_tight = !time.is_range && time.interval_ns.high <= time.call_ns * limit &&
                        time.interval_ns.low >= time.call_ns / limit;
  if (is_tight || state.result.rounds >= kMostRoundsAlone) state.speed_verdict = Verdict::same;
}

}  // namespace

std::vector<RowState> initial_states(const std::vector<Row>& rows, double threshold) {
  std::vector<RowState> states;
  std::vector<double> costs;
  for (const Row& row : rows) {
    RowResult result;
    result.case_text = row.case_text;
    result.op = row.op;
    result.pass = row.signature.pass;
    result.threads = row.threads;
    result.threshold = threshold;
    result.flops = row.signature.work.flops;
    result.bytes = bytes_moved(row.signature);
    result.tolerance = row.signature.work.tolerance;
    result.lacks_reference = row.reference == nullptr;
    result.calls = row.use.calls;
    result.sweeps = row.use.sweeps;
    set_note(result, NoteKind::weak_check, row.caveat);
    result.reproducer = row.signature.reproducer;
    if (row.use.listed) take_in_listing(*row.use.listed, result);
    // A model's whole gets as much of the cost's half as all its parts.
    costs.push_back(result.role == ModelRole::model ? static_cast<double>(rows.size())
                                                    : nominal_cost(result.flops, result.bytes));
    states.push_back({{row, result}});
  }
  const std::vector<double> shares = false_alarm_shares(costs);
  for (std::size_t i = 0; i < states.size(); ++i) states[i].result.share = shares[i];
  return states;
}

void add_round(RowState& state, const RoundSample& sample, std::size_t side_count) {
  RowResult& result = state.result;
  const std::optional<Observation>& observation = state.observations.emplace_back(observe(sample));
  ++result.rounds;
  note_disturbances(state, sample);
  if (const auto side = sample.failed_side) {
    ++result.failed_rounds;
    set_note(result, NoteKind::failed_rounds,
             fmt::format("{} failed in round {}, which counts against any verdict: {}",
                         name_of(*side), result.rounds, sample.failure));
    if (++state.failures[*side] >= kFailuresToGiveUp)
      mark_failed(state, *side, sample.failure, side_count);
  }
  for (const Side side : std::span(kSides).first(side_count)) {
    if (observation) state.call_estimate_ns[side] = observation->call_ns[side];
    const std::optional<TimeEstimate> time = estimate_time(state.observations, side);
    if (!time) continue;
    result.sides[side].call_ns = time->call_ns;
    result.sides[side].low_ns = time->interval_ns.low;
    result.sides[side].high_ns = time->interval_ns.high;
    if (side_count == 1) judge_alone(state, *time);
  }
  if (side_count > 1) judge_pair(state);
  set_verdict(result, state.speed_verdict, side_count);
}

void judge_again(RowState& state) {
  judge_pair(state);
  set_verdict(state.result, state.speed_verdict, kSides.size());
}

void mark_failed(RowState& state, Side side, const std::string& reason, std::size_t side_count) {
  RowResult& result = state.result;
  result.sides[side].status = Status::failed;
  result.sides[side].reason =
      fmt::format("{} (in {} of {} rounds)", reason, state.failures[side], result.rounds);
  set_note(result, NoteKind::failed_rounds, "");
  set_verdict(result, state.speed_verdict, side_count);
}

}  // namespace opdiff
