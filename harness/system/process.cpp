#include "harness/system/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "harness/model/units.hpp"
#include "harness/system/interrupt.hpp"
#include "harness/system/log.hpp"
#include "harness/system/spawn.hpp"
#include "operators/core/text.hpp"
#include "operators/sdk/timing_loop.hpp"

namespace opdiff {

Process::Process(const ProcessSpec& spec) {
  Pipe output = make_pipe();
  Pipe lifeline = make_pipe();
  std::vector<int> descriptors = {output.write_end.get(), output.write_end.get()};
  descriptors.insert(descriptors.end(), spec.inherited.begin(), spec.inherited.end());
  pid_ = spawn(spec, descriptors, lifeline.read_end.get());
  fcntl(output.read_end.get(), F_SETFL, O_NONBLOCK);
  output_ = std::move(output.read_end);
  lifeline_ = std::move(lifeline.write_end);
}

// Only this reaps the child, so until then its id cannot pass to a stranger.
Process::~Process() {
  kill();
  waitpid(pid_, nullptr, 0);
}

void Process::stop() const {
  ::kill(-pid_, SIGSTOP);
  siginfo_t event{};
  waitid(P_PID, static_cast<id_t>(pid_), &event, WSTOPPED | WEXITED | WNOWAIT);
}

void Process::resume() const {
  ::kill(-pid_, SIGCONT);
}

void Process::kill() const {
  ::kill(-pid_, SIGKILL);
}

std::optional<int> Process::await_exit(double patience_ns) const {
  for (const std::int64_t start_ns = now_ns();; usleep(200)) {
    siginfo_t event{};
    waitid(P_PID, static_cast<id_t>(pid_), &event, WEXITED | WNOWAIT | WNOHANG);
    if (event.si_pid != 0) return event.si_code == CLD_EXITED ? event.si_status : -event.si_status;
    if (static_cast<double>(now_ns() - start_ns) >= patience_ns) return std::nullopt;
  }
}

std::string describe_exit(int code) {
  if (code >= 0) return "exited with code " + std::to_string(code);
  if (code == -SIGKILL) return "was killed, perhaps for lack of memory";
  return std::string("crashed (") + strsignal(-code) + ")";
}

std::optional<std::size_t> read_available(int fd, std::string& text, std::size_t kept_bytes) {
  static thread_local std::array<char, 65536> chunk;
  const ssize_t count = read(fd, chunk.data(), chunk.size());
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
  if (count <= 0) return std::nullopt;
  text.append(chunk.data(), static_cast<std::size_t>(count));
  if (text.size() > kept_bytes) text.erase(0, text.size() - kept_bytes);
  return count;
}

ToolResult run_tool(const ProcessSpec& spec, const std::function<void(const std::string&)>& watch) {
  constexpr std::size_t kKeptBytes = std::size_t{1} << 20;
  const Process process(spec);
  ToolResult result;
  bool is_open = true;
  // A daemon that the tool started may hold the pipe for good, so watch for the exit as well.
  for (;;) {
    std::array<pollfd, 2> watched = {
        {{is_open ? process.output_fd() : -1, POLLIN, 0}, {interrupt_fd(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), is_open ? 100 : 1);
    throw_if_interrupted();
    const std::optional<int> exit_code = process.await_exit(0);
    const auto count = read_available(process.output_fd(), result.output, kKeptBytes);
    is_open = count.has_value();
    if (watch) watch(result.output);
    if (exit_code && count.value_or(0) == 0) {
      result.exit_code = *exit_code;
      return result;
    }
  }
}

std::function<void(const std::string&)> tool_progress(const std::string& activity) {
  return [activity, start_ns = now_ns()](const std::string& output) {
    const std::string tail =
        output.substr(output.size() - std::min<std::size_t>(output.size(), 1000));
    show_progress(activity + " for " +
                  format_duration(std::max(kSecondNs, static_cast<double>(now_ns() - start_ns))) +
                  ": " + std::string(trim(last_lines(tail, 1))));
  };
}

std::string last_lines(const std::string& output, std::size_t count) {
  const std::vector<std::string> lines = split(trim(output), '\n');
  std::string text;
  for (std::size_t i = lines.size() - std::min(count, lines.size()); i < lines.size(); ++i) {
    text += "\n    " + lines[i];
  }
  return text;
}

}  // namespace opdiff
