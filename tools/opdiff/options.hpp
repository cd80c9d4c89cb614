#pragma once

// The command line as it was typed. The verbs interpret it.

#include <optional>
#include <string>
#include <vector>

#include "harness/model/comparison.hpp"

namespace opdiff {

struct Options {
  std::vector<std::string> operands;  // builds, a run, or what to list

  std::vector<std::string> suites;
  std::vector<std::string> cases;
  std::vector<std::string> filters;
  std::optional<std::string> pass;
  std::vector<std::string> settings;  // of --set

  std::vector<std::string> environment;
  Sides<std::vector<std::string>> side_environment;
  std::optional<std::string> device;
  Sides<std::optional<std::string>> side_device;
  std::optional<std::string> threads;
  std::optional<std::string> timeout;

  std::optional<std::string> threshold;
  std::optional<std::string> budget;
  std::optional<std::string> seed;
  std::optional<std::string> timing;
  std::optional<std::string> inject;
  bool cold = false;

  std::optional<std::string> shard;
  std::optional<std::string> resume;

  std::optional<std::string> config;
  bool strict = false;
  bool merge_base = false;

  std::optional<std::string> revision;
  std::optional<std::string> date;
  bool anchor_moved = false;

  std::optional<std::string> file;
  std::vector<std::string> columns;
  std::optional<std::string> folder;
  std::optional<std::string> keep;
  std::optional<std::string> older_than;

  std::optional<std::string> network;
  std::optional<std::string> data;
  std::optional<std::string> epochs;
  std::optional<std::string> steps;
  std::optional<std::string> batch;
  std::optional<std::string> steady;

  std::string database = "opdiff.db";
  std::optional<std::string> format;
  std::vector<std::string> offered_formats;  // the verb's
  std::vector<std::string> outputs;
  bool details = false;
  bool verbose = false;
  bool quiet = false;
};

}  // namespace opdiff
