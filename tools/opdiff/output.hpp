#pragma once

// Delivers a verb's report to stdout, and to the files that -o names. Such a file is never one of
// the verb's inputs, never half of a report, and never an earlier run's report.

#include "harness/runs/run_spec.hpp"
#include "reports/formats.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {

Texts format_names();

// names_a_format is true of FORMAT:FILE, and of a file whose extension belongs to a format.
bool names_a_format(const std::string& output);

struct OutputFlags {
  Texts offered_formats = format_names();
  std::string database = "opdiff.db";
  MaybeText format = {};
  Texts files = {};
  bool details = false;

  Flags database_flag();
  Flags format_flags();
  Flags flags();  // all of these, and --details
};

// refuse_overwriting throws InputError if -o names the input, or the database.
void refuse_overwriting(const OutputFlags& flags, const Path& input);

class Delivery {
 public:
  // The constructor throws InputError for a file that cannot be written or is among the `inputs`,
  // so make it before measuring.
  Delivery(const Verb& verb, const OutputFlags& flags, const std::vector<Path>& inputs);

  // guarded returns a spec whose run, as it starts, replaces each earlier report with a note that
  // there is no answer yet. A killed process could not do that afterwards.
  RunSpec guarded(RunSpec spec) const;

  void send(const std::function<std::string(const Format&, const ReportStyle&)>& render) const;

  // send_stored reports a run from the database. A night's page can show its series' trends.
  void send_stored(std::int64_t run_id, bool with_trends = false) const;

  // finish reports the run that a job has just stored, and returns the job's exit code.
  int finish(const RunOutcome& outcome, bool with_trends = false) const;

  // without_stale_reports replaces the earlier reports at once. If the job throws, it writes the
  // reason to the files of -o, even to those that did not exist, so that CI has a report to show.
  RunOutcome without_stale_reports(const std::function<RunOutcome()>& job) const;

 private:
  struct Destination {
    const Format* format = nullptr;
    Path file;  // is empty for stdout
  };
  Destination file_destination(const std::string& text) const;
  void withdraw_reports() const;
  void write_no_answer(const Destination& destination, int exit_code,
                       const std::string& reason) const;

  std::string verb_name_;
  OutputFlags flags_;
  std::vector<Destination> destinations_;
};

// print_result writes to stdout, and returns the exit code of a verb that is done.
int print_result(const std::string& text);

}  // namespace opdiff
