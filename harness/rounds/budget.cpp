#include "harness/rounds/budget.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/rounds/row_load.hpp"
#include "harness/system/log.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kMostRowsNamed = 5;
// Fewer rounds than this say too little of a row's noise.
constexpr int kRoundsToForecast = 12;
// A rerun meets other noise.
constexpr double kRerunMargin = 1.5;

struct OpenRows {
  std::vector<const Row*> rows;
  std::vector<RowLoad> loads;
};

OpenRows open_rows(const Testbed& testbed, const std::vector<RowState>& states) {
  const auto count = static_cast<std::size_t>(std::ranges::count_if(states, is_open));
  OpenRows open;
  for (const RowState& state : states) {
    if (!is_open(state)) continue;
    open.rows.push_back(&state.row);
    open.loads.push_back(load_of(testbed, state, count));
  }
  return open;
}

double jobs_of(const Testbed& testbed) {
  return static_cast<double>(testbed.settings.jobs);
}

std::string list_of(const OpenRows& open, const std::vector<std::size_t>& indices) {
  std::string text;
  for (std::size_t i = 0; i < std::min(indices.size(), kMostRowsNamed); ++i) {
    const Row& row = *open.rows[indices[i]];
    if (role_of(row) == ModelRole::model) return text + "\n  " + row.case_text + " and its calls";
    text += fmt::format("\n  {} {}", row.case_text, name_of(row.signature.pass));
  }
  if (indices.size() > kMostRowsNamed)
    text += fmt::format("\n  and {} more", indices.size() - kMostRowsNamed);
  return text;
}

// The rounds in all that would probably decide the row, if any reasonable number would.
std::optional<int> rounds_wanted(const RowResult& result, const Observations& observations) {
  if (result.rounds < kRoundsToForecast) return kUsualRounds;
  const auto needed = rounds_likely_needed(observations, result.threshold, result.share);
  return needed || result.rounds >= kUsualRounds ? needed : 2 * kUsualRounds;
}

}  // namespace

double usual_need_ns(const Testbed& testbed, const std::vector<RowState>& states) {
  return usual_need_ns(open_rows(testbed, states).loads, testbed.start_ns) / jobs_of(testbed);
}

double announce_budget_ns(const Testbed& testbed, const std::vector<RowState>& states,
                          double earlier_ns) {
  const OpenRows open = open_rows(testbed, states);
  const double need_ns =
      earlier_ns + usual_need_ns(open.loads, testbed.start_ns) / jobs_of(testbed);
  const double budget_ns = testbed.settings.budget_ns.value_or(automatic_budget_ns(need_ns));
  if (open.rows.empty()) return budget_ns;
  log_info(fmt::format(
      "timing {}, budget {}{}; at usual noise {} up to {}{}", counted(open.rows.size(), "row"),
      format_duration(budget_ns), testbed.settings.budget_ns ? "" : " (auto)",
      open.rows.size() == 1 ? "it needs" : "they need", format_duration(need_ns),
      testbed.settings.threshold < Settings().threshold ? ", or more under so low a threshold"
                                                        : ""));
  const std::vector<std::size_t> starved =
      foresee_shortfall(open.loads, testbed.start_ns, (budget_ns - earlier_ns) * jobs_of(testbed));
  if (starved.empty()) return budget_ns;
  log_info(fmt::format(
      "the budget is probably too short {} {}:{}",
      testbed.builds.size() > 1 ? "to flag even a large change in" : "for an interval on",
      counted(starved.size(), "row"), list_of(open, starved)));
  return budget_ns;
}

void explain_undecided(const Testbed& testbed, std::vector<RowState>& states, double spent_ns,
                       double usual_ns, const StopRule& rule) {
  std::vector<std::pair<int, RowState*>> wanting;
  const auto note = [](RowState& state, const std::string& text) {
    set_note(state.result, NoteKind::undecided, text);
  };
  const std::string hopeless =
      "out of time, and too noisy or too near the threshold for more time to help much; try a "
      "higher --threshold or a quieter machine";
  for (RowState& state : states) {
    if (!is_open(state)) continue;
    if (testbed.builds.size() == 1) {
      if (state.result.rounds < fewest_rounds_for_same())
        note(state, "out of time: the interval is only the range of a few rounds; raise --budget");
    } else if (can_wait(state, rule)) {
      note(state, "proven to be no slower; it may be the same or faster");
    } else if (const auto rounds = rounds_wanted(state.result, state.observations)) {
      wanting.emplace_back(*rounds, &state);
    } else {
      note(state, hopeless);
    }
  }
  if (wanting.empty()) return;

  // The hardest row alone must not set the advice for all.
  std::ranges::sort(wanting);
  const int bearable_rounds = 2 * wanting[(wanting.size() - 1) * 3 / 4].first;
  for (; wanting.back().first > bearable_rounds; wanting.pop_back())
    note(*wanting.back().second, hopeless);
  double further_ns = 0;
  int most_rounds = 0;
  for (const auto& [rounds, state] : wanting) {
    const int further = rounds - state->result.rounds;
    further_ns += further * load_of(testbed, *state, wanting.size()).round_ns;
    most_rounds = std::max(most_rounds, further);
  }
  const double need_ns =
      spent_ns + (further_ns + most_rounds * testbed.start_ns) / jobs_of(testbed);
  const bool is_as_foreseen =
      need_ns <= usual_ns * kRerunMargin && spent_ns < usual_ns / kRerunMargin;
  const std::string advice =
      is_as_foreseen
          ? "out of time; --budget " + format_duration(usual_ns) + " would probably decide it"
          : "out of time, and harder to decide than foreseen; --budget " +
                format_duration(kRerunMargin * need_ns) + " would probably decide it";
  for (const auto& [rounds, state] : wanting) {
    const RowResult& row = state->result;
    const bool looks_changed =
        row.ratio_low > 1 + row.threshold || row.ratio_high.value_or(1) < 1 / (1 + row.threshold);
    note(*state, advice + (looks_changed ? " (a verdict must hold for all rows at once, and so "
                                           "takes more rounds than an interval)"
                                         : ""));
  }
}

}  // namespace opdiff
