#pragma once

// A line of oneDNN's verbose log, of any format from 2.3 on.

#include <optional>
#include <string>

#include "operators/core/params.hpp"

namespace opdiff {

struct ExecutedPrimitive {
  std::string primitive;  // without "_v2"
  std::string propagation;
  NamedTexts layouts;  // each argument's tag: src=abcd
  NamedTexts types;    // src=f32
  std::string attributes;
  NamedTexts auxiliary;  // alg=pooling_max, axis=1
  std::string problem;
  double time_ms = 0;
};

// Nothing for a line that tells of no execution.
std::optional<ExecutedPrimitive> parse_verbose_line(const std::string& line);

// That of the first name that is there, or else empty.
std::string value_of(const NamedTexts& entries, const std::vector<std::string>& names);

}  // namespace opdiff
