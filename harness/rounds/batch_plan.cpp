#include "harness/rounds/batch_plan.hpp"

#include <algorithm>
#include <cmath>

#include "harness/model/units.hpp"
#include "harness/workers/worker.hpp"

namespace opdiff {
namespace {

// The lengths were tuned on the quick suite, for the least wall time to a verdict.
constexpr double kLeastBatchNs = 50 * kMicrosecondNs;
constexpr double kSideNs = 3 * kMillisecondNs;
constexpr int kUsualTurns = 16;
constexpr double kTunedThreshold = 0.03;
constexpr double kSwitchNs = 50 * kMicrosecondNs;
constexpr double kWarmupNs = kMillisecondNs;
// The sides share their tensors, so a turn finds those warm. Only a call shorter than this notices
// that its code and page tables are not, and gets a warm-up before every turn.
constexpr double kShortCallNs = 250 * kMicrosecondNs;
// Where its code lies in memory moves a call this short by a few percent.
constexpr double kCodeBoundCallNs = 100 * kMicrosecondNs;
// A short call on some megabytes lives in the last-level cache, and takes this many to settle
// there.
constexpr double kSettlingCalls = 20;
// Buffers that are a side's own are driven from the caches by the other's turn, and take this long
// to come back. Several batches share that warm-up.
constexpr double kRefillNs = 1.5 * kMillisecondNs;
constexpr int kBatchesAfterRefill = 3;
// The heap of a worker that allocates its results grows for ten calls or so.
constexpr std::int64_t kHeapSettlingCalls = 12;
constexpr double kHeapSettlingNs = 30 * kMillisecondNs;
// After a slow start, calls that take as long again add little to a round's cost.
constexpr double kMostAfterSlowStartNs = 100 * kMillisecondNs;
// A noisy row's calls may take this many times as long as its start and preparation. Beyond that,
// further rounds gain nearly as much, and they also average out each process's own bias.
constexpr double kMostCallsPerOverhead = 0.5;
constexpr double kMostCallsPerSlowStart = 2;
// A costly row grows past that only under a low threshold, or once it has proved hard to decide.
constexpr double kMostGrowth = 4;
constexpr int kRoundsOfHardRow = 14;
// With less, stray readings cost a row more rounds than the shorter turns save.
constexpr double kLeastCare = 0.5;
constexpr int kMostTurns = 400;
// From here a call is timed in slices. Each costs both sides some tens of microseconds and a cache
// refill; slices of over 2 ms cancel little of the noise in calls this short.
constexpr double kLongCallNs = 10 * kMillisecondNs;
constexpr double kLeastSliceNs = kMillisecondNs;
constexpr double kLongestSliceNs = 20 * kMillisecondNs;
// Beyond this even the first call's extra work is small beside the call.
constexpr double kVeryLongCallNs = 200 * kMillisecondNs;
// Past this ratio equal counts would spend the budget on the slower side, for a change that needs
// no such care.
constexpr double kLopsidedFactor = 8;

// A model's calls take this part of the time of its start, once for the whole and once for the
// parts.
constexpr double kModelPartOfStart = 0.35;
constexpr double kLeastModelCallsNs = 1.5 * kSecondNs;
// A model's layers are short calls, which would each pay for the caches after a short slice.
constexpr double kLeastModelSliceNs = 8 * kMillisecondNs;

std::int64_t calls_to_fill(double duration_ns, double call_ns) {
  return static_cast<std::int64_t>(std::ceil(duration_ns / std::max(call_ns, 1.0)));
}

bool refills(const BatchNeeds& needs) {
  return (needs.copies_tensors || needs.allocates_results) && !needs.cold;
}

// A higher threshold than the tuned one needs less of everything.
double care_for(const BatchNeeds& needs) {
  return std::clamp(kTunedThreshold / needs.threshold, kLeastCare, 1.0);
}

// `call_ns` is the time by which the side's calls are counted.
void plan_side(const BatchNeeds& needs, Side side, double call_ns, BatchPlan& plan) {
  const double least_batch_ns =
      std::max(refills(needs) ? kRefillNs / kBatchesAfterRefill : kLeastBatchNs,
               kBatchTicks * needs.tick_ns);
  std::int64_t& calls = plan.calls[side] = calls_to_fill(least_batch_ns, call_ns);
  // A cold call is timed alone, so more of them add no ticks to a reading.
  if (needs.cold) calls = std::min<std::int64_t>(calls, 8);
  if (refills(needs) && call_ns < kLongCallNs) {
    plan.turn_warmup[side] = calls_to_fill(kRefillNs, call_ns);
  } else if (!needs.cold && call_ns < kShortCallNs) {
    plan.turn_warmup[side] = calls;
  }

  const double settling_ns = call_ns < kShortCallNs ? kSettlingCalls * call_ns : 0;
  std::int64_t& first = plan.first_warmup[side];
  first = 1 + calls_to_fill(care_for(needs) * std::max(kWarmupNs, settling_ns) - call_ns, call_ns);
  if (!refills(needs) || call_ns >= kVeryLongCallNs) return;
  first = std::max({first, 2 * plan.turn_warmup[side], std::int64_t{2}});
  if (needs.allocates_results)
    first = std::max(first, std::min(calls_to_fill(kHeapSettlingNs, call_ns), kHeapSettlingCalls));
}

// `turn_ns` is one side's turn, and `usual` is what a row of little noise gets after a quick start.
double turns_for(const BatchNeeds& needs, double usual, double turn_ns, int batches) {
  const double after_slow_start_ns =
      needs.starts_slowly ? care_for(needs) * std::min(needs.start_ns, kMostAfterSlowStartNs) : 0;
  const double least = std::max(usual, after_slow_start_ns / (2 * turn_ns));
  const double affordable_ns =
      (needs.starts_slowly ? kMostCallsPerSlowStart : kMostCallsPerOverhead) *
      (needs.start_ns + needs.overhead_ns);
  const double growth = needs.rounds >= kRoundsOfHardRow
                            ? kMostGrowth
                            : std::clamp(kTunedThreshold / needs.threshold, 1.0, kMostGrowth);
  const double most = std::max({least, growth * usual, affordable_ns / (2 * turn_ns)});
  return std::min<double>(std::clamp(needs.wanted_batches / batches, least, most), kMostTurns);
}

}  // namespace

BatchPlan plan_batches(const BatchNeeds& needs) {
  const auto [quickest_ns, slowest_ns] = std::ranges::minmax(needs.call_ns);
  const bool is_lopsided = slowest_ns > kLopsidedFactor * quickest_ns;
  BatchPlan plan;
  double batch_ns = 0;
  double warmup_ns = 0;
  for (const Side side : kSides) {
    const double call_ns = is_lopsided ? needs.call_ns[side] : quickest_ns;
    plan_side(needs, side, call_ns, plan);
    // A change seen in first calls might be one of set-up, so it is looked at again warm.
    if (call_ns >= kVeryLongCallNs && (is_lopsided || !needs.looks_changed))
      plan.first_warmup[side] = 0;
    batch_ns = std::max(batch_ns, static_cast<double>(plan.calls[side]) * needs.call_ns[side]);
    warmup_ns =
        std::max(warmup_ns, static_cast<double>(plan.turn_warmup[side]) * needs.call_ns[side]);
  }
  if (batch_ns >= kLongCallNs) {
    if (is_lopsided) return plan;
    plan.slice_ns = std::clamp(quickest_ns / 32, kLeastSliceNs, kLongestSliceNs);
    if (batch_ns < kVeryLongCallNs)
      plan.turns = static_cast<int>(std::lround(turns_for(needs, 1, batch_ns, 1)));
    return plan;
  }
  plan.copies_code = quickest_ns < kCodeBoundCallNs && needs.may_be_placement;
  if (refills(needs)) plan.batches = kBatchesAfterRefill;
  const double turn_ns = warmup_ns + plan.batches * batch_ns;
  const double usual =
      std::max(2.0, care_for(needs) * std::min<double>(kSideNs / turn_ns, kUsualTurns));
  plan.turns =
      2 * static_cast<int>(std::lround(turns_for(needs, usual, turn_ns, plan.batches) / 2));
  return plan;
}

BatchPlan plan_model_batches(const BatchNeeds& needs) {
  BatchPlan plan = plan_batches(needs);
  const double quickest_ns = std::ranges::min(needs.call_ns);
  if (plan.slice_ns > 0 && quickest_ns < 4 * kLeastModelSliceNs) {
    plan.slice_ns = 0;
    plan.batches = 2;
    plan.turn_warmup = {1, 1};
  } else if (plan.slice_ns > 0) {
    plan.slice_ns = std::max(plan.slice_ns, kLeastModelSliceNs);
  }
  double turn_ns = 2 * kSwitchNs;
  for (const Side side : kSides) {
    plan.first_warmup[side] =
        std::max<std::int64_t>(plan.first_warmup[side], quickest_ns < kSecondNs ? 1 : 0);
    turn_ns += static_cast<double>(plan.turn_warmup[side] + plan.batches * plan.calls[side]) *
               needs.call_ns[side];
  }
  const double calls_ns = std::max(kModelPartOfStart * needs.start_ns, kLeastModelCallsNs);
  plan.turns = 2 * static_cast<int>(std::clamp(calls_ns / turn_ns / 2, 1.0, kMostTurns / 8.0));
  return plan;
}

double planned_ns(const BatchPlan& plan, const Sides<double>& call_ns) {
  double total_ns = 0;
  for (const Side side : kSides) {
    const std::int64_t calls = plan.first_warmup[side] + (plan.turns - 1) * plan.turn_warmup[side] +
                               plan.calls[side] * plan.batches * plan.turns;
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
