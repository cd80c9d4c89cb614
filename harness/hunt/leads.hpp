#pragma once

// Decides which of a hunt's leads deserve another look, and which go on to be confirmed. All
// functions here are pure.

#include "harness/model/comparison.hpp"

namespace opdiff {

// The positions of the leads that need another look. A family that has a few steady ones needs
// none.
std::vector<std::size_t> unsteady_leads(const Hunt& hunt);

// take_in_look keeps the smaller of the two slowdowns, or drops a lead that did not show again.
void take_in_look(Trial& lead, const Trial& again);

// The leads of one family that are to become rows. The first is the one to shrink.
using Shortlist = std::vector<Trial>;

// The families that have steady leads and no confirmed row, the most important first.
std::vector<Shortlist> shortlists_of(const Hunt& hunt, const std::vector<RowResult>& rows);

// The share of the chance of a false alarm for a hunt's row at this position. The shares of all
// positions, without end, add up to 1.
double share_of_hunted_row(std::size_t position);

}  // namespace opdiff
