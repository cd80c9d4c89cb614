#pragma once

#include "harness/model/comparison.hpp"

namespace opdiff {

// A finished comparison with a row of every verdict.
Comparison sample_run();

}  // namespace opdiff
