// The worker for a Google Benchmark program: gbench-worker PROGRAM. Each turn runs the program
// afresh on one benchmark, and its repetitions are the turn's batches.

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "operators/core/error.hpp"
#include "operators/core/text.hpp"
#include "operators/sdk/backend.hpp"
#include "operators/sdk/own_process.hpp"
#include "operators/sdk/protocol.hpp"
#include "operators/sdk/timing_loop.hpp"

namespace opdiff {
namespace {

// opdiff makes a batch last 1,000 ticks. A program needs some milliseconds to settle on its count
// of iterations.
constexpr std::int64_t kTickNs = 8000;

// A file in memory that a child can open by name.
class MemoryFile {
 public:
  MemoryFile() = default;
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }
  std::string text() const {
    std::ostringstream content;
    content << std::ifstream(path()).rdbuf();
    return content.str();
  }

 private:
  int descriptor_ = memfd_create("opdiff-gbench", 0);
};

// Gives what the program wrote to stdout.
std::string run_program(std::vector<std::string> command) {
  const MemoryFile out;
  const MemoryFile errors;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, out.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
  posix_spawn_file_actions_addclose(&actions, kChannelFd);
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t pid = 0;
  const int failure = posix_spawn(&pid, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw InputError(std::string("it does not start: ") + std::strerror(failure));
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
  if (status == 0) return out.text();
  const std::string said(trim(errors.text()));
  throw InputError((WIFSIGNALED(status)
                        ? "crashed (" + std::string(strsignal(WTERMSIG(status))) + ")"
                        : "exited with code " + std::to_string(WEXITSTATUS(status))) +
                   (said.empty() ? "" : "; its last words: " + said.substr(said.rfind('\n') + 1)));
}

std::vector<std::string> list_benchmarks(const std::string& program) {
  // A program's own main() may print too. What it prints when nothing matches is no name.
  const auto lines_for = [&](const char* filter) {
    return split(run_program({program, "--benchmark_list_tests=true", filter}), '\n');
  };
  std::vector<std::string> names = lines_for("--benchmark_filter=.");
  std::vector<std::string> banner = {""};
  try {
    std::ranges::copy(lines_for("--benchmark_filter=^$"), std::back_inserter(banner));
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): some programs then exit with 1
  }
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::count(banner, name) > 0 || name.find("--benchmark_") != std::string::npos;
  });
  if (names.empty())
    throw InputError(
        "it lists no benchmark under --benchmark_list_tests; name a program that is "
        "built with Google Benchmark, or a worker of your own as worker:PATH");
  return names;
}

std::string exact_pattern(const std::string& name) {
  std::string pattern = "^";
  for (const char letter : name) {
    if (std::string_view(".[\\()*+?{|^$").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern + "$";
}

// The time of an iteration in each repetition. A benchmark may fix their number, or report only
// their aggregates.
std::vector<double> read_times_ns(std::string report) {
  // Its counters may be NaN or infinite, which JSON does not have.
  for (const std::string word : {": NaN", ": -NaN", ": Infinity", ": -Infinity"}) {
    for (auto at = report.find(word); at != std::string::npos; at = report.find(word, at))
      report.replace(at, word.size(), ": null");
  }
  const auto json = nlohmann::json::parse(report, nullptr, false);
  const std::map<std::string, double> units_ns = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  std::vector<double> times_ns;
  for (const auto& entry : json.is_object() ? json.value("benchmarks", nlohmann::json::array())
                                            : nlohmann::json::array()) {
    if (entry.value("error_occurred", false))
      throw InputError(entry.value("error_message", "it reports an error"));
    if (entry.value("skipped", false))
      throw Unsupported(entry.value("skip_message", "it is skipped"));
    const std::string aggregate = entry.value("aggregate_name", "");
    if (aggregate.empty() || (aggregate == "median" && times_ns.empty()))
      times_ns.push_back(entry.value("real_time", 0.0) *
                         units_ns.at(entry.value("time_unit", "ns")));
  }
  if (times_ns.empty()) throw Unsupported("this program has no such benchmark");
  return times_ns;
}

Message time_benchmark(const std::string& program, const std::string& name,
                       const TimingRequest& request) {
  if (request.cold) throw Unsupported("opdiff does not know this row's data; leave out --cold");
  Message reply{"times"};
  if (request.batches == 0) return reply;
  const MemoryFile report;
  // Every version takes seconds without a unit, though the later ones warn of it.
  run_program({program, "--benchmark_filter=" + exact_pattern(name),
               "--benchmark_min_time=" + format_real(1000 * kTickNs / 1e9),
               "--benchmark_repetitions=" + std::to_string(request.batches),
               "--benchmark_out=" + report.path(), "--benchmark_out_format=json"});
  const std::vector<double> times_ns = read_times_ns(report.text());
  for (std::int64_t batch = 0; batch < request.batches; ++batch) {
    const double batch_ns = times_ns[static_cast<std::size_t>(batch) % times_ns.size()] *
                            static_cast<double>(request.calls);
    const std::int64_t start_ns = now_ns();
    std::int64_t spun_ns = 0;
    while (static_cast<double>(spun_ns) < request.delay * batch_ns) spun_ns = now_ns() - start_ns;
    reply.add("ns", std::max<std::int64_t>(1, std::llround(batch_ns) + spun_ns));
  }
  return reply;
}

Message answer(const std::string& program, const std::string& name, const Message& request) {
  if (request.verb == "time") return time_benchmark(program, name, timing_from(request));
  if (request.verb == "prepare") {
    if (name.empty()) throw Unsupported("a benchmark program runs only its own benchmarks");
    return {"ready"};
  }
  if (request.verb == "results" || request.verb == "release") return {"done"};
  if (request.verb != "list") throw Unsupported("the worker does not know that request");
  for (const std::string& each : list_benchmarks(program))
    send_message(Message{"row"}.add("case", each));
  return {"listed"};
}

int serve_program(const std::string& program) {
  send_message(Message{"hello"}
                   .add("protocol", kProtocolVersion)
                   .add("pid", getpid())
                   .add("library", program)
                   .add("file", program)
                   .add("threads", std::ssize(cpus_of(getpid())))
                   .add("tick_ns", kTickNs)
                   .add("own_tensors", 1)
                   .add("lists", 1));
  std::string unread;
  std::string name;
  while (const auto request = receive_message(unread)) {
    if (request->verb == "call")
      name = request->find("output") ? "" : request->find("case").value_or("");
    if (request->verb == "call" || request->verb == "tensor") continue;
    try {
      send_message(answer(program, name, *request));
    } catch (const Unsupported& refusal) {
      send_message(Message{"unsupported"}.add("reason", refusal.what()));
    } catch (const std::exception& error) {
      send_message(Message{"error"}.add("reason", error.what()));
    }
  }
  return 0;
}

}  // namespace
}  // namespace opdiff

int main(int count, char** arguments) {
  return count == 2 ? opdiff::serve_program(arguments[1]) : 2;
}
