#include "harness/workers/worker.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include <csignal>
#include "harness/model/printable.hpp"
#include "harness/model/units.hpp"
#include "harness/system/interrupt.hpp"
#include "harness/workers/environment.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kKeptOutputBytes = 32768;  // a Python traceback fits
constexpr std::size_t kLongestReason = 700;
constexpr std::size_t kMostReplyLines = 200'000;
// A user's file may download or compile a model as it loads.
constexpr double kSetUpTimeouts = 5;
constexpr std::size_t kMostDescriptionLines = 1000;
constexpr double kLeastStartPatienceNs = 5 * kSecondNs;

// A worker's text goes into reports: one line, of bounded length.
std::string tidy(std::string_view text) {
  return printable(trim(text).substr(0, kLongestReason));
}

void require_verb(const Message& reply, const std::string& verb) {
  if (reply.verb == verb) return;
  const std::string reason = tidy(reply.find("reason").value_or("no reason given"));
  if (reply.verb == "unsupported") throw WorkerFault(FaultKind::unsupported, reason);
  if (reply.verb == "error") throw WorkerFault(FaultKind::error, reason);
  throw WorkerFault(FaultKind::error,
                    "broke the protocol: said " + in_quotes(reply.verb) + " for '" + verb + "'");
}

std::string device_of(const ProgramCall& call, const std::string& build_device) {
  if (!call.device.starts_with('+')) return call.device.empty() ? build_device : call.device;
  const std::vector<std::string> parts = split(build_device, ':');
  return fmt::format(
      "{}:{}", parts.front(),
      parse_integer(parts.back()).value_or(0) + parse_integer(call.device.substr(1)).value_or(0));
}

std::vector<std::int64_t> times_in(const Message& reply, std::int64_t count) {
  std::vector<std::int64_t> times_ns;
  for (const std::string& text : reply.every("ns"))
    times_ns.push_back(parse_integer(text).value_or(-1));
  if (std::ssize(times_ns) != count ||
      std::ranges::any_of(times_ns, [](auto ns) { return ns < 0; })) {
    throw WorkerFault(FaultKind::error, "broke the protocol: 'times' needs one whole ns a batch");
  }
  return times_ns;
}

[[noreturn]] void refuse_still_clock(std::int64_t calls) {
  throw WorkerFault(FaultKind::error,
                    "its clock gave 0 ns for " + counted(static_cast<std::size_t>(calls), "call") +
                        "; report nanoseconds, and declare a coarse clock's step as tick_ns");
}

Message call_message(const ProgramCall& call, const std::string& build_device) {
  Message message{"call",
                  {{"case", call.complete_case},
                   {"pass", name_of(call.pass)},
                   {"device", device_of(call, build_device)}}};
  for (const std::string& name : call.inputs) message.add("input", name);
  for (const std::string& name : call.outputs) message.add("output", name);
  return message;
}

// A worker would ignore a parameter that it does not know, and so time another call.
void require_attributes(const Message& hello, const CaseRequest& request) {
  const Operator* op = find_operator(request.op);
  if (op == nullptr) return;
  const Params given(request.params);
  for (const ParamSpec& spec : op->params) {
    if (!spec.is_attribute || !given.has(spec.name)) continue;
    const auto covers = [&](const std::string& declared) {
      return declared == "*" || declared == op->name + "." + spec.name;
    };
    if (std::ranges::none_of(hello.every("attribute"), covers))
      throw WorkerFault(FaultKind::unsupported,
                        "this build has no " + op->name + " with " + spec.name);
  }
}

bool is_running(pid_t pid) {
  const std::string status = read_file(fmt::format("/proc/{}/status", pid));
  return status.find("\nState:\tR") != std::string::npos ||
         status.find("\nState:\tS") != std::string::npos;
}

}  // namespace

double tick_ns_of(const Message& hello) {
  return std::max(1.0, parse_real(hello.find("tick_ns").value_or("")).value_or(100));
}

Worker::Worker(const Build& build, const std::vector<int>& cpus, const Arena& arena,
               double timeout_ns)
    : Worker(build.spec.device, timeout_ns) {
  users_files_ = files_of(build.spec.workload);
  if (!users_files_.empty()) set_up_ns_ *= kSetUpTimeouts;
  const Descriptor workers_end = open_channel();
  std::vector<std::string> command = {build.worker};
  command.insert(command.end(), build.worker_arguments.begin(), build.worker_arguments.end());
  process_ = std::make_unique<Process>(
      ProcessSpec{command,
                  worker_environment(build, cpus),
                  {workers_end.get(), arena.read_only_inputs_fd(), arena.outputs_fd()},
                  cpus});
}

