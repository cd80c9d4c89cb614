#pragma once

// A SelftestResult counts what comparing a build with itself showed: the false alarms, and how many
// of the slowdowns that were put in on purpose were found.

#include <optional>
#include <string>
#include <vector>

#include "harness/model/comparison.hpp"

namespace opdiff {

enum class TrialKind { unchanged, under_threshold, slowdown };
inline std::vector<std::string> names_of(TrialKind /*tag*/) {
  return {"unchanged", "under_threshold", "slowdown"};
}

// Whole reports, one after another, with one known slowdown in new. Row counts cover all of them.
struct SelftestTrial {
  TrialKind kind = TrialKind::unchanged;
  double slowdown = 0;
  double threshold = 0;

  int reports = 0;
  int flagged_reports = 0;  // with any `slower` or `faster`
  int rows = 0;
  int slower = 0;
  int faster = 0;
  int same = 0;
  int intervals = 0;
  int true_intervals = 0;  // that hold the slowdown
  double spent_ns = 0;
  double longest_report_ns = 0;
};

struct SelftestResult {
  BuildRecord build;
  MachineRecord machine;
  int rows = 0;  // of one report
  double report_budget_ns = 0;
  bool interrupted = false;
  std::vector<SelftestTrial> trials;

  // The lowest threshold at which nine rows in ten were found, and a budget for these rows at it.
  std::optional<double> supported_threshold;
  std::optional<double> supported_budget_ns;
  std::vector<std::string> advice;
};

}  // namespace opdiff
