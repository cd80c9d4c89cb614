#include "harness/measurement/batch_plan.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "harness/model/units.hpp"

namespace opdiff {
namespace {

double knob(const char* name, double fallback) {
  const char* v = std::getenv(name);
  return v ? std::atof(v) : fallback;
}

constexpr double kLeastBatchTicks = 1000;
const double kLeastBatchNs = knob("K_BATCH", 50) * kMicrosecondNs;
const double kSettlingNs = knob("K_SETTLE", 1000) * kMicrosecondNs;
const double kSideNs = knob("K_SIDE", 8000) * kMicrosecondNs;
const int kLeastTurns = static_cast<int>(knob("K_LEAST", 2));
const int kMostTurns = static_cast<int>(knob("K_MOST", 24));
constexpr double kSwitchNs = 50 * kMicrosecondNs;

// Beyond this a call brings its own caches up to temperature within a hundredth of its time.
const double kSelfWarmingNs = knob("K_SELF", 100) * kMicrosecondNs;
// Beyond this a second call a side costs more than another fresh pair, and tells less.
constexpr double kLongCallNs = 20 * kMillisecondNs;
// Beyond this even the first call's extra work is small beside the call.
constexpr double kVeryLongCallNs = 200 * kMillisecondNs;
// Past this ratio equal counts would spend the budget on the slower side, for a change that needs
// no such care.
constexpr double kLopsidedFactor = 8;

std::int64_t calls_to_fill(double duration_ns, double call_ns) {
  return static_cast<std::int64_t>(std::ceil(duration_ns / std::max(call_ns, 1.0)));
}

}  // namespace

BatchPlan plan_batches(const BatchNeeds& needs) {
  const double quickest_ns = std::min(needs.call_ns[kBase], needs.call_ns[kNew]);
  const bool is_lopsided =
      std::max(needs.call_ns[kBase], needs.call_ns[kNew]) > kLopsidedFactor * quickest_ns;
  const double least_batch_ns = std::max(kLeastBatchNs, kLeastBatchTicks * needs.tick_ns);
  BatchPlan plan;
  double longest_batch_ns = 0;
  for (const Side side : kSides) {
    const double call_ns = is_lopsided ? needs.call_ns[side] : quickest_ns;
    plan.calls[side] = calls_to_fill(least_batch_ns, call_ns);
    // A cold call is timed alone, so more of them add no ticks to a reading.
    if (needs.cold) plan.calls[side] = std::min<std::int64_t>(plan.calls[side], 8);
    plan.turn_warmup[side] = needs.cold || call_ns >= kSelfWarmingNs ? 0 : plan.calls[side];
    // A change seen in first calls might be one of set-up, so it is looked at again warm.
    const bool skips_warmup = call_ns >= kVeryLongCallNs && (is_lopsided || !needs.looks_changed);
    plan.first_warmup[side] = skips_warmup ? 0 : calls_to_fill(kSettlingNs, call_ns);
    longest_batch_ns =
        std::max(longest_batch_ns, static_cast<double>(plan.calls[side]) * needs.call_ns[side]);
  }
  if (longest_batch_ns >= kLongCallNs) return plan;
  const double care = std::clamp(0.03 / needs.threshold, 0.5, knob("K_CARE", 3));
  const double turns = care * std::min<double>(kSideNs / longest_batch_ns, kMostTurns);
  plan.turns = std::max(kLeastTurns, 2 * static_cast<int>(std::lround(turns / 2)));
  return plan;
}

double planned_ns(const BatchPlan& plan, const Sides<double>& call_ns) {
  double total_ns = 0;
  for (const Side side : kSides) {
    const std::int64_t calls = plan.first_warmup[side] + (plan.turns - 1) * plan.turn_warmup[side] +
                               plan.calls[side] * plan.turns;
    total_ns += static_cast<double>(calls) * call_ns[side] + plan.turns * kSwitchNs;
  }
  return total_ns;
}

std::vector<Side> turn_order(int turns, std::mt19937_64& random) {
  std::vector<Side> order;
  Side first = kBase;
  for (int turn = 0; turn < turns; ++turn) {
    first = turn % 2 == 0 ? kSides.at(random() % 2) : other(first);
    order.insert(order.end(), {first, other(first)});
  }
  return order;
}

}  // namespace opdiff