// LLVM's and Intel's OpenMP keep a file for each process, which a killed one leaves behind. Some
// thousands of them fill a container's /dev/shm, and then no worker starts.
Worker::~Worker() {
  if (!process_) return;
  process_->kill();
  shm_unlink(fmt::format("/__KMP_REGISTERED_LIB_{}_{}", pid(), getuid()).c_str());
}

// Returns the worker's end.
Descriptor Worker::open_channel() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "cannot make a channel");
  channel_ = Descriptor(ends[0]);
  fcntl(channel_.get(), F_SETFL, O_NONBLOCK);
  return Descriptor(ends[1]);
}

std::unique_ptr<Worker> Worker::fork() {
  std::unique_ptr<Worker> child(new Worker(device_, timeout_ns_));
  const Descriptor childs_end = child->open_channel();
  const auto fork_orphan = [&](int output_fd, int lifeline_fd) {
    awaited_ = " to 'fork'";
    resume();
    if (!send_with_descriptors(channel_.get(), encode({"fork"}),
                               {childs_end.get(), output_fd, lifeline_fd}))
      report_end();
    const Message reply = receive(std::max(timeout_ns_, kLeastStartPatienceNs));
    require_verb(reply, "forked");
    return static_cast<pid_t>(parse_integer(reply.find("pid").value_or("")).value_or(0));
  };
  try {
    child->process_ = std::make_unique<Process>(fork_orphan);
  } catch (const std::system_error& error) {
    throw WorkerFault(FaultKind::error, std::string("broke the protocol: ") + error.what());
  }
  pause();
  return child;
}

const Message& Worker::hello() {
  if (hello_) return *hello_;
  const Message greeting = receive(start_patience_ns(), true);
  require_verb(greeting, "hello");
  const auto pid = parse_integer(greeting.find("pid").value_or(""));
  if (pid && getpgid(static_cast<pid_t>(*pid)) == process_->pid()) serving_pid_ = *pid;
  return hello_.emplace(greeting);
}

double Worker::start_patience_ns() const {
  const auto age_ns = static_cast<double>(awake_ns() - started_ns_);
  return std::max(set_up_ns_, kLeastStartPatienceNs) - age_ns;
}

std::optional<double> Worker::await_start_ns(double patience_ns) {
  try {
    if (!answers_within(patience_ns) && start_patience_ns() > 0) return std::nullopt;
  } catch (const WorkerFault&) {  // NOLINT(bugprone-empty-catch): hello() meets the fault again
  }
  return static_cast<double>(awake_ns() - started_ns_);
}

Ready Worker::prepare(const Program& program) {
  std::vector<Message> requests;
  for (const PlacedTensor& tensor : program.tensors) {
    requests.push_back(
        tensor_message(tensor.spec).add("offset", static_cast<std::int64_t>(tensor.offset)));
  }
  for (const ProgramCall& call : program.calls) requests.push_back(call_message(call, device_));
  for (const ProgramCall& call :
       program.tensors.empty() ? std::vector<ProgramCall>() : program.calls)
    require_attributes(hello(), parse_case(call.complete_case));
  if (program.times_parts) requests.back().add("parts", 1);
  if (program.tensors.empty() && hello().find("own_tensors") != "1")
    throw WorkerFault(FaultKind::unsupported, "this build has no such operator");
  requests.push_back({"prepare"});
  send(requests);
  const Message ready = receive(set_up_ns_, true);
  require_verb(ready, "ready");
  const WorkerTraits traits = traits_from(hello());
  const auto holds = [&](const char* name, bool trait) {
    return ready.find(name).value_or(trait ? "1" : "0") == "1";
  };
  return {tidy(ready.find("kernel").value_or("")),
          parse_real(ready.find("prepare_ns").value_or("")).value_or(0),
          holds("sliceable", traits.is_sliceable), holds("copies", traits.copies_tensors),
          parse_real(ready.find("error_growth").value_or("")).value_or(1)};
}

std::vector<GpuKernel> Worker::gpu_kernels(std::int64_t calls) {
  std::vector<GpuKernel> kernels;
  for (const Message& line : ask_lines(Message{"kernels"}.add("calls", calls), "done")) {
    if (line.verb == "kernel")
      kernels.push_back({tidy(line.find("name").value_or("")),
                         parse_real(line.find("ns").value_or("")).value_or(0)});
  }
  std::ranges::stable_sort(kernels, std::greater(), &GpuKernel::ns);
  return kernels;
}

