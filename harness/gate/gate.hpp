#pragma once

// From a run to its exit code.

#include "harness/config/config.hpp"
#include "harness/model/comparison.hpp"

namespace opdiff {

struct GatePolicy {
  std::vector<Acceptance> accepted;
  std::string day;  // against which entries expire
  bool is_strict = false;
  bool has_whole_suites = true;
  std::vector<ThresholdRule> thresholds = {};
};

// The part of the timed rows that may be unsure in a run that passes.
inline double bearable_unsure_part(const GatePolicy& policy) {
  return policy.is_strict ? 0 : 0.5;
}

// Orders the findings, reports stale entries and gives the exit code. Only new findings fail it.
Conclusion conclude(const Comparison& comparison, std::vector<Finding> findings,
                    const GatePolicy& policy);

Conclusion conclude_gate(const Comparison& comparison, const GatePolicy& policy);

}  // namespace opdiff
