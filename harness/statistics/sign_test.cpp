#include "harness/statistics/sign_test.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace opdiff {

double log_evidence(int wins, int rounds) {
  // The least stake gains on a row so noisy that under 60% of its rounds are wins.
  constexpr std::array kStakes = {0.15, 0.4, 0.7, 1.0};
  constexpr std::array kWeights = {1 / 12.0, 3 / 12.0, 4 / 12.0, 4 / 12.0};
  const int losses = rounds - wins;
  auto log_wealth = kStakes;
  for (double& stake : log_wealth) {
    stake = wins * std::log1p(stake) + (losses == 0 ? 0 : losses * std::log1p(-stake));
  }
  const double largest = *std::ranges::max_element(log_wealth);
  double sum = 0;
  for (std::size_t i = 0; i < kStakes.size(); ++i)
    sum += kWeights.at(i) * std::exp(log_wealth.at(i) - largest);
  return largest + std::log(sum);
}

std::optional<int> wins_needed(int rounds, double level) {
  for (int wins = rounds / 2; wins <= rounds; ++wins) {
    if (log_evidence(wins, rounds) >= std::log(level)) return wins;
  }
  return std::nullopt;
}

int unanimous_rounds_needed(double level) {
  int rounds = 1;
  while (log_evidence(rounds, rounds) < std::log(level)) ++rounds;
  return rounds;
}

std::optional<Interval> median_interval(std::vector<double> values, int rounds, double level) {
  const auto wins = wins_needed(rounds, level);
  if (!wins || *wins > std::ssize(values)) return std::nullopt;
  std::sort(values.begin(), values.end());
  const auto count = static_cast<std::size_t>(*wins);
  return Interval{values[values.size() - count], values[count - 1]};
}

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  if (values.size() % 2 == 1) return *middle;
  return (*middle + *std::max_element(values.begin(), middle)) / 2;
}

}  // namespace opdiff
