#include "harness/system/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <sys/prctl.h>
#include <array>
#include <csignal>
#include <cstring>
#include <map>

#include "harness/model/units.hpp"
#include "harness/system/files.hpp"
#include "harness/system/interrupt.hpp"
#include "harness/system/log.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"
#include "operators/sdk/timing_loop.hpp"

namespace opdiff {

namespace {

std::vector<std::string> merged_environment(const NamedTexts& overrides) {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    variables.emplace(std::string(*entry, std::strcspn(*entry, "=")), *entry);
  }
  for (const auto& [name, value] : overrides) {
    variables[name] = std::string(name).append("=").append(value);
  }
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& variable : variables) entries.push_back(variable.second);
  return entries;
}

std::vector<char*> c_strings(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Everything that the child needs is prepared here. It shares this process's memory until exec, so
// it must not allocate.
struct Launch {
  std::string program;
  std::vector<char*> arguments;
  std::vector<char*> environment;
  std::vector<Descriptor> sources = {};  // the last is the lifeline
  std::optional<cpu_set_t> cpus = {};
  volatile int error = 0;  // the child's errno
};

// The child is outside the terminal's foreground group, so the kernel would stop it for good if it
// asked for a password there. With no terminal, ssh and sudo fail at once and say why. setsid()
// would do this too, but it also moves the child to a scheduling group of its own.
void give_up_terminal() {
  const int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (terminal < 0) return;
  ioctl(terminal, TIOCNOTTY);
  close(terminal);
}

// When the write end closes, the kernel sends the read end's "I/O is possible" signal to its owner.
// Unlike PR_SET_PDEATHSIG that reaches a whole group, so also what a wrapper script started.
void arm_lifeline(int lifeline_fd, pid_t group) {
  fcntl(lifeline_fd, F_SETSIG, SIGKILL);
  fcntl(lifeline_fd, F_SETOWN, -group);
  fcntl(lifeline_fd, F_SETFL, O_ASYNC);
}

// Runs in the child, and returns only if the program could not be executed.
void become_program(const Launch& launch) {
  if (setpgid(0, 0) != 0) return;
  give_up_terminal();
  // The child holds a write end until exec, so no death of the parent comes too early.
  arm_lifeline(launch.sources.back().get(), getpid());

  if (launch.cpus && sched_setaffinity(0, sizeof *launch.cpus, &*launch.cpus) != 0) return;
  close(STDIN_FILENO);
  if (open("/dev/null", O_RDONLY) != STDIN_FILENO) return;
  int target = STDOUT_FILENO;
  for (const Descriptor& source : launch.sources) {
    if (dup2(source.get(), target++) < 0) return;
  }
  execve(launch.program.c_str(), launch.arguments.data(), launch.environment.data());
}

// posix_spawn cannot arm the lifeline, and fork would copy the page tables of every tensor.
// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
[[gnu::noinline]] pid_t start_child(Launch& launch) {
  const pid_t pid = vfork();
  if (pid != 0) return pid;
  become_program(launch);
  launch.error = errno;
  _exit(127);
}
// NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)

std::string reason_for(const Launch& launch) {
  if (launch.error == ENOEXEC ||
      (launch.error == ENOENT && access(launch.program.c_str(), X_OK) == 0)) {
    return "it names no interpreter that exists; a script needs a #! line, which must not end in "
           "CRLF";
  }
  if (launch.error == EINVAL && launch.cpus) return "it cannot be pinned to its CPUs";
  return std::strerror(launch.error);
}

// Starts the program in a new process group, which is killed once the pipe that `lifeline_fd` reads
// has no writer. `descriptors` and then the lifeline become 1, 2, 3 and so on. Throws InputError.
pid_t spawn(const ProcessSpec& spec, std::vector<int> descriptors, int lifeline_fd) {
  std::vector<std::string> arguments = spec.arguments;
  std::vector<std::string> environment = merged_environment(spec.environment);
  const std::string& name = spec.arguments.front();
  Launch launch{
      name.find('/') != std::string::npos ? name : find_on_path(name).value_or("").string(),
      c_strings(arguments), c_strings(environment)};
  descriptors.push_back(lifeline_fd);
  // Copies above the targets keep one dup2 from overwriting another's source.
  for (const int fd : descriptors) {
    launch.sources.emplace_back(
        checked(fcntl(fd, F_DUPFD_CLOEXEC, 16), "cannot copy a descriptor"));
  }
  if (!spec.cpus.empty()) {
    cpu_set_t& cpus = launch.cpus.emplace();
    for (const int cpu : spec.cpus) CPU_SET(cpu, &cpus);
  }

  const pid_t pid = checked(start_child(launch), "cannot start a process");
  if (launch.error == 0) return pid;
  waitpid(pid, nullptr, 0);
  throw InputError("cannot run " + in_quotes(name) + ": " + reason_for(launch));
}

}  // namespace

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

// Only a process's parent can wait for it to stop or learn how it ended, hence the adoption.
Process::Process(const std::function<pid_t(int, int)>& fork_orphan) {
  checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "cannot adopt a process");
  Pipe output = make_pipe();
  Pipe lifeline = make_pipe();
  pid_ = fork_orphan(output.write_end.get(), lifeline.read_end.get());
  siginfo_t event{};
  checked(waitid(P_PID, static_cast<id_t>(pid_), &event, WEXITED | WNOWAIT | WNOHANG),
          "its forked process is no orphan");
  checked(setpgid(pid_, pid_), "its forked process has no group of its own");
  arm_lifeline(lifeline.read_end.get(), pid_);
  fcntl(output.read_end.get(), F_SETFL, O_NONBLOCK);
  output_ = std::move(output.read_end);
  lifeline_ = std::move(lifeline.write_end);
}

// Only the destructor reaps the child, so until then no other process can be given its id.
Process::~Process() {
  kill();
  // The rest of the group may have been adopted.
  while (waitpid(-pid_, nullptr, 0) > 0) {
  }
}

// The leader stops first. In vfork it waits for its child, and would never stop if that one had.
void Process::stop() const {
  ::kill(pid_, SIGSTOP);
  siginfo_t event{};
  waitid(P_PID, static_cast<id_t>(pid_), &event, WSTOPPED | WEXITED | WNOWAIT);
  ::kill(-pid_, SIGSTOP);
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

bool send_with_descriptors(int socket_fd, std::string text, const std::vector<int>& descriptors) {
  const std::size_t bytes = descriptors.size() * sizeof(int);
  std::vector<char> control(CMSG_SPACE(bytes));
  iovec piece{text.data(), text.size()};
  msghdr message{};
  message.msg_iov = &piece;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = control.size();
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  *header = {.cmsg_len = CMSG_LEN(bytes), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(header), descriptors.data(), bytes);
  return sendmsg(socket_fd, &message, MSG_NOSIGNAL) == std::ssize(text);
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
