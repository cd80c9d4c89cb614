#pragma once

#include <optional>
#include <string>

namespace opdiff {

// A row's place in a sweep. Rows with the same title and value add up to one point.
struct SweepPlace {
  std::string title;
  std::string variable;
  double value = 0;
  std::optional<double> calls = {};
};

}  // namespace opdiff
