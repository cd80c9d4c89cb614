#pragma once

// Parses one line of the log that oneDNN prints under ONEDNN_VERBOSE=1. The format has changed
// between releases, and all those from 2.3 on are read.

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
  NamedTexts storage = {};  // src=blocked, wei=sparse, or opaque for a packing of the library's own
  // Each argument's layout as its caller asked for it: a tag, strides512x1, or any.
  NamedTexts requested = {};
  // Before 3.6, a log does not always show which layouts were left to the library.
  bool shows_requests = false;
  bool has_compensation = false;  // a tensor carries sums for a later int8 primitive
  std::string bias_mask = {};     // of a matmul
};

// Returns nothing unless the line records the execution of a primitive.
std::optional<ExecutedPrimitive> parse_verbose_line(const std::string& line);

// Returns the time of a line that records the execution of a partition of the graph API.
std::optional<double> partition_time_ms(const std::string& line);

// Returns the value of the first of `names` that has an entry, or an empty text.
std::string value_of(const NamedTexts& entries, const std::vector<std::string>& names);

}  // namespace opdiff
