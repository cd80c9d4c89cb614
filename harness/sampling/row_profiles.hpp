#pragma once

// Profiles rows on both builds. The sides take turns, and only the samples that fall within their
// timed calls count. Where both builds can profile a GPU's kernels, those are given instead.

#include "harness/model/profile.hpp"
#include "harness/workers/testbed.hpp"

namespace opdiff {

struct ProfileNeeds {
  double side_ns = 0;  // of calls, for each row
  bool with_stacks = false;
};

// The rows must have the same threads. Throws InputError if sampling is not possible here, and
// WorkerFault.
std::vector<Sides<CallProfile>> profile_rows(Testbed& testbed, const std::vector<Row>& rows,
                                             const ProfileNeeds& needs);

}  // namespace opdiff
