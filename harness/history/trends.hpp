#pragma once

#include "harness/model/history.hpp"
#include "harness/model/series.hpp"

namespace opdiff {

// Over many nights even a change of machine can show as a shift of less.
constexpr double kLeastShift = 0.01;

// Finds the changes in the trend's values that are at least this fraction, and adds them to those
// that it has.
void add_shifts(Trend& trend, double least_change);

// Each row on the first anchor's scale, with what the nights proved and what the values show.
History history_of(Series series, double least_change = kLeastShift);

}  // namespace opdiff