std::vector<std::int64_t> Worker::time_batches_ns(const TimingRequest& request,
                                                  double expected_call_ns) {
  begin_timing(request);
  return end_timing(request, expected_call_ns);
}

std::vector<std::int64_t> Worker::end_timing(const TimingRequest& request,
                                             double expected_call_ns) {
  const std::int64_t further_calls = request.warmup_calls + request.batches * request.calls - 1;
  const Message reply =
      receive(timeout_ns_ +
              4 * expected_call_ns * static_cast<double>(std::max<std::int64_t>(further_calls, 0)));
  require_verb(reply, "times");
  if (const auto cause = reply.find("disturbed")) disturbance_ = tidy(*cause);
  device_bytes_ = parse_real(reply.find("device_bytes").value_or(""));
  std::vector<std::int64_t> times_ns = times_in(reply, request.batches);
  // A round's batch is sized to last many ticks. After a 0, the next would be given calls without
  // end.
  if (times_ns.size() == 1 && times_ns[0] == 0 &&
      expected_call_ns * static_cast<double>(request.calls) > kBatchTicks / 2 * tick_ns_of(hello()))
    refuse_still_clock(request.calls);
  return times_ns;
}

double Worker::brief_call_ns(Timing timing) {
  constexpr std::int64_t kMostCalls = std::int64_t{1} << 24;
  constexpr int kMostLongWaits = 3;  // one or two may be stalls of the machine
  const double enough_ns = 10 * tick_ns_of(hello());
  int long_waits = 0;
  for (std::int64_t calls = 1;; calls *= 2) {
    const std::int64_t start_ns = now_ns();
    const auto batch_ns =
        static_cast<double>(time_batches_ns({.calls = calls, .timing = timing}, 0).front());
    const auto waited_ns = static_cast<double>(now_ns() - start_ns);
    if (waited_ns > enough_ns + 50 * kMillisecondNs) ++long_waits;
    if (batch_ns < enough_ns && long_waits < kMostLongWaits && calls < kMostCalls &&
        waited_ns < timeout_ns_ / 4)
      continue;
    if (batch_ns == 0) refuse_still_clock(calls);
    return batch_ns / static_cast<double>(calls);
  }
}

std::vector<std::int64_t> Worker::step_ns(std::int64_t first, std::int64_t count, Timing timing) {
  return times_in(
      ask({Message{"step"}.add("first", first).add("count", count).add("timing", name_of(timing))},
          "times"),
      count);
}

Case Worker::describe(const CaseRequest& request, const NamedTexts& wishes) {
  send({Message{"describe", wishes}.add("case", format_case(request))});
  std::vector<Message> lines;
  do {
    lines.push_back(receive(timeout_ns_));
  } while ((lines.back().verb == "pass" || lines.back().verb == "tensor") &&
           lines.size() < kMostDescriptionLines);
  require_verb(lines.back(), "described");
  return case_from(lines);
}

std::vector<Message> Worker::ask_lines(const Message& request, const std::string& last_verb) {
  send({request});
  std::vector<Message> lines;
  do {
    lines.push_back(receive(set_up_ns_, true));
  } while (lines.back().verb != last_verb && lines.back().verb != "error" &&
           lines.back().verb != "unsupported" && lines.size() < kMostReplyLines);
  require_verb(lines.back(), last_verb);
  return lines;
}

void Worker::pause() {
  if (std::exchange(is_paused_, true)) return;
  process_->stop();
  if (!serving_pid_ || *serving_pid_ == process_->pid()) return;
  // waitid knows only of our own child.
  for (int attempt = 0; attempt < 1000 && is_running(*serving_pid_); ++attempt) usleep(20);
}

void Worker::resume() {
  if (std::exchange(is_paused_, false)) process_->resume();
}

std::optional<MemoryUse> Worker::memory_use() const {
  if (!serving_pid_) return std::nullopt;
  const std::string status = read_file(fmt::format("/proc/{}/status", *serving_pid_));
  const auto peak = keyed_number(status, "VmHWM:");
  const auto resident = keyed_number(status, "VmRSS:");
  const auto anonymous = keyed_number(status, "RssAnon:");
  if (!peak || !resident || !anonymous) return std::nullopt;
  // Files and tensors are mapped early and stay, so what was freed since the peak was private.
  return MemoryUse{*anonymous * 1024, (*anonymous + *peak - *resident) * 1024};
}

