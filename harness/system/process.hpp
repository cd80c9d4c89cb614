#pragma once

// Starts and controls child processes: the workers that time calls, and tools such as compilers,
// installers and git. No child outlives opdiff, even if opdiff is killed.

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/system/descriptor.hpp"
#include "operators/core/params.hpp"

namespace opdiff {

struct ProcessSpec {
  std::vector<std::string> arguments;
  NamedTexts environment = {};      // added to the inherited one; a later entry wins
  std::vector<int> inherited = {};  // become descriptors 3, 4, ...; the lifeline follows them
  std::vector<int> cpus = {};       // the CPUs to pin it to; if empty, it is not pinned
};

// A child in a process group of its own and with no terminal, so that Ctrl-C does not reach it. The
// whole group is killed when this object goes, or when this process dies in any way.
class Process {
 public:
  explicit Process(const ProcessSpec& spec);  // throws InputError if it cannot be started
  // Adopts a process that another one forks. `fork_orphan` hands over the two descriptors, and
  // returns the new process's id once its parent has ended. Throws std::system_error otherwise.
  explicit Process(const std::function<pid_t(int output_fd, int lifeline_fd)>& fork_orphan);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }

  // The child's stdout and stderr both arrive here. Reading does not block.
  int output_fd() const { return output_.get(); }

  // Returns once the child has stopped, or has ended.
  void stop() const;
  void resume() const;
  void kill() const;

  // Waits up to `patience_ns` for the child to end. Returns its exit code, the negated number of
  // the signal that killed it, or nothing if it still runs.
  std::optional<int> await_exit(double patience_ns) const;

 private:
  pid_t pid_ = -1;
  Descriptor output_;
  Descriptor lifeline_;
};

// Puts a result of await_exit into words: "exited with code 3", "crashed (Segmentation fault)".
std::string describe_exit(int code);

// Appends what can be read now, keeps the last `kept_bytes`, and returns the count read. Returns
// nothing at the end of the file.
std::optional<std::size_t> read_available(int fd, std::string& text, std::size_t kept_bytes);

// Sends a short text and copies of the descriptors over a local socket. False if it is closed.
bool send_with_descriptors(int socket_fd, std::string text, const std::vector<int>& descriptors);

struct ToolResult {
  int exit_code = 0;
  std::string output;
};

// Runs a compiler or an installer to its end, showing `watch` its output so far. Throws
// Interrupted.
ToolResult run_tool(const ProcessSpec& spec,
                    const std::function<void(const std::string&)>& watch = {});

// Makes a `watch` for run_tool that shows the activity, its time so far and the tool's last line.
std::function<void(const std::string&)> tool_progress(const std::string& activity);

// The last lines of a tool's output, indented for a message.
std::string last_lines(const std::string& output, std::size_t count);

}  // namespace opdiff
