#pragma once

// Plans how one round times one row: how many calls make a batch, how many warm it up, and how many
// turns each side gets. A batch must be long against the clock, and short against noise.

#include <cstdint>
#include <random>
#include <vector>

#include "harness/model/comparison.hpp"

namespace opdiff {

struct BatchPlan {
  Sides<std::int64_t> calls{1, 1};         // in a batch
  Sides<std::int64_t> first_warmup{0, 0};  // calls before a side's first turn
  Sides<std::int64_t> turn_warmup{0, 0};   // and before each later one
  int turns = 1;                           // for each side
  int batches = 1;                         // in a turn
  double slice_ns = 0;  // above 0: the sides make each batch at once, in slices of this length
  bool copies_code = false;
};

struct BatchNeeds {
  Sides<double> call_ns{};
  double tick_ns = 1;
  double threshold = 0.03;
  bool cold = false;
  bool looks_changed = false;
  bool may_be_placement = false;  // the change so far could come from where the files lie in memory
  double wanted_batches = 0;  // of a side, to bring the row's noise well under what must be told
  int rounds = 0;             // so far
  double start_ns = 0;        // the row's part of starting the workers
  double overhead_ns = 0;     // of preparing it
  bool starts_slowly = false;
  // With either of these, a side computes in memory that the other does not share.
  bool copies_tensors = false;
  bool allocates_results = false;
};

BatchPlan plan_batches(const BatchNeeds& needs);

// A model's round serves all its rows, so no single row's noise sets its length.
BatchPlan plan_model_batches(const BatchNeeds& needs);

// The wall time of the plan's calls and turns.
double planned_ns(const BatchPlan& plan, const Sides<double>& call_ns);

// Blocks of ABBA or BAAB, chosen at random: a steady drift falls on both sides alike.
std::vector<Side> turn_order(int turns, std::mt19937_64& random);

}  // namespace opdiff
