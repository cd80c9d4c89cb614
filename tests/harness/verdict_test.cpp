// The verdict rule on seeded simulations, from raw batch times on.

#include <cmath>
#include <functional>
#include <random>

#include "harness/rounds/batch_plan.hpp"
#include "harness/rounds/row_state.hpp"
#include "harness/rounds/shares.hpp"
#include "harness/statistics/judgement.hpp"
#include "harness/system/files.hpp"
#include "operators/core/text.hpp"
#include "tests/support/checks.hpp"

namespace opdiff {
namespace {

using Random = std::mt19937_64;
constexpr double kThreshold = 0.03;

double uniform(Random& random) {
  return static_cast<double>(random() >> 11U) * 0x1p-53;
}

// Cauchy noise: far heavier tails than any machine's.
double wild_factor(Random& random, double scale) {
  return std::exp(std::clamp(scale * std::tan(M_PI * (uniform(random) - 0.5)), -1.0, 1.0));
}

struct Machine {
  double change = 0;
  double process_noise = 0.005;
  double stall_chance = 0.02;  // of a batch
  double drift = 0;            // of the whole machine, from each batch to the next
  double slow_process_chance = 0;
  double slow_new_batch_chance = 0;
  double tick_ns = 1;
  double failure_chance = 0;
  int turns = 6;
  double first_slot = 0;  // how much slower the worker is that was started first
};

RoundSample simulate_round(const Machine& machine, Random& random) {
  RoundSample sample;
  if (uniform(random) < machine.failure_chance) sample.failed_side = kNew;
  Sides<double> level_ns = {1e5, 1e5 * (1 + machine.change)};
  for (double& level : level_ns) {
    level *= wild_factor(random, machine.process_noise);
    if (uniform(random) < machine.slow_process_chance) level *= 2;
  }
  if (machine.first_slot > 0) level_ns.at(random() % 2) *= 1 + machine.first_slot;
  double speed = 1;
  for (const Side side : turn_order(machine.turns, random)) {
    double ns = level_ns[side] * (speed *= 1 + machine.drift) * (1 + 0.02 * uniform(random));
    if (uniform(random) < machine.stall_chance) ns *= 1 + 4 * uniform(random);
    if (side == kNew && uniform(random) < machine.slow_new_batch_chance) ns *= 2;
    sample.batches_ns[side].push_back(
        std::llround(std::round(ns / machine.tick_ns) * machine.tick_ns));
  }
  return sample;
}

// Looks after every round, as a run does.
Judgement simulate_row(const Machine& machine, Random& random, double share, int most_rounds,
                       double threshold = kThreshold) {
  Observations rounds;
  Judgement judgement;
  while (judgement.verdict == Verdict::unsure && std::ssize(rounds) < most_rounds) {
    rounds.push_back(observe(simulate_round(machine, random)));
    judgement = judge(rounds, threshold, share);
  }
  return judgement;
}

double share_of_rows(const Machine& machine, int rows,
                     const std::function<bool(const Judgement&)>& holds) {
  Random random(11);
  int count = 0;
  for (int row = 0; row < rows; ++row)
    count += holds(simulate_row(machine, random, 1.0 / 30, 80)) ? 1 : 0;
  return static_cast<double>(count) / rows;
}

double share_with(const Machine& machine, Verdict verdict, int rows = 300) {
  return share_of_rows(machine, rows,
                       [&](const Judgement& each) { return each.verdict == verdict; });
}

Verdict verdict_after(int rounds, double log_ratio) {
  return judge(Observations(rounds, Observation{log_ratio, log_ratio, {1, 1}}), kThreshold,
               1.0 / 30)
      .verdict;
}

TEST_CASE("with 30 equal shares 14 unanimous rounds flag a row and 8 show it the same") {
  CHECK(verdict_after(13, 0.1) == Verdict::unsure);
  CHECK(verdict_after(14, 0.1) == Verdict::slower);
  CHECK(verdict_after(14, -0.1) == Verdict::faster);
  CHECK(verdict_after(7, 0) == Verdict::unsure);
  CHECK(verdict_after(8, 0) == Verdict::same);
  CHECK(verdict_after(100, 0.02) == Verdict::same);
}

TEST_CASE("fair signs reach the evidence level with at most its probability") {
  // Exact, over every sequence of 400 signs: the chance of each count of wins not yet stopped.
  for (const double level : {100.0, 6000.0}) {
    std::vector<double> alive = {1};
    double stopped = 0;
    for (int rounds = 1; rounds <= 400; ++rounds) {
      alive.push_back(0);
      for (int wins = rounds; wins >= 0; --wins) {
        alive[wins] = (alive[wins] + (wins > 0 ? alive[wins - 1] : 0)) / 2;
        if (log_evidence(wins, rounds) >= std::log(level)) stopped += std::exchange(alive[wins], 0);
      }
    }
    CHECK(stopped <= 1 / level);
    CHECK(stopped > 0.5 / level);
  }
}

TEST_CASE("identical builds raise a false alarm in under 1% of reports whatever the noise") {
  // A tiny threshold takes away the help of `same` and of the size condition.
  constexpr int kReports = 2000;
  const std::vector<double> shares = false_alarm_shares({1, 10, 100});
  for (const Machine& machine :
       {Machine{.process_noise = 0.05, .stall_chance = 0.3},
        Machine{.process_noise = 0, .drift = 0.05, .slow_process_chance = 0.33, .turns = 1}}) {
    Random random(12);
    int alarms = 0;
    for (int report = 0; report < kReports; ++report) {
      bool alarmed = false;
      for (const double share : shares) {
        const Verdict verdict = simulate_row(machine, random, share, 40, 1e-6).verdict;
        alarmed = alarmed || verdict == Verdict::slower || verdict == Verdict::faster;
      }
      alarms += alarmed ? 1 : 0;
    }
    CHECK(alarms <= kReports / 100);
  }
}

// A report as a run makes it: a first look deals the shares, and verdicts pass them on.
std::vector<RowState> simulate_report(const std::vector<std::function<RoundSample()>>& rows,
                                      double threshold, int most_rounds) {
  std::vector<RowState> states(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    RowState& state = states[row];
    state.row.signature.outputs.emplace_back();
    state.result.share = 1 / static_cast<double>(rows.size());
    state.result.threshold = threshold;
    for (SideResult& side : state.result.sides) side.status = Status::ok;
    state.call_estimate_ns = observe(rows[row]()).value().call_ns;
  }
  deal_shares(states);
  for (int round = 0; round < most_rounds; ++round) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (is_open(states[row])) add_round(states[row], rows[row]());
    }
    pass_on_shares(states);
  }
  return states;
}

