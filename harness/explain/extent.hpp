#pragma once

// Finds how far a row's change reaches, by quick looks at the cases that differ from it in one
// size, in the type, in the layout or in the threads.

#include "harness/model/explanation.hpp"
#include "harness/workers/testbed.hpp"

namespace opdiff {

// `stored` is the row as its run judged it. The nearest cases come first, and those that there is
// no time for are left out.
std::vector<ExtentAxis> map_extent(Testbed& testbed, const Row& row, const RowResult& stored,
                                   double budget_ns);

}  // namespace opdiff
