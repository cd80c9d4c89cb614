#pragma once

// What sets a model's rows apart in the rounds. One pass through the model times all its parts, and
// the parts add up to the whole only if all are timed in the same rounds.

#include <map>

#include "harness/rounds/row_state.hpp"
#include "harness/workers/worker.hpp"

namespace opdiff {

// The parts that make up nine tenths of a model's time keep their threshold. Each of the others
// gets the least one at which it would cost the model a tenth of the model's own. Else a call of
// microseconds could fail a gate, or use up its budget.
void raise_thresholds_of_small_parts(const std::vector<ListedRow>& listed, double threshold,
                                     std::vector<RowState>& states);

// A round of the model with its parts timed: the batches of the whole, and those of each part.
struct PartsSample {
  RoundSample whole;
  Sides<std::map<std::string, std::vector<std::int64_t>>> batches_ns = {};
};

// Throws WorkerFault.
std::map<std::string, std::vector<std::int64_t>> ask_for_parts(Worker& worker);

RoundSample sample_of_part(const PartsSample& parts, const ListedRow& part);

}  // namespace opdiff
