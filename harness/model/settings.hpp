#pragma once

// How a run times its rows. The settings are the same for every row and round of the run.

#include <optional>

#include "harness/model/comparison.hpp"
#include "harness/model/units.hpp"
#include "operators/sdk/protocol.hpp"

namespace opdiff {

struct Settings {
  double threshold = 0.03;
  std::optional<double> budget_ns;  // unset: the rows' costs decide
  double timeout_ns = 60 * kSecondNs;
  int threads = 1;
  std::int64_t jobs = 1;  // pairs that run at once
  std::int64_t seed = 0;
  bool cold = false;
  Timing timing = Timing::call;
  bool times_rows = true;
  std::optional<std::int64_t> most_worker_bytes = {};  // that a worker may add to its heap
  Sides<double> delay{};  // a known slowdown to spend in a side's calls, as a fraction
};

}  // namespace opdiff
