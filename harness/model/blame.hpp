#pragma once

// Adds up the parts of a model by operator, to say where its time went and where it was lost.

#include "harness/model/comparison.hpp"

namespace opdiff {

// A row's time in one pass through the model. New's follows from base's and the paired ratio, which
// the machine's changes of speed do not touch.
Sides<double> time_in_model_ns(const RowResult& row);

inline double lost_ns(const Sides<double>& times_ns) {
  return times_ns[kNew] - times_ns[kBase];
}

struct BlamedOperator {
  std::string op;
  Sides<double> times_ns{};
  std::vector<const RowResult*> rows = {};  // in the order of the operators
};

struct Blame {
  const RowResult* whole = nullptr;  // null if it was filtered out
  // The greatest loss first, or for one build the longest first.
  std::vector<BlamedOperator> operators = {};
  Sides<double> parts_ns{};
  std::optional<double> coverage = {};  // the share of the whole's time that the parts account for
};

// Nothing for a run without a model. The result points into the comparison.
std::optional<Blame> blame_of(const Comparison& comparison);

}  // namespace opdiff
