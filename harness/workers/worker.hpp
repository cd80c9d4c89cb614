#pragma once

// A worker is a process that holds one build and times calls in it. The class Worker starts one and
// sends it the requests of docs/protocol.md. A crash or a hang becomes a WorkerFault.

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "harness/builds/build.hpp"
#include "harness/model/comparison.hpp"
#include "harness/system/process.hpp"
#include "harness/system/suspension.hpp"
#include "harness/workers/arena.hpp"
#include "operators/sdk/timing_loop.hpp"

namespace opdiff {

enum class FaultKind { unsupported, error, crash, hang };

// After any kind but `unsupported` the worker must be discarded.
struct WorkerFault : std::runtime_error {
  WorkerFault(FaultKind fault_kind, const std::string& what)
      : std::runtime_error(what), kind(fault_kind) {}
  FaultKind kind;
};

struct Ready {
  std::string kernel;
  double prepare_ns = 0;
  bool is_sliceable = false;
  bool copies_tensors = false;
  double error_growth = 1;
};

// What a GPU ran in one call. The longest comes first.
struct GpuKernel {
  std::string name;
  double ns = 0;
};

struct MemoryUse {
  std::int64_t private_bytes = 0;
  std::int64_t peak_private_bytes = 0;
};

// Requests resume a paused worker, and throw WorkerFault or Interrupted.
class Worker {
 public:
  // Starts the process, with a thread for each of the CPUs, and returns at once. `timeout_ns` is
  // for one call.
  Worker(const Build& build, const std::vector<int>& cpus, const Arena& arena, double timeout_ns);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Waits for it the first time.
  const Message& hello();

  // The worker's age, once hello() would no longer have to wait. A fault is left for that to throw.
  std::optional<double> await_start_ns(double patience_ns);

  // A parent has loaded its library, and answers nothing but fork().
  bool is_parent() { return hello().find("forks") == "1"; }
  std::unique_ptr<Worker> fork();

  Ready prepare(const Program& program);
  std::vector<std::int64_t> time_batches_ns(const TimingRequest& request, double expected_call_ns);
  // The same in two halves, between which the worker may be paused and resumed.
  void begin_timing(const TimingRequest& request) { send({timing_message(request)}); }
  bool answers_within(double patience_ns);
  std::vector<std::int64_t> end_timing(const TimingRequest& request, double expected_call_ns);
  // brief_call_ns estimates a call for which the worker's clock gave 0, from ever longer batches.
  // It throws WorkerFault if the clock does not move.
  double brief_call_ns(Timing timing);
  // What the worker last said had disturbed its batches, since the last call of this.
  std::string take_disturbance() { return std::exchange(disturbance_, ""); }
  // Makes that many calls under the GPU's profiler, and gives the mean of them.
  std::vector<GpuKernel> gpu_kernels(std::int64_t calls);
  // Runs these calls of the program once, on what the tensors hold now. Gives each call's time.
  std::vector<std::int64_t> step_ns(std::int64_t first, std::int64_t count, Timing timing);
  void upload() { ask({{"upload"}}, "done"); }
  void download() { ask({{"download"}}, "done"); }
  void release() { ask({{"release"}}, "done"); }
  // `wishes` are further fields of the request.
  Case describe(const CaseRequest& request, const NamedTexts& wishes = {});
  // Gives the lines of a long reply, of which the last has that verb. The request may make calls.
  std::vector<Message> ask_lines(const Message& request, const std::string& last_verb);

  // An idle thread pool spins, and would take cores from the other side.
  void pause();
  void resume();
  // Behind a wrapper script, this is the process that makes the calls.
  pid_t pid() const { return serving_pid_.value_or(process_->pid()); }
  double timeout_ns() const { return timeout_ns_; }
  void set_timeout_ns(double timeout_ns) { timeout_ns_ = set_up_ns_ = timeout_ns; }
  // From here on, an allocation fails if it would take the heap that far past its present size.
  void limit_growth(std::int64_t bytes) const;

  // Lets the kernel tear the process down while the caller goes on.
  void kill() const { process_->kill(); }

  // Leaves out the tensors and the libraries' code.
  std::optional<MemoryUse> memory_use() const;
  // What the last timed calls needed of a device's memory, beside their tensors.
  std::optional<double> device_bytes() const { return device_bytes_; }

  std::size_t printed_bytes() const { return printed_bytes_; }

 private:
  Worker(std::string device, double timeout_ns)
      : device_(std::move(device)), timeout_ns_(timeout_ns), set_up_ns_(timeout_ns) {}

  Descriptor open_channel();
  double start_patience_ns() const;
  void send(const std::vector<Message>& requests);
  Message receive(double patience_ns, bool sets_up = false);
  std::string users_place();
  Message ask(const std::vector<Message>& requests, const std::string& reply_verb);
  bool collect_output();
  [[noreturn]] void report_end();

  std::string device_;
  double timeout_ns_;
  double set_up_ns_;               // for loading, listing and preparing
  std::vector<Path> users_files_;  // the scripts and the model that it runs
  std::int64_t started_ns_ = awake_ns();
  Descriptor channel_;
  std::unique_ptr<Process> process_;
  std::optional<Message> hello_;
  std::optional<pid_t> serving_pid_;  // not the child itself, behind a wrapper script
  bool is_paused_ = false;
  bool output_is_open_ = true;
  std::string awaited_;  // the last request, in words
  std::string disturbance_;
  std::optional<double> device_bytes_;
  std::string unread_;
  std::string output_tail_;
  std::size_t printed_bytes_ = 0;
};

// The least step of a worker's clock. A batch lasts kBatchTicks of them, or more.
double tick_ns_of(const Message& hello);
constexpr double kBatchTicks = 1000;

}  // namespace opdiff
