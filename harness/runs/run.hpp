#pragma once

// A run is made in two calls. prepare() gets the builds and the rows ready, and measure() checks,
// times and stores them. Between the two a job, such as the gate, may adjust the Run.

#include "harness/rounds/rounds.hpp"
#include "harness/runs/run_spec.hpp"
#include "harness/store/sqlite.hpp"

namespace opdiff {

struct Run {
  std::unique_ptr<Testbed> testbed;
  std::vector<RowState> states;
  RunRecord record = {};
  std::optional<std::string> resume = {};
  std::optional<Training> training = {};  // is stored with the run
  std::function<void()> on_start = [] {};
};

// prepare installs, compiles and proves the builds. It throws InputError, and does so for a faulty
// case before it installs anything.
Run prepare(const RunSpec& spec);

// measure stores the run as it goes. An interrupt ends it early, and the run's state then says so.
// Called again, it adds rounds to the same stored run, as far as the budget now allows.
Comparison measure(Run& run, Database& database, const StopRule& rule = {});

// check_rows is the first half of measure, for a job that stores nothing.
void check_rows(Run& run, const std::function<void(std::size_t row)>& on_checked);

// option_words spells the options that repeat the run, for a command with that many builds.
std::vector<std::string> option_words(const RunSpec& spec, std::size_t build_count);

// `reference` is a run, or "auto": the latest unfinished one with this plan, if there is one.
// Throws InputError if it is not this run.
std::optional<Comparison> find_resumable(Database& database, const std::string& reference,
                                         const RunRecord& run);

// resume_run continues a stored run. The sign test may be looked at after any round, so a pause
// costs the guarantee nothing as long as the builds, the rows and their shares are the same. `run`
// becomes that run, and the states take in its rounds.
void resume_run(Database& database, const Comparison& stored, RunRecord& run,
                std::vector<RowState>& states);

}  // namespace opdiff
