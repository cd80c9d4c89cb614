#pragma once

// Reads a batch file of benchdnn: options, which hold until they are given again or reset, and
// problems, each of which runs with every combination of the options' values.

#include <optional>
#include <string>
#include <vector>

#include "harness/importers/primitive_case.hpp"
#include "harness/system/files.hpp"

namespace opdiff {

struct BatchProblem {
  MappedPrimitive mapped;
  std::string place;              // "conv:12"
  std::optional<double> repeats;  // from a name such as "res2a*3"
};

struct Batch {
  std::vector<BatchProblem> problems;
  std::vector<std::string> remarks;  // the driver that was taken, and what is left out
};

// Goes by the file's first word, which in a batch file is an option or a problem.
bool is_batch_file(const std::string& text);

// `driver` is for a file that names none, and may be empty. Throws InputError, naming the line.
Batch read_batch(const Path& path, const std::string& text, const std::string& driver,
                 std::size_t most_problems);

}  // namespace opdiff
