#include "harness/history/tonight.hpp"

#include <fmt/core.h>

#include <random>

#include "harness/history/trends.hpp"
#include "harness/statistics/judgement.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/sample_run.hpp"

namespace opdiff {
namespace {

constexpr int kMostRounds = 60;

// A series whose rounds are drawn at random, and judged and stopped as real ones are.
class SimulatedSeries {
 public:
  SimulatedSeries(unsigned seed, double noise) : random_(seed), noise_(noise) {}

  std::string anchor = "anchor";
  double anchor_level = 0;
  double anchor_ns = 1000;
  GatePolicy policy;

  // `levels` are each row's true logarithm of time.
  Conclusion add_night(const std::vector<double>& levels) {
    const std::string revision = std::to_string(series_.nights.size());
    const SeriesNight night{
        {"main", revision, fmt::format("{:0>5}", revision), anchor, false, anchor, revision},
        std::ssize(series_.nights)};
    const Tonight tonight(series_, night);
    Comparison comparison{sample_run().run, {}};
    series_.rows.resize(levels.size());
    for (std::size_t i = 0; i < levels.size(); ++i) {
      RowResult row = sample_run().rows[0];
      row.case_text = "dot:" + std::to_string(i);
      row.share = 1.0 / static_cast<double>(levels.size());
      row.sides[kBase].call_ns = anchor_ns;
      Observations rounds;
      do {
        add_round(row, rounds, levels[i] - anchor_level);
      } while (row.rounds < kMostRounds &&
               (row.verdict == Verdict::unsure || !tonight.is_settled(comparison.run, row)));
      comparison.rows.push_back(row);
      series_.rows[i].key = key_of(comparison.run, row);
      series_.rows[i].points.push_back(point_of(row, series_.nights.size()));
    }
    series_.nights.push_back(night);
    return reports_.emplace_back(tonight.conclude(
        comparison, policy, [&](std::int64_t run) { return reports_.at(run).findings; }));
  }

  // Of one row: "5 slower since 5" for each new regression, and "9 fixed".
  std::string news_of(const std::vector<double>& levels) {
    std::vector<std::string> news;
    for (const double level : levels) {
      const Conclusion conclusion = add_night({level});
      for (const Finding& finding : conclusion.findings) {
        const std::string& night = conclusion.night.value().revision;
        if (finding.state == FindingState::fixed) news.push_back(night + " fixed");
        if (finding.state == FindingState::fresh)
          news.push_back(
              fmt::format("{} {} since {}", night, name_of(finding.kind), finding.since));
      }
    }
    return join(news, ", ");
  }

  History history() const { return history_of(series_); }

 private:
  void add_round(RowResult& row, Observations& rounds, double level) {
    const double value = level + noise_ * std::student_t_distribution<>(3)(random_);
    rounds.emplace_back(Observation{value, value, {1, 1}});
    const Judgement judgement = judge(rounds, row.threshold, row.share);
    row.rounds = static_cast<int>(rounds.size());
    row.verdict = judgement.verdict;
    row.ratio = std::exp(judgement.log_ratio.value());
    row.ratio_low = row.ratio_high = row.proven_low = row.proven_high = std::nullopt;
    if (const auto& bounds = judgement.interval)
      std::tie(row.ratio_low, row.ratio_high) =
          std::pair(std::exp(bounds->low), std::exp(bounds->high));
    if (const auto& bounds = judgement.proven)
      std::tie(row.proven_low, row.proven_high) =
          std::pair(std::exp(bounds->low), std::exp(bounds->high));
  }

