#pragma once

#include <string>
#include <vector>

#include "tools/opdiff/options.hpp"

namespace opdiff {

constexpr int kExitDone = 0;
constexpr int kExitBadInput = 2;  // or nothing could be measured
constexpr int kExitInterrupted = 130;

enum class OptionGroup {
  selection,
  build,
  threads,
  sides,
  measuring,
  inject,
  database,
  output,
  details
};

// One entry drives dispatch, help and the suggestions for typos.
struct Verb {
  std::string name;
  std::string summary;
  std::vector<std::string> operands;  // an optional one is in brackets
  std::vector<OptionGroup> groups;
  std::string example;
  int (*run)(const Options&);
};

const std::vector<Verb>& verbs();

int run_compare(const Options& options);
int run_check(const Options& options);
int run_report(const Options& options);
int run_list(const Options& options);
int run_selftest(const Options& options);
int run_doctor(const Options& options);

}  // namespace opdiff