// Two of the four rows really change, one each way, so that their shares are passed on.
int false_alarms_in(int reports, const std::function<RoundSample()>& unchanged, Random& random) {
  const auto changed_by = [&](double change) {
    return [&random, change] { return simulate_round({.change = change, .turns = 1}, random); };
  };
  int alarms = 0;
  for (int report = 0; report < reports; ++report) {
    const auto states =
        simulate_report({unchanged, unchanged, changed_by(2), changed_by(-0.2)}, 1e-6, 30);
    alarms += has_proven_change(states[0].result) || has_proven_change(states[1].result) ? 1 : 0;
  }
  return alarms;
}

TEST_CASE("dealing and passing on the shares keeps false alarms under 1% on hard noise") {
  for (const Machine& machine :
       {Machine{.slow_process_chance = 0.33, .turns = 2}, Machine{.turns = 2, .first_slot = 0.6},
        Machine{.process_noise = 0.1, .turns = 2}, Machine{.drift = 0.3, .turns = 2}}) {
    Random random(16);
    CHECK(false_alarms_in(
              1500, [&] { return simulate_round(machine, random); }, random) <= 15);
  }
}

TEST_CASE("dealing and passing on the shares keeps false alarms under 1% on recorded noise") {
  const std::string text =
      read_file(OPDIFF_SOURCE_DIR "/../shared/data/noise/same-build-rounds.csv");
  if (text.empty()) return report_skip("the recorded noise is not at hand");
  std::vector<double> log_ratios;
  for (const std::string& line : split(text, '\n')) {
    const std::vector<std::string> cells = split(line, ',');
    for (std::size_t i = 1; i < cells.size(); ++i) {
      if (const auto value = parse_real(cells[i])) log_ratios.push_back(*value);
    }
  }
  REQUIRE(log_ratios.size() > 1000);
  Random random(17);
  const auto recorded = [&] {
    const double ratio = std::exp(log_ratios[random() % log_ratios.size()]);
    return RoundSample{{1, 1}, {{{1'000'000}, {std::llround(1e6 * ratio)}}}, "bn", {}, ""};
  };
  CHECK(false_alarms_in(1500, recorded, random) <= 15);
}

