#pragma once

// The cost of a row's first call. Caches and high-water marks carry over from row to row, so these
// figures mean something only in a process that has run nothing else.

#include <optional>
#include <string>

#include "harness/workers/testbed.hpp"

namespace opdiff {

// One call on poisoned outputs and restored state, whose results are then in the arena.
double call_for_check_ns(const Testbed& testbed, Worker& worker, const Row& row,
                         const Program& program);

struct FirstCall {
  std::string kernel;
  double call_ns = 0;
  double prepare_wall_ns = 0;  // with the mapping of tensors
  bool copies_tensors = false;
  double error_growth = 1;
  std::vector<Figure> figures = {};
};

// Prepares the row, poisons its outputs and calls it once, leaving the results to be checked.
FirstCall make_first_call(const Testbed& testbed, Worker& worker, const Row& row,
                          const Program& program);

// Where new's first call or memory looks much larger than base's, measures them again in fresh
// pairs, and notes a growth only if every pair shows it. The first look may come from workers that
// have run other rows; it then only chooses the row, and its figures are not kept.
void confirm_growth(Testbed& testbed, const Row& row, const Sides<double>& call_estimate_ns,
                    const Sides<SideResult>& first_look, bool is_fresh, RowResult& result);

}  // namespace opdiff
