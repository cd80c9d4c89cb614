#pragma once

#include <optional>

#include "harness/model/round.hpp"

namespace opdiff {

// What a round says of a row. Swapping the sides negates both ratios, so between identical builds
// their signs are coin tosses whatever the noise.
struct Observation {
  double typical = 0;       // log of new over base time, for undisturbed batches
  double total = 0;         // the same for all batches together
  Sides<double> call_ns{};  // of the median batch, which is nearest to what other tools report
};

// Nothing for a failed round. A build that was timed alone stands for both sides.
std::optional<Observation> observe(const RoundSample& sample);

}  // namespace opdiff
