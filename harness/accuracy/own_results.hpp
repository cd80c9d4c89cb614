#pragma once

// Checks a row whose worker makes its own tensors, such as an ATen case, a model or a script's
// function. opdiff has no reference for it. Both sides are held to the row's result in f64 if the
// worker can compute one, and else new is held to base.

#include "harness/accuracy/accuracy.hpp"
#include "harness/workers/testbed.hpp"

namespace opdiff {

struct OwnResult {
  std::string name;
  std::string form;  // what must be equal: a shape, a length or a text
  std::vector<double> values = {};
  double tolerance = 0;
};
using OwnResults = std::vector<OwnResult>;

// Results are paired by name, and one without a partner is left out. A NaN equals a NaN.
Accuracy compare_results(const OwnResults& expected, const OwnResults& actual);

// What the sides' workers gave.
struct OwnEvidence {
  Sides<OwnResults> results;
  OwnResults exact;
  std::string caveat;
  bool differs_from_itself = false;
};

// `kind` is plain, exact or trace. The worker must have prepared the row. Throws WorkerFault.
OwnResults fetch_results(const Testbed& testbed, Worker& worker, const std::string& kind,
                         std::string& caveat);

// gather_results fetches all that assess_sides needs of one side.
void gather_results(const Testbed& testbed, Side side, Worker& worker, OwnEvidence& evidence);

Sides<Accuracy> assess_sides(OwnEvidence& evidence);

// Before it calls a side wrong, it sees whether fresh processes give the same results again.
void judge_own_results(Testbed& testbed, const Row& row, OwnEvidence& evidence, RowResult& result);

}  // namespace opdiff
