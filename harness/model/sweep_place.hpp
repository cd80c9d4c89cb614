#pragma once

#include <optional>
#include <string>

namespace opdiff {

// A row's place in a sweep. Rows with the same title and value add up to one point.
// Without a variable it is a place in one of a model's alternatives, such as "precision=bf16".
struct SweepPlace {
  std::string title;
  std::string variable;
  double value = 0;
  std::optional<double> calls = {};
};

}  // namespace opdiff