TEST_CASE("a row is flagged sooner if it looked greatly changed, or other rows were flagged") {
  const auto rounds_to_flag = [](double first_change, double other_change) {
    Random random(18);
    const auto row_of = [&](double change) {
      return [&random, change] { return simulate_round({change, 0, 0}, random); };
    };
    std::vector<std::function<RoundSample()>> rows(18, row_of(other_change));
    rows[0] = row_of(first_change);
    const std::vector<RowState> states = simulate_report(rows, kThreshold, 20);
    double shares = 0;
    for (const RowState& state : states) shares += state.result.share;
    CHECK(shares == doctest::Approx(1));
    CHECK(states[0].result.verdict == Verdict::slower);
    return std::pair(states[0].result.rounds, fewest_rounds_for_change(states[0].result.share));
  };
  // The second number is what the row would need on its own share.
  CHECK(rounds_to_flag(2, 0) == std::pair(10, 10));
  CHECK(rounds_to_flag(0.2, 0) == std::pair(14, 14));
  CHECK(rounds_to_flag(0.2, 2) == std::pair(14, 15));
}

TEST_CASE("choosing between typical and total times raises no false alarm") {
  const Machine stalling{.process_noise = 0.001, .stall_chance = 0.25};
  Random random(13);
  int alarms = 0;
  for (int report = 0; report < 3000; ++report) {
    const Verdict verdict = simulate_row(stalling, random, 1, 60).verdict;
    alarms += verdict == Verdict::slower || verdict == Verdict::faster ? 1 : 0;
  }
  CHECK(alarms <= 30);
}

TEST_CASE("a change just past the threshold is called the same in under 1% of rows") {
  CHECK(share_with({.change = 0.0305}, Verdict::same, 3000) <= 0.01);
}

TEST_CASE("changes are found and unchanged rows are shown the same") {
  CHECK(share_with({.change = 0.05}, Verdict::slower) >= 0.98);
  CHECK(share_with({.change = -0.05}, Verdict::faster) >= 0.98);
  CHECK(share_with({}, Verdict::same) >= 0.95);
}

TEST_CASE("intervals hold the true change") {
  CHECK(share_of_rows({.change = 0.05, .process_noise = 0.02}, 2000, [](const Judgement& each) {
          return each.interval && each.interval->low <= std::log(1.05) &&
                 std::log(1.05) <= each.interval->high;
        }) >= 0.98);
}

TEST_CASE("ties from a coarse clock flag nothing") {
  CHECK(share_with({.process_noise = 0, .stall_chance = 0, .tick_ns = 5e4}, Verdict::same) == 1);
  CHECK(share_with({.process_noise = 0, .stall_chance = 0, .tick_ns = 1e7}, Verdict::same) == 1);
}

TEST_CASE("a slowdown in a fifth of the batches is never the same") {
  for (const int turns : {4, 8, 24}) {
    CAPTURE(turns);
    const Machine machine{.stall_chance = 0, .slow_new_batch_chance = 0.2, .turns = turns};
    CHECK(share_with(machine, Verdict::same) <= 0.01);
  }
  CHECK(share_of_rows({.slow_new_batch_chance = 0.2, .turns = 24}, 300, [](const Judgement& each) {
          return each.verdict == Verdict::slower && each.intermittent;
        }) >= 0.95);
}

TEST_CASE("a third of the processes being twice as slow is called two modes") {
  Random random(14);
  Observations rounds;
  for (int round = 0; round < 60; ++round) {
    rounds.push_back(observe(simulate_round({.slow_process_chance = 0.33}, random)));
  }
  const Judgement judgement = judge(rounds, kThreshold, 1.0 / 30);
  CHECK(judgement.slow_processes[kBase] > 0);
  CHECK(judgement.slow_processes[kNew] > 0);
  CHECK(judgement.verdict != Verdict::slower);
  CHECK(share_of_rows({}, 300, [](auto& each) { return each.slow_processes[kNew] > 0; }) == 0);
}

TEST_CASE("a verdict that the two median times contradict is explained") {
  for (const bool drifts : {false, true}) {
    RowState state;
    state.result.share = 1;
    state.result.threshold = kThreshold;
    const auto add = [&](std::int64_t base_ns, std::int64_t new_ns) {
      add_round(state, {{1, 1}, {{{base_ns}, {new_ns}}}, "bn", {}, ""});
    };
    for (int round = 0; round < 10; ++round) {
      add(100, 110);
      add(200, 220);
    }
    add(150, drifts ? 140 : 160);
    CHECK(state.result.verdict == Verdict::slower);
    CHECK(state.result.notes.size() == (drifts ? 1 : 0));
    for (const Note& note : state.result.notes) CHECK(note.kind == NoteKind::drifted);
  }
}

