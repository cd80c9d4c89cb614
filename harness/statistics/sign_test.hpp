#pragma once

// A sign test that may be looked at after every round.
//
// A gambler who stakes a fixed part of their wealth on each round's sign cannot expect to gain if
// the signs are fair, and by Ville's inequality ever reaches 1/p times the start with probability
// at most p. The evidence is a weighted mean of the wealth of four such gamblers.

#include <optional>
#include <vector>

namespace opdiff {

constexpr double kAlpha = 0.01;

double log_evidence(int wins, int rounds);

// The fewest wins in that many rounds at which the evidence reaches `level`, if any do.
std::optional<int> wins_needed(int rounds, double level);

// The fewest rounds that can reach it, all being wins.
int unanimous_rounds_needed(double level);

struct Interval {
  double low = 0;
  double high = 0;
};

// Each end misses the true median with probability at most 1 / level, however often one looks.
// `rounds` counts failed rounds too, which have no value and speak for neither end.
std::optional<Interval> median_interval(std::vector<double> values, int rounds,
                                        double level = 1 / kAlpha);

// Needs at least one value.
double median(std::vector<double> values);

}  // namespace opdiff
