#pragma once

#include <string>
#include <vector>

#include "tools/opdiff/options.hpp"

namespace opdiff {

enum class OptionGroup {
  selection,
  build,
  threads,
  sides,
  measuring,
  inject,
  database,
  output,
  details,
  config,
  gating,
  merge_base,
  night,
  history,
  folder,
  pruning,
  training,
  importing,
  cluster
};

// One entry drives dispatch, help and the suggestions for typos.
struct Verb {
  std::string name;
  std::string summary;
  std::vector<std::string> operands;  // an optional one is in brackets; the last may repeat...
  std::vector<OptionGroup> groups;
  std::string example;
  int (*run)(const Options&);
  std::vector<std::string> formats = {};  // empty: all
};

const std::vector<Verb>& verbs();

int run_compare(const Options& options);
int run_gate(const Options& options);
int run_nightly(const Options& options);
int run_history(const Options& options);
int run_bisect(const Options& options);
int run_repro(const Options& options);
int run_prune(const Options& options);
int run_measure(const Options& options);
int run_train(const Options& options);
int run_import(const Options& options);
int run_merge(const Options& options);
int run_cache(const Options& options);
int run_completion(const Options& options);
int run_check(const Options& options);
int run_report(const Options& options);
int run_list(const Options& options);
int run_selftest(const Options& options);
int run_doctor(const Options& options);

}  // namespace opdiff
