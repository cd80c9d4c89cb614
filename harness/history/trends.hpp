#pragma once

// Turns a series, or a user's file of values, into the trends and change points that `history`
// prints.

#include "harness/importers/reading.hpp"
#include "harness/model/history.hpp"
#include "harness/model/series.hpp"
#include "harness/store/sqlite.hpp"
#include "harness/suites/rows.hpp"

namespace opdiff {

// Over many nights even a change of machine can show as a shift of less.
constexpr double kLeastShift = 0.01;

// Each row on the first anchor's scale, with what the nights proved and what the values show.
History history_of(Series series, double least_change = kLeastShift);

// adopt_sizes gives each change that a night reports the size that the night gives it, so that one
// page does not show two estimates of one step.
void adopt_sizes(History& history, const std::vector<Finding>& findings);

// find_series loads the chosen rows of the named series, or of the only one. It throws InputError.
Series find_series(Database& database, const std::optional<std::string>& name,
                   const Selection& selection);

// history_of_file reads a file of values, logs what it took from it, and finds the shifts.
History history_of_file(const Path& file, const ReadingOptions& options, const Selection& selection,
                        double least_change);

}  // namespace opdiff
