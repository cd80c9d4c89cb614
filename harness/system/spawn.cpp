#include "harness/system/spawn.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <map>

#include "harness/system/files.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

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

// All that the child needs: it shares this process's memory until exec, so it must not allocate.
struct Launch {
  std::string program;
  std::vector<char*> arguments;
  std::vector<char*> environment;
  std::vector<Descriptor> sources = {};  // the last is the lifeline
  std::optional<cpu_set_t> cpus = {};
  volatile int error = 0;  // the child's errno
};

// Returns only on failure.
void become_program(const Launch& launch) {
  if (setpgid(0, 0) != 0) return;
  // When the write end closes, the kernel sends the read end's "I/O is possible" signal to its
  // owner. Unlike PR_SET_PDEATHSIG that reaches a whole group, so also what a wrapper script
  // started. The child holds a write end until exec, so no death of the parent comes too early.
  const int lifeline_fd = launch.sources.back().get();
  fcntl(lifeline_fd, F_SETSIG, SIGKILL);
  fcntl(lifeline_fd, F_SETOWN, -getpid());
  fcntl(lifeline_fd, F_SETFL, O_ASYNC);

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

}  // namespace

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

}  // namespace opdiff
