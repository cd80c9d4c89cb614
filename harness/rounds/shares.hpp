#pragma once

// Moves the rows' shares of the chance of a false alarm to where they are needed. Their sum never
// grows, and no row's share depends on the rounds that count for that row.

#include "harness/rounds/row_state.hpp"

namespace opdiff {

// deal_shares acts only before the first round. It takes the shares of the rows that cannot be
// timed, and gives half of all to the rows that the check saw change greatly, if there are any.
void deal_shares(std::vector<RowState>& states);

// pass_on_shares is Holm's step. A row that is proven slower needs its share for `slower` no more,
// so the undecided rows divide it, and likewise for `faster`. Returns the rows that this decided.
std::vector<std::size_t> pass_on_shares(std::vector<RowState>& states);

}  // namespace opdiff
