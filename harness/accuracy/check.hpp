#pragma once

// The check of a row, which is made once and before the budget starts. It holds each side's results
// to the reference, and notes the kernel's name, the figures beside the time, and a first estimate
// of the time itself.

#include <memory>

#include "harness/workers/testbed.hpp"

namespace opdiff {

struct CheckedRow {
  Row row;
  RowResult result;

  // These steer the schedule and the batches, and never the verdict.
  Sides<double> call_estimate_ns{};
  double overhead_ns = 0;       // of a round, beside the calls
  bool copies_tensors = false;  // on one side at least

  Sides<std::string> checked_hashes = {};  // of the outputs that the check saw
  bool was_checked_after_timing = false;
};

// What a worker's timed call is expected to take. For a model's part, that call is the model.
inline Sides<double> timed_call_ns(const CheckedRow& state) {
  return is_part(state.result) ? state.row.use.listed.value().model_ns : state.call_estimate_ns;
}

// check_row fills in the row's statuses. `row_count` is the size of the whole check. Where a fresh
// worker for each row would take too long, one is `kept`, and only its first row gets the figures
// of a first call.
void check_row(Testbed& testbed, CheckedRow& state, Sides<KeptWorker>& kept, std::size_t row_count);

}  // namespace opdiff
