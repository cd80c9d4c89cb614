#pragma once

// A RunSpec says what one run is to measure, and a RunOutcome says how it ended. They are all that
// the command needs to know of a run, so this file includes nothing about workers or rounds.

#include <algorithm>
#include <functional>
#include "harness/builds/build.hpp"
#include "harness/config/config.hpp"
#include "harness/model/settings.hpp"
#include "harness/suites/rows.hpp"

namespace opdiff {

// One of the parts into which --shard splits a suite. `number` counts from 1.
struct ShardChoice {
  std::int64_t number = 1;
  std::int64_t count = 1;
};

// parse_shard reads "2/8". It throws InputError.
ShardChoice parse_shard(const std::string& text);

// The options that a report prints in its command to run a row again, as the user typed them. A
// name has no dashes in front, and those of a side lack the side: "env" stands for --base-env.
struct RerunOptions {
  NamedTexts shared = {};
  Sides<NamedTexts> of_side = {};
};

struct RunSpec {
  RunKind kind = RunKind::compare;
  std::vector<BuildSpec> builds = {};  // base, then new if there is one
  Selection selection = {};
  std::vector<Row> rows = {};  // a job may give these in place of a selection
  Settings settings = {};
  Config config = {};  // has the thresholds of single rows, and the accepted slowdowns
  std::optional<ShardChoice> shard = {};
  std::optional<std::string> resume = {};  // a stored run, or "auto"
  RerunOptions rerun_options = {};
  bool has_rows = true;  // a hunt may start with none
  std::function<void()> on_installed = [] {};
  // Is called once all input has proved good, before anything is measured.
  std::function<void()> on_start = [] {};
};

// The rows of a script, a model or a benchmark program take the default suite's place.
inline bool lists_own_rows(const RunSpec& spec) {
  return std::ranges::any_of(spec.builds, [](const BuildSpec& build) {
    return build.backend == "gbench" || !files_of(build.workload).empty();
  });
}

struct RunOutcome {
  std::int64_t run_id = 0;
  int exit_code = kExitDone;
  // The user is told this if the exit code is kExitBadInput.
  std::string shortfall =
      "nothing could be measured: every row is failed or unsupported; the report says why";
};

// run_and_store performs a run from which no conclusion is drawn, as `compare`, `measure` and
// `check` do. Its steps are in run.cpp.
RunOutcome run_and_store(const RunSpec& spec, const Path& database_path);

}  // namespace opdiff
