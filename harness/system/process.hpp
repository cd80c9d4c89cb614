#pragma once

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
  NamedTexts environment = {};      // over the inherited one; a later entry wins
  std::vector<int> inherited = {};  // become descriptors 3, 4, ...; the lifeline follows them
  std::vector<int> cpus = {};       // empty: any
};

// A child in a process group of its own, so that Ctrl-C does not reach it. The whole group is
// killed when this object goes, or when this process dies in any way.
class Process {
 public:
  explicit Process(const ProcessSpec& spec);  // throws InputError if it cannot be started
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }

  // Its stdout and stderr together. Reading does not block.
  int output_fd() const { return output_.get(); }

  // Returns once the child has stopped, or has ended.
  void stop() const;
  void resume() const;
  void kill() const;

  // Waits that long for the child to end. Gives its exit code, or the negated signal.
  std::optional<int> await_exit(double patience_ns) const;

 private:
  pid_t pid_ = -1;
  Descriptor output_;
  Descriptor lifeline_;
};

// "exited with code 3", "crashed (Segmentation fault)".
std::string describe_exit(int code);

// Appends what can be read now, keeps the last `kept_bytes`, and returns the count read. Returns
// nothing at the end of the file.
std::optional<std::size_t> read_available(int fd, std::string& text, std::size_t kept_bytes);

struct ToolResult {
  int exit_code = 0;
  std::string output;
};

// Runs a compiler or an installer to its end, showing `watch` its output so far. Throws
// Interrupted.
ToolResult run_tool(const ProcessSpec& spec,
                    const std::function<void(const std::string&)>& watch = {});

// A `watch` that shows the activity, its time so far and the tool's last line.
std::function<void(const std::string&)> tool_progress(const std::string& activity);

// The last lines of a tool's output, indented for a message.
std::string last_lines(const std::string& output, std::size_t count);

}  // namespace opdiff
