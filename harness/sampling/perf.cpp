#include "harness/sampling/perf.hpp"

#include <fmt/core.h>
#include <poll.h>

#include "harness/model/units.hpp"
#include "harness/system/interrupt.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr const char* kBegun = "opdiff-sampling";
constexpr double kPerfPatienceNs = 30 * kSecondNs;
constexpr const char* kMostFrames = "14";

// "7f3a12 sgemm_kernel (/lib/libblas.so)"
std::optional<Frame> frame_in(std::string_view text) {
  text = trim(text);
  const std::size_t address_end = text.find(' ');
  std::size_t file_start = text.find(" (/");
  if (file_start == std::string::npos) file_start = text.rfind(" (");
  if (file_start == std::string::npos || !text.ends_with(')') ||
      text.find_first_not_of("0123456789abcdef") != address_end)
    return std::nullopt;
  const std::string_view symbol = trim(text.substr(address_end, file_start - address_end));
  return Frame{std::string(symbol == "[unknown]" ? "" : symbol),
               std::string(text.substr(file_start + 2, text.size() - file_start - 3))};
}

// "4242/4243 1234.567890:", which a frame follows if there are no stacks.
std::optional<PerfSample> sample_in(std::string_view line) {
  const std::size_t slash = line.find('/');
  const std::size_t space = line.find(' ', slash);
  const std::size_t colon = line.find(':', space);
  if (colon == std::string::npos) return std::nullopt;
  const auto pid = parse_integer(trim(line.substr(0, slash)));
  const auto thread = parse_integer(line.substr(slash + 1, space - slash - 1));
  const auto at_s = parse_real(trim(line.substr(space, colon - space)));
  if (!pid || !thread || !at_s) return std::nullopt;
  PerfSample sample{*pid, *thread, *at_s * kSecondNs};
  if (const auto frame = frame_in(line.substr(colon + 1))) sample.frames.push_back(*frame);
  return sample;
}

[[noreturn]] void refuse_sampling(const std::string& output) {
  const std::string level(trim(read_file("/proc/sys/kernel/perf_event_paranoid")));
  const std::string words = lower_case(output);
  const bool is_forbidden =
      words.find("paranoid") != std::string::npos || words.find("permi") != std::string::npos;
  if (!is_forbidden) throw InputError("perf cannot sample here:\n" + last_lines(output, 4));
  throw InputError(
      parse_integer(level).value_or(0) > 2
          ? "sampling is forbidden, since kernel.perf_event_paranoid is " + level +
                "; allow it with 'sudo sysctl kernel.perf_event_paranoid=2'"
          : "sampling is forbidden; it needs kernel.perf_event_paranoid at 2 or less, and in a "
            "container also the option --cap-add PERFMON");
}

}  // namespace

std::vector<PerfSample> parse_perf_script(std::string_view text) {
  std::vector<PerfSample> samples;
  for (const std::string& line : split(text, '\n')) {
    if (!line.starts_with('\t')) {
      if (auto sample = sample_in(line)) samples.push_back(std::move(*sample));
    } else if (const auto frame = frame_in(line); frame && !samples.empty()) {
      samples.back().frames.push_back(*frame);
    }
  }
  std::erase_if(samples, [](const PerfSample& sample) { return sample.frames.empty(); });
  return samples;
}

PerfRecording::PerfRecording(pid_t pid, double period_ns, bool with_stacks) {
  if (!find_on_path("perf"))
    throw InputError(
        "sampling needs perf; install Debian's linux-perf, or Ubuntu's linux-tools-generic");
  std::vector<std::string> command = {"perf",
                                      "record",
                                      "--event=cpu-clock:u",
                                      fmt::format("--count={:.0f}", period_ns),
                                      "--clockid=monotonic",
                                      "--no-buildid",
                                      "--no-buildid-cache",
                                      "--no-bpf-event",
                                      fmt::format("--pid={}", pid),
                                      "--output=" + (folder_.path() / "perf.data").string()};
  // Libraries are built without frame pointers, so their stacks are copied and unwound later.
  // Unless told otherwise, perf asks for the kernel's stacks too, which can need privileges.
  if (with_stacks) command.insert(command.end(), {"--call-graph=dwarf,8192", "--user-callchains"});
  // perf starts this command once it samples, and ends with it.
  command.insert(command.end(), {"--", "sh", "-c", fmt::format("echo {}; read line <&3", kBegun)});
  perf_ =
      std::make_unique<Process>(ProcessSpec{command, {{"LC_ALL", "C"}}, {running_.read_end.get()}});
  for (std::string output; output.find(kBegun) == std::string::npos;) {
    pollfd readable{perf_->output_fd(), POLLIN, 0};
    const int ready = poll(&readable, 1, static_cast<int>(kPerfPatienceNs / kMillisecondNs));
    throw_if_interrupted();
    if (ready == 0 || !read_available(perf_->output_fd(), output, std::string::npos))
      refuse_sampling(output);
  }
}

std::vector<PerfSample> PerfRecording::finish() {
  running_ = {};
  perf_->await_exit(kPerfPatienceNs);
  const Path text = folder_.path() / "samples.txt";
  const ToolResult result = run_tool(
      {{"sh", "-c",
        R"(exec perf script --input="$0" --max-stack="$1" --no-inline -F pid,tid,time,ip,sym,dso >"$2")",
        folder_.path() / "perf.data", kMostFrames, text},
       // Else perf may ask a server for the symbols of stripped libraries.
       {{"LC_ALL", "C"}, {"DEBUGINFOD_URLS", ""}}});
  if (result.exit_code != 0) refuse_sampling(result.output);
  return parse_perf_script(read_file(text));
}

}  // namespace opdiff
