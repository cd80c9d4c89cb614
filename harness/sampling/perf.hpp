#pragma once

// Samples a process with Linux's perf. The event is the CPU's clock in user space, which needs
// neither root nor hardware counters.

#include <memory>

#include "harness/system/process.hpp"
#include "harness/system/temporary_folder.hpp"

namespace opdiff {

struct Frame {
  std::string symbol;  // empty if the code has none
  std::string file;
};

struct PerfSample {
  std::int64_t pid = 0;
  std::int64_t thread = 0;
  double at_ns = 0;                // on the clock of now_ns()
  std::vector<Frame> frames = {};  // the innermost first
};

// Reads what `perf script -F pid,tid,time,ip,sym,dso` prints, and skips any other line.
std::vector<PerfSample> parse_perf_script(std::string_view text);

// Both throw an InputError that says what to install or to allow.
class PerfRecording {
 public:
  // Returns once the sampling has begun.
  PerfRecording(pid_t pid, double period_ns, bool with_stacks);
  std::vector<PerfSample> finish();

 private:
  TemporaryFolder folder_;
  Pipe running_ = make_pipe();  // perf ends when this is closed
  std::unique_ptr<Process> perf_;
};

}  // namespace opdiff
