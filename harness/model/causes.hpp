#pragma once

// Groups a hunt's confirmed rows by their cause, and orders the causes by how much they would
// matter to a real model. All functions here are pure.

#include "harness/model/comparison.hpp"

namespace opdiff {

// "brg_matmul:avx2 -> ref:any", without the kernels that both sides ran. Empty if none differs.
std::string kernel_change(const Trial& trial);

// A lead's family follows from its outcome, its pass, and its kernels or else its operator.
std::string family_of(const Trial& trial);

// It has no unit, and only orders leads and causes.
double importance_of(const Trial& lead);

// A hunt gives up on a row that is proven no slower than the threshold, or has long looked so.
bool is_refuted(const RowResult& row);

struct Cause {
  Outcome kind = Outcome::slower;      // or wrong, failed or shared_fault
  std::vector<const RowResult*> rows;  // the smallest first
  std::vector<std::string> operators = {};
  std::string kernel_change = {};
  std::string function = {};
  std::size_t leads = 0;  // the screened cases that looked like it
  double importance = 0;
};

// The most important first, and then the faults that both sides share. The comparison must outlive
// the result.
std::vector<Cause> causes_of(const Comparison& comparison);

struct Coverage {
  std::size_t tried = 0;  // distinct cases on which the sides were compared, without shrunk ones
  std::vector<std::string> operators = {};
  std::vector<std::string> uncalled = {};   // operators of which no case could be compared
  std::vector<std::string> unreached = {};  // before the budget ended
  std::size_t kernels = 0;
  std::size_t unsupported = 0;
  std::size_t too_costly = 0;
  std::size_t base_faults = 0;
  std::size_t open_families = 0;  // of leads, of which none was confirmed or refuted
};

Coverage coverage_of(const Comparison& comparison);

}  // namespace opdiff
