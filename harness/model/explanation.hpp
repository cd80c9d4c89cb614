#pragma once

// An Explanation says of one row where its time was lost, and how far the change reaches among the
// cases around it.

#include "harness/model/profile.hpp"

namespace opdiff {

// Such a row is explained by where its fault occurs, even if base shares it, and not by its time.
inline bool is_faulty(const RowResult& row) {
  const std::optional<Status>& status = row.sides[kNew].status;
  return is_broken(row) || status == Status::wrong || status == Status::failed;
}

struct ExtentPoint {
  std::string value;
  std::string case_text;
  bool is_own = false;  // it is the row itself
  Outcome outcome = Outcome::alike;
  std::optional<double> ratio = {};  // the median of a few quick looks, and no verdict
  bool shows_change = false;
};

// One thing that was varied, while all else stayed as in the row.
struct ExtentAxis {
  std::string name;
  bool is_size = false;  // then the points are in ascending order
  std::vector<ExtentPoint> points = {};
};

struct Explanation {
  RunRecord run;  // the stored one
  RowResult row;  // as that run measured it
  std::optional<Sides<CallProfile>> profiles = {};
  std::vector<ExtentAxis> extent = {};
  std::vector<std::string> notices = {};
};

}  // namespace opdiff
