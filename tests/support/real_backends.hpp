#pragma once

// These functions test a backend on a real library: they find a release of it, and hold it to the
// reference on seeded random cases.

#include "harness/model/comparison.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {

// Whether the release is installed, or may be: OPDIFF_TEST_INSTALL holds its name, or "all".
// oneDNN's are always wanted. Otherwise the test shows as skipped.
bool can_have_release(const std::string& name, const std::string& version);

// A Refusal lets the rows that match the glob `cases` be unsupported, if they give this reason.
// "dot|gram:*" stands for one refusal for each of the two operators.
struct Refusal {
  std::string cases;
  std::string reason;
  bool depends_on_cpu = false;  // some processors have the kernel, so it need not occur
};

// A LibraryFault lets the rows that match the glob `cases` be wrong, by at most this error.
struct LibraryFault {
  std::string cases;
  double largest_error;
  std::string reason_start = {};  // keeps a fault on hard values from excusing one on usual values
  std::size_t data_rank = 0;      // if it is not 0, the fault is one of memory, at this rank alone
};

bool explains(const LibraryFault& fault, const RowResult& row);

// These are faults of oneDNN 3.12 and 3.13, which docs/findings.md describes.
const std::vector<LibraryFault>& onednn_faults();

// PyTorch's channels-last GroupNorm takes its variance in one pass, as that page says too.
inline const LibraryFault kOnePassVariance{"GroupNorm:*channels_last*", 1e-2, "with a large mean"};

// Every refusal and fault listed here must occur, so that none outlives its cause.
struct KnownBehaviour {
  // Some row must run with each of these precisions and memory formats. If there are none, only
  // row-major f32 is tried.
  Words axis_values = {};
  std::vector<Refusal> refusals = {};
  std::vector<LibraryFault> faults = {};
  Words more_cases = {};
  Words missing_operators = {};  // which the backend has only in later releases
};

// Holds a build to the reference, and to its backend's entry in support.yaml.
void check_random_cases(const Words& build_and_options, const std::string& backend,
                        const KnownBehaviour& known);

}  // namespace opdiff
