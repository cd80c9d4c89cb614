#include "harness/rounds/steal_watch.hpp"

#include <algorithm>
#include <utility>

#include "harness/machine/conditions.hpp"
#include "harness/model/units.hpp"

namespace opdiff {
namespace {

// The kernel counts in steps of 10 ms.
constexpr double kLeastStallNs = 20 * kMillisecondNs;

}  // namespace

StealWatch::StealWatch(std::vector<int> cpus, Path root)
    : watched_{.cpus = std::move(cpus)}, root_(std::move(root)), known_ns_(stolen_ns()) {}

double StealWatch::stolen_ns() const {
  return read_cpu_counters(watched_, root_).stolen * kSecondNs;
}

bool StealWatch::was_robbed(double expected_ns, double taken_ns) {
  const double excess_ns = taken_ns - expected_ns;
  if (excess_ns < std::max(kLeastStallNs, expected_ns)) return false;
  const double before_ns = std::exchange(known_ns_, stolen_ns());
  return known_ns_ - before_ns >= excess_ns / 2;
}

}  // namespace opdiff