void Worker::limit_growth(std::int64_t bytes) const {
  const auto used_kb = keyed_number(read_file(fmt::format("/proc/{}/status", pid())), "VmData:");
  const auto most_bytes = static_cast<rlim_t>(1024 * used_kb.value_or(0) + bytes);
  const rlimit limit{most_bytes, most_bytes};
  prlimit(pid(), RLIMIT_DATA, &limit, nullptr);  // fails only where the limit is lower already
}

void Worker::send(const std::vector<Message>& requests) {
  hello();
  awaited_ = " to '" + requests.back().verb + "'";
  if (requests.back().verb == "prepare") awaited_ += ", which makes the first call";
  std::string text;
  for (const Message& request : requests) text += encode(request);
  resume();
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t count = ::send(channel_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(count));
      continue;
    }
    if (errno != EAGAIN) report_end();
    pollfd writable{channel_.get(), POLLOUT, 0};
    if (poll(&writable, 1, static_cast<int>(timeout_ns_ / kMillisecondNs)) == 0) {
      throw WorkerFault(FaultKind::hang, "hung: it stopped reading requests");
    }
    throw_if_interrupted();
  }
}

bool Worker::answers_within(double patience_ns) {
  const std::int64_t end_ns = now_ns() + static_cast<std::int64_t>(patience_ns);
  while (unread_.find('\n') == std::string::npos) {
    const std::int64_t left_ns = std::max<std::int64_t>(end_ns - now_ns(), 0);
    const timespec left{left_ns / 1'000'000'000, left_ns % 1'000'000'000};
    std::array<pollfd, 3> watched = {{{channel_.get(), POLLIN, 0},
                                      {output_is_open_ ? process_->output_fd() : -1, POLLIN, 0},
                                      {interrupt_fd(), POLLIN, 0}}};
    ppoll(watched.data(), watched.size(), &left, nullptr);
    throw_if_interrupted();
    if (watched[1].revents != 0) collect_output();
    if (watched[0].revents != 0 && !read_available(channel_.get(), unread_, std::string::npos)) {
      report_end();
    }
    if (unread_.size() > kLongestMessage) {
      throw WorkerFault(FaultKind::error, "broke the protocol: a message is over 1 MiB");
    }
    if (left_ns == 0) break;
  }
  return unread_.find('\n') != std::string::npos;
}

// Python prints its stack, the innermost frame first, when it crashes or gets SIGUSR1.
std::string Worker::users_place() {
  for (int reads = 0; reads < 100 && collect_output();) ++reads;
  const auto stack = output_tail_.rfind("(most recent call first)");
  if (stack == std::string::npos) return "";
  for (const std::string& line : split(std::string_view(output_tail_).substr(stack), '\n')) {
    for (const Path& file : users_files_) {
      const std::string lead = "  File \"" + file.string() + "\", line ";
      if (line.starts_with(lead))
        return tidy(file.filename().string() + ":" + split(line.substr(lead.size()), ' ').front()) +
               ": ";
    }
  }
  return "";
}

Message Worker::receive(double patience_ns, bool sets_up) {
  if (!answers_within(patience_ns)) {
    if (!users_files_.empty() && ::kill(process_->pid(), SIGUSR1) == 0) usleep(200'000);
    throw WorkerFault(FaultKind::hang, users_place() + "hung: no answer within " +
                                           format_duration(sets_up ? set_up_ns_ : timeout_ns_) +
                                           awaited_ + " (--timeout sets that)");
  }
  const std::size_t end = unread_.find('\n');
  Message message = decode(std::string_view(unread_).substr(0, end));
  unread_.erase(0, end + 1);
  return message;
}

Message Worker::ask(const std::vector<Message>& requests, const std::string& reply_verb) {
  send(requests);
  Message reply = receive(timeout_ns_);
  require_verb(reply, reply_verb);
  return reply;
}

bool Worker::collect_output() {
  const auto count = read_available(process_->output_fd(), output_tail_, kKeptOutputBytes);
  output_is_open_ = count.has_value();
  printed_bytes_ += count.value_or(0);
  return count.value_or(0) > 0;
}

void Worker::report_end() {
  const std::optional<int> code = process_->await_exit(kSecondNs);
  process_->kill();
  const std::string place = users_place();
  std::string what = place + (code ? describe_exit(*code) : "closed its channel");
  const std::string_view output = trim(output_tail_);
  if (!output.empty() && place.empty())
    what += "; its last words: " + tidy(output.substr(output.rfind('\n') + 1));
  throw WorkerFault(FaultKind::crash, what);
}

}  // namespace opdiff
