#include "harness/hunt/confirm.hpp"

#include <fmt/core.h>

#include <atomic>
#include <mutex>

#include "harness/hunt/leads.hpp"
#include "harness/model/causes.hpp"
#include "harness/sampling/row_profiles.hpp"
#include "harness/system/log.hpp"
#include "harness/workers/jobs.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

constexpr double kRoundsToConfirm = 18;
constexpr double kSampledSideNs = 60 * kMillisecondNs;

double left_until_ns(double deadline_ns) {
  return deadline_ns - static_cast<double>(awake_ns());
}

void log_finding(const RowResult& row) {
  if (row.verdict != Verdict::slower && !is_broken(row)) return;
  log_info(fmt::format("found: {} {} is {}", row.case_text, name_of(row.pass),
                       is_broken(row) ? name_of(row.sides[kNew].status.value())
                                      : format_slowdown(row.ratio.value())));
}

// A fault is a finding already, and needs no time. To give up on a row raises no false alarm.
void close_settled_rows(std::vector<RowState>& states) {
  for (RowState& state : states) {
    if (is_open(state) &&
        (state.result.sides[kNew].status == Status::wrong || is_refuted(state.result)))
      state.speed_verdict = Verdict::ok;
  }
}

void check_and_add(Run& run, RunWriter& writer, const std::vector<Row>& rows, double share_factor,
                   double deadline_ns) {
  std::mutex mutex;
  std::atomic<std::size_t> next_row = 0;
  in_each_job(*run.testbed, [&](Testbed& job, const std::stop_token& stop) {
    Sides<KeptWorker> kept;
    for (std::size_t row = next_row++; row < rows.size(); row = next_row++) {
      if (stop.stop_requested() || left_until_ns(deadline_ns) <= 0) return;
      show_progress(fmt::format("checking lead {} of {}", row + 1, rows.size()));
      RowState state = initial_states({rows[row]}, run.record.threshold).front();
      check_row(job, state, kept, rows.size());
      const std::scoped_lock lock(mutex);
      state.result.share = share_factor * share_of_hunted_row(run.states.size());
      writer.add_row(run.record, run.states.emplace_back(std::move(state)).result);
      log_finding(run.states.back().result);
    }
  });
}

}  // namespace

double confirmation_ns(const Testbed& testbed, const Trial& lead) {
  const bool is_framework = starts_slowly(testbed.builds[kBase]);
  const double pair_ns = lead.base_ns * (1 + lead.ratio);
  const double check_ns = (is_framework ? 300 : 40) * kMillisecondNs + 40 * pair_ns;
  const double round_ns =
      (is_framework ? 40 : 7) * kMillisecondNs + (is_framework ? 20 : 4) * pair_ns;
  return check_ns + (lead.outcome == Outcome::slower ? kRoundsToConfirm * round_ns : 0);
}

double confirmation_starts_ns(const Testbed& testbed) {
  return kRoundsToConfirm * testbed.start_ns;
}

void confirm_rows(Run& run, RunWriter& writer, const std::vector<Row>& rows, double share_factor,
                  double deadline_ns) {
  check_and_add(run, writer, rows, share_factor, deadline_ns);
  close_settled_rows(run.states);
  const auto store_round = [&](const std::vector<RowRound>& measured, double /*spent_ns*/) {
    std::vector<RunWriter::Update> updates;
    updates.reserve(measured.size());
    for (const auto& [row, number, sample] : measured)
      updates.push_back({row, &run.states[row].result, &sample, number});
    close_settled_rows(run.states);
    writer.save(run.record, updates);
  };
  run.testbed->progress_prefix = "confirming, ";
  if (left_until_ns(deadline_ns) > 0) {
    run_rounds(*run.testbed, run.states, left_until_ns(deadline_ns), {store_round, log_finding},
               {.has_all_rows = false});
  }
  std::vector<RunWriter::Update> updates;
  for (std::size_t row = 0; row < run.states.size(); ++row) {
    RowResult& result = run.states[row].result;
    set_note(result, NoteKind::undecided,
             result.verdict != Verdict::unsure ? ""
             : is_refuted(result)              ? "refuted: afresh, it is within the threshold"
                                  : "the budget ended before it was proven or refuted");
    updates.push_back({row, &result});
  }
  writer.save(run.record, updates);
}

namespace {

bool tells_a_cause(const FunctionTime& function) {
  return function.activity == Activity::working && !function.name.starts_with("std::");
}

// Where the loss is spread over many functions, none is to blame. Threads wait longer whenever one
// of them works longer, so a function that works comes first.
std::optional<FunctionTime> blamed_function(std::vector<FunctionTime> functions, double lost_ns) {
  std::erase_if(functions,
                [&](auto& each) { return each.ns[kNew] - each.ns[kBase] < 0.3 * lost_ns; });
  if (functions.empty()) return std::nullopt;
  const auto working = std::ranges::find_if(functions, tells_a_cause);
  return working == functions.end() ? functions.front() : *working;
}

}  // namespace

std::set<std::size_t> name_functions(Run& run, Hunt& hunt, double deadline_ns) {
  std::set<std::string> named;
  std::map<std::pair<std::string, Pass>, std::size_t> positions;
  for (std::size_t position = 0; position < hunt.trials.size(); ++position) {
    const Trial& trial = hunt.trials[position];
    if (is_lead(trial.outcome)) positions.try_emplace({trial.case_text, trial.pass}, position);
    if (!trial.function.empty()) named.insert(trial.family);
  }
  const auto position_of = [&](const Row& row) {
    return positions.at({row.case_text, row.signature.pass});
  };
  // A family's longest row has the least of dispatch in it.
  std::vector<const RowState*> slower;
  for (const RowState& state : run.states) {
    if (state.result.verdict == Verdict::slower) slower.push_back(&state);
  }
  std::ranges::stable_sort(slower, std::greater(),
                           [](auto* state) { return state->call_estimate_ns[kNew]; });
  std::map<int, std::vector<Row>> rows_by_threads;
  std::map<std::size_t, double> ratios;  // by position
  double left_ns = left_until_ns(deadline_ns);
  for (const RowState* state : slower) {
    const double need_ns = 3 * kSampledSideNs + 12 * state->call_estimate_ns[kNew];
    if (need_ns > left_ns || !named.insert(hunt.trials[position_of(state->row)].family).second)
      continue;
    rows_by_threads[state->row.threads].push_back(state->row);
    ratios[position_of(state->row)] = state->result.ratio.value_or(1);
    left_ns -= need_ns;
  }
  std::set<std::size_t> changed;
  for (const auto& [threads, rows] : rows_by_threads) {
    show_progress("sampling " + counted(rows.size(), "slower row"));
    try {
      const auto profiles = profile_rows(*run.testbed, rows, {kSampledSideNs});
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const std::size_t position = position_of(rows[row]);
        // The rounds have measured the loss far better than this short sample does.
        const double lost_ns = profiles[row][kNew].call_ns * (1 - 1 / ratios.at(position));
        const auto blamed = blamed_function(functions_of(profiles[row]), lost_ns);
        if (!blamed) continue;
        changed.insert(position);
        hunt.trials[position].function = blamed->name;
        hunt.trials[position].function_is_named = tells_a_cause(*blamed);
      }
    } catch (const WorkerFault& fault) {
      log_detail(std::string("sampling failed: ") + fault.what());
    }
  }
  return changed;
}

}  // namespace opdiff
