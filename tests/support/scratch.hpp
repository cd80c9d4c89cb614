#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/model/comparison.hpp"
#include "harness/system/files.hpp"
#include "harness/system/process.hpp"

namespace opdiff {

using Words = std::vector<std::string>;

Words operator+(Words left, const Words& right);

// tests/workers/scripted_worker.cpp, as a path and as a build.
Path scripted_worker_path();
std::string scripted_build();

// run_cmake ends the test if CMake fails.
void run_cmake(const Words& arguments);

struct CommandResult {
  int exit_code = 0;
  std::string out;
  std::string err;
};

// An empty folder that is deleted afterwards, and a place to run the real program in.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const Path& path() const { return path_; }
  Path write(const std::string& name, const std::string& content) const;
  Path write_script(const std::string& name, const std::string& commands) const;

  CommandResult opdiff(const Words& arguments, const NamedTexts& environment = {}) const;
  std::unique_ptr<Process> start_opdiff(const Words& arguments,
                                        const NamedTexts& environment = {}) const;
  CommandResult await(const Process& process) const;

  // Runs the program, requires exit code 0, and reads the run back from the database.
  Comparison stored_run(const Words& arguments) const;
  Comparison latest_run() const;

 private:
  Path path_;
};

// "compare" of two scripted workers whose calls take exactly 100 us unless a side says otherwise.
Words scripted_comparison();

// The text of the row's note of that kind, or nothing.
std::string note_of(const RowResult& row, NoteKind kind);

}  // namespace opdiff
