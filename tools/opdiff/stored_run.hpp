#pragma once

// A run that checks rows on its builds, times them, and stores all as it goes.

#include <string>

#include "harness/config/config.hpp"
#include "harness/measurement/rounds.hpp"
#include "harness/store/sqlite.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/setup.hpp"

namespace opdiff {

struct Job {
  std::string verb;
  Options options;  // whose operands are the builds
  Config config;
  Request request;
};

// Finds what is wrong with the options, before anything is installed or built.
Job job_of(const std::string& verb, const Options& options);

struct ReadyRun {
  Setup setup;
  RunRecord record;
  std::optional<Training> training = {};  // stored with the run
  std::optional<std::string> resumed = {};
};

ReadyRun make_ready(const Job& job);

// An interrupt ends it early, with its state saying so.
Comparison measure_and_store(ReadyRun& run, Database& database, const Aim& aim = {});

// From the store. `render_page` stands in for the usual HTML.
using PageRenderer = std::function<std::string(const Comparison&)>;
void deliver_run(const std::vector<Destination>& destinations, const Options& options,
                 Database& database, std::int64_t run_id, const PageRenderer& render_page = {});

// Gives the code back, having said why it is 2 if it is.
int explain_exit(int code);

// All of the above, for a verb that draws no conclusion. Returns the exit code.
int perform_stored_run(const std::string& verb, const Options& options);

}  // namespace opdiff
