#pragma once

// A hunt screens many cases, and keeps a Trial of each. A trial is a quick look and proves nothing.
// It only chooses the rows that are then measured afresh, and helps to group those.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "operators/core/tensor.hpp"

namespace opdiff {

enum class Outcome {
  slower,
  wrong,   // in new alone
  failed,  // in new alone, or unsupported there
  shared_fault,
  base_fault,
  alike,  // or faster
  // With these, the sides were not compared.
  unsupported,
  too_costly,
  not_callable,
};
inline std::vector<std::string> names_of(Outcome /*tag*/) {
  return {"slower", "wrong",       "failed",     "shared_fault", "base_fault",
          "alike",  "unsupported", "too_costly", "not_callable"};
}

constexpr bool is_lead(Outcome outcome) {
  return outcome <= Outcome::shared_fault;
}

constexpr bool was_compared(Outcome outcome) {
  return outcome <= Outcome::alike;
}

// A `drawn` case was chosen blindly, so those alone tell how common a finding is.
enum class Origin { drawn, neighbour, shrunk };
inline std::vector<std::string> names_of(Origin /*tag*/) {
  return {"drawn", "neighbour", "shrunk"};
}

struct Trial {
  std::string case_text;
  Pass pass = Pass::forward;
  Outcome outcome = Outcome::alike;
  std::array<std::string, 2> kernels = {};  // by Side
  double base_ns = 0;
  double ratio = 1;
  std::string reason = {};
  Origin origin = Origin::drawn;
  int looks = 1;  // each in another pair of processes
  // Leads that look alike share a family. A shrunk case keeps that of the lead that it came from.
  std::string family = {};
  std::string function = {};       // that lost the most time, if the row was sampled
  bool function_is_named = false;  // and no std:: wrapper, stripped library or wait
};

// A lead is steady once it has shown in this many pairs of processes. A fault needs only two.
constexpr int kSteadyLooks = 3;
inline bool is_steady(const Trial& trial) {
  return is_lead(trial.outcome) &&
         trial.looks >= (trial.outcome == Outcome::slower ? kSteadyLooks : 2);
}

inline std::string operator_of(const Trial& trial) {
  return trial.case_text.substr(0, trial.case_text.find(':'));
}

struct Hunt {
  std::vector<std::string> operators = {};  // all that it set out to try
  std::int64_t draws = 0;                   // so that a resumed hunt goes on with new cases
  std::vector<Trial> trials = {};
};

}  // namespace opdiff
