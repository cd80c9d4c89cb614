#include "tests/support/scratch.hpp"

#include <cstdlib>

#include "harness/model/shell.hpp"
#include "harness/model/units.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/store/schema.hpp"
#include "tests/support/checks.hpp"

namespace opdiff {

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Path scripted_worker_path() {
  return OPDIFF_BINARY_DIR "/tests/scripted-worker";
}

std::string scripted_build() {
  return "worker:" + scripted_worker_path().string();
}

void run_cmake(const Words& arguments) {
  const ToolResult result = run_tool({Words{"cmake"} + arguments});
  REQUIRE_MESSAGE(result.exit_code == 0, result.output);
}

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "opdiff-test-XXXXXX";
  REQUIRE(mkdtemp(pattern.data()) != nullptr);
  path_ = std::filesystem::canonical(pattern);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Path Scratch::write(const std::string& name, const std::string& content) const {
  Path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  write_file(file, content);
  return file;
}

Path Scratch::write_script(const std::string& name, const std::string& commands) const {
  Path file = write(name, "#!/bin/sh\n" + commands + "\n");
  std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  return file;
}

std::unique_ptr<Process> Scratch::start_opdiff(const Words& arguments,
                                               const NamedTexts& environment) const {
  const std::string command = shell_command({"cd", path_}) + " && exec " +
                              shell_command(Words{OPDIFF_BINARY_DIR "/bin/opdiff"} + arguments) +
                              " >stdout.log 2>stderr.log";
  return std::make_unique<Process>(ProcessSpec{{"/bin/sh", "-c", command}, environment});
}

CommandResult Scratch::await(const Process& process) const {
  return {process.await_exit(15 * kMinuteNs).value(), read_file(path_ / "stdout.log"),
          read_file(path_ / "stderr.log")};
}

CommandResult Scratch::opdiff(const Words& arguments, const NamedTexts& environment) const {
  return await(*start_opdiff(arguments, environment));
}

Comparison Scratch::stored_run(const Words& arguments) const {
  const CommandResult outcome = opdiff(arguments);
  REQUIRE_MESSAGE(outcome.exit_code == 0, (outcome.out + outcome.err));
  return latest_run();
}

Comparison Scratch::latest_run() const {
  Database database = open_store(path_ / "opdiff.db", Access::existing);
  return load_comparison(database, find_run(database, "latest"));
}

Words scripted_comparison() {
  return {"compare", scripted_build(), scripted_build(),  "--timing",
          "kernel",  "--env",          "SCRIPT_NS=100000"};
}

std::string note_of(const RowResult& row, NoteKind kind) {
  for (const Note& note : row.notes) {
    if (note.kind == kind) return note.text;
  }
  return "";
}

}  // namespace opdiff