  std::mt19937 random_;
  double noise_;
  Series series_;
  std::vector<Conclusion> reports_;
};

constexpr double kQuiet = 1e-4;
constexpr double kNoisy = 0.012;  // as on two shared cores

// For how many of 50 seeds the news is as expected.
template <typename Predicate>
int seeds_where(const std::vector<double>& levels, Predicate is_expected) {
  int count = 0;
  for (unsigned seed = 0; seed < 50; ++seed)
    count += is_expected(SimulatedSeries(seed, kNoisy).news_of(levels)) ? 1 : 0;
  return count;
}

TEST_CASE("a step is new on its first night and only then, and so is a second and their fix") {
  const std::vector<double> levels = {0, 0, 0, 0.08, 0.08, 0.08, 0.08, 0.16, 0.16, 0.16, 0, 0};
  CHECK(seeds_where(levels, [](auto news) {
          return news == "3 slower since 3, 7 slower since 7, 10 fixed, 10 fixed";
        }) >= 49);
}

TEST_CASE("a step that only undoes a gain is a slowdown") {
  CHECK(SimulatedSeries(1, kQuiet).news_of({-0.2, -0.2, -0.2, -0.1, -0.1}) ==
        "0 faster since 0, 3 slower since 3");
  CHECK(SimulatedSeries(1, kQuiet).news_of({-0.025, -0.025, 0.025, 0.025}) == "2 slower since 2");
}

TEST_CASE("ten steps of half a percent surface, once") {
  std::vector<double> levels(5, 0);
  for (int step = 1; step <= 13; ++step) levels.push_back(0.005 * std::min(step, 10));
  CHECK(SimulatedSeries(1, kQuiet).news_of(levels).ends_with(" drift since 5"));
  CHECK(seeds_where(levels, [](auto news) {
          return contains(news, " since ") && !contains(news, ",");
        }) >= 47);
}

TEST_CASE("an unchanged series does not cry wolf, wherever it lies against the anchor") {
  SimulatedSeries series(3, kNoisy);
  std::vector<double> levels(40, 0);
  std::fill_n(levels.begin(), 10, 0.1);
  std::fill_n(levels.rbegin(), 10, -0.1);
  CHECK(series.add_night(levels).exit_code == 1);
  int alarms = 0;
  for (int night = 0; night < 100; ++night)
    alarms += series.add_night(levels).exit_code == 0 ? 0 : 1;
  CHECK(alarms <= 1);
}

TEST_CASE("a row that sits at the threshold is not new again and again") {
  CHECK(seeds_where(std::vector(30, 0.0296), [](auto news) { return !contains(news, ","); }) >= 48);
}

TEST_CASE("a busy machine that slows only the anchor's code is no news") {
  SimulatedSeries series(1, kQuiet);
  CHECK(series.news_of({-0.2, -0.2, -0.2}) == "0 faster since 0");
  series.anchor_ns *= 1.1;
  CHECK(series.news_of({-0.27}).empty());
  series.anchor_ns /= 1.1;
  CHECK(series.news_of({-0.2, -0.2, -0.15}) == "6 slower since 6");

  SimulatedSeries alike(1, kQuiet);
  CHECK(alike.news_of({0, 0, 0}).empty());
  alike.anchor_ns *= 2;
  CHECK(alike.news_of({0.04}) == "3 slower since 3");
}

TEST_CASE("moving the anchor keeps the history") {
  for (const bool was_measured : {true, false}) {
    SimulatedSeries series(1, kQuiet);
    CHECK(series.news_of({0, 0, 0.1, 0.1}) == "2 slower since 2");
    series.anchor = was_measured ? "3" : "another";
    series.anchor_level = was_measured ? 0.1 : -0.3;
    const Conclusion moved = series.add_night({0.1});
    CHECK(moved.exit_code == 0);
    CHECK(moved.findings.at(0).state == FindingState::open);
    CHECK_CONTAINS(moved.notices.at(0),
                   was_measured ? "through its measurement at 3" : "never measured");
    CHECK(series.news_of({0.1, 0.2, 0.2}) == "6 slower since 6");
    const Trend trend = series.history().trends.at(0);
    REQUIRE(trend.changes.size() == 2);
    CHECK(trend.changes[1].index == 6);
    CHECK(std::log(trend.values.back()) == doctest::Approx(0.2).epsilon(0.002));
  }
}

TEST_CASE("a step on the night of a move shows, if the new anchor was measured") {
  SimulatedSeries series(1, kQuiet);
  CHECK(series.news_of({0, 0, 0}).empty());
  series.anchor = "2";
  CHECK(series.news_of({0.1}) == "3 slower since 3");
}

TEST_CASE("a ceiling is for a row's slowdowns together, and a lapsed acceptance is news once") {
  SimulatedSeries series(1, kQuiet);
  series.policy = {{{{"dot"}, "why", 0.12, "2026-03-01", "f:1"}}, "2026-03-01"};
  CHECK(series.news_of({0, 0.08, 0.08, 0.16, 0.16, 0.08}) == "3 slower since 3, 5 fixed");
  series.policy.day = "2026-03-02";
  CHECK(series.news_of({0.08, 0.08}) == "6 slower since 1");
}

TEST_CASE("a night's page gives a step one size") {
  SimulatedSeries series(3, 0.004);
  for (int night = 0; night < 12; ++night) series.add_night({0.001 * night});
  const Conclusion conclusion = series.add_night({0.2});
  History history = series.history();
  adopt_sizes(history, conclusion.findings);
  CHECK(ratio_of(history.trends.at(0).changes.back()).value() ==
        doctest::Approx(conclusion.findings.at(0).ratio.value()).epsilon(1e-9));
}

}  // namespace
}  // namespace opdiff