TEST_CASE("a failed round counts against every verdict") {
  Observations rounds(14, Observation{0.1, 0.1, {1, 1}});
  rounds.insert(rounds.begin(), std::nullopt);
  CHECK(judge(rounds, kThreshold, 1.0 / 30).verdict == Verdict::unsure);
  CHECK(share_with({.change = 0.5, .failure_chance = 0.5}, Verdict::unsure) == 1);
}

TEST_CASE("drift of the whole machine falls on both sides") {
  CHECK(share_with({.drift = 0.005}, Verdict::same) >= 0.95);
  CHECK(share_with({.drift = 0.2}, Verdict::slower) == 0);
  CHECK(share_with({.change = 0.1, .drift = 0.005}, Verdict::slower) >= 0.98);
}

TEST_CASE("shares sum to one and favour costly rows") {
  const std::vector<double> shares = false_alarm_shares({1, 1, 6});
  CHECK(shares[0] + shares[1] + shares[2] == doctest::Approx(1));
  CHECK(shares[2] == doctest::Approx(0.5 / 3 + 0.5 * 0.75));
}

TEST_CASE(
    "a round's typical ratio is of neighbouring batches without the stalls, unlike its total") {
  RoundSample sample{{1, 2}, {{{100, 700, 300, 100}, {240, 200, 720, 2440}}}, "bnnbbnnb", {}, ""};
  // So few turns are compared by their faster halves.
  CHECK(std::exp(observe(sample).value().typical) == doctest::Approx(1.1));
  sample.order = "ssss";
  const Observation round = observe(sample).value();
  CHECK(std::exp(round.typical) == doctest::Approx(1.2));
  CHECK(std::exp(round.total) == doctest::Approx(1.5));
}

TEST_CASE("a row on which only 58% of the rounds agree is decided in the end") {
  CHECK(log_evidence(580, 1000) > std::log(1 / kAlpha));
}

TEST_CASE("a median and its interval are the right order statistics") {
  CHECK(median({4, 1, 2, 9}) == 3);
  const Interval of_eight = median_interval({3, 1, 4, 8, 5, 2, 7, 6}, 8).value();
  CHECK(of_eight.low == 1);
  CHECK(of_eight.high == 8);
}

TEST_CASE("a change short of the threshold is never flagged, nor one past it called the same") {
  for (const double sign : {1, -1}) {
    const auto verdict_of = [&](double typical, double total) {
      return judge(Observations(12, Observation{sign * typical, sign * total, {1, 1}}), kThreshold,
                   1)
          .verdict;
    };
    CHECK(verdict_of(0.02, 0.02) == Verdict::same);
    CHECK(verdict_of(0.02, 0.04) == Verdict::unsure);
    Observations mixed(8, Observation{0, 0, {1, 1}});
    mixed.insert(mixed.end(), 3, Observation{sign * 0.04, 0, {1, 1}});
    CHECK(judge(mixed, kThreshold, 1).verdict == Verdict::unsure);
  }
}

TEST_CASE("a tie is no evidence of a slowdown") {
  Observations rounds(6, Observation{0.1, 0.1, {1, 1}});
  rounds.insert(rounds.end(), 5, Observation{0, 0, {1, 1}});
  CHECK(judge(rounds, kThreshold, 1).verdict == Verdict::unsure);
}

TEST_CASE("a row is cleared only on samples that could show it the same or faster") {
  Random random(15);
  for (int trial = 0; trial < 100; ++trial) {
    const Machine machine{.change = -0.1 * uniform(random),
                          .stall_chance = 0,
                          .slow_new_batch_chance = 0.25,
                          .turns = 24};
    RowState state;
    state.result.share = 1;
    state.result.threshold = kThreshold;
    while (state.result.rounds < 80 && state.speed_verdict == Verdict::unsure) {
      add_round(state, simulate_round(machine, random));
      CHECK_FALSE(is_cleared(state.result));
    }
    CHECK(state.speed_verdict == Verdict::slower);
  }
}

}  // namespace
}  // namespace opdiff
