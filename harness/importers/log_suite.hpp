#pragma once

// A oneDNN verbose log as a suite, weighted by its calls.

#include <string>
#include <vector>

#include "harness/system/files.hpp"

namespace opdiff {

constexpr std::size_t kLongestLog = 1'000'000'000;

bool is_verbose_log(const std::string& text);

struct LogSuite {
  std::string yaml;
  std::string summary;
  std::vector<std::string> remarks;  // what was left out or only comes near, the longest first
};

// Throws InputError, also if no call can be mapped.
LogSuite suite_from_log(const Path& path, const std::string& text);

}  // namespace opdiff
