#pragma once

// A git repository with a known history, for the tests of the gate, the night and bisect.

#include <nlohmann/json.hpp>

#include "harness/model/shell.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {

constexpr const char* kDot = "dot:lhs=4x4,rhs=4x4";

// Commits c0 to c15 of a scripted worker: c7 does not build, c9 is 8% slower in dot, and c11 alone
// is wrong in log_softmax.
class Repository : public Scratch {
 public:
  Repository() {
    write("opdiff.yaml",
          "builds:\n  mylib:\n    repository: .\n    command: |\n      echo >>" +
              (path() / "builds.log").string() +
              "\n      sh -n bench.sh\n      install bench.sh bench\n    produces: worker:bench\n");
    shell("git init -q -b main");
    for (int index = 0; index < 16; ++index)
      commit("c" + std::to_string(index), index >= 9,
             index == 11  ? "export SCRIPT_FAULT=wrong SCRIPT_OP=log_softmax"
             : index == 7 ? "if"
                          : "");
  }

  std::string shell(const std::string& commands) const {
    const ToolResult result = run_tool({{"env", "-C", path(), "sh", "-e", "-c", commands},
                                        {{"GIT_AUTHOR_NAME", "a"},
                                         {"GIT_AUTHOR_EMAIL", "a@example.com"},
                                         {"GIT_COMMITTER_NAME", "a"},
                                         {"GIT_COMMITTER_EMAIL", "a@example.com"}}});
    REQUIRE_MESSAGE(result.exit_code == 0, result.output);
    return result.output;
  }

  void commit(const std::string& tag, bool is_slow, const std::string& line = "") const {
    write("bench.sh", "#!/bin/sh\n# " + tag + "\nexport SCRIPT_NS=100000\n" +
                          (is_slow ? "export SCRIPT_DOT_NS=108000\n" : "") + line + "\nexec " +
                          shell_command({scripted_worker_path()}) + "\n");
    shell("git add bench.sh; git commit -qm " + tag + "; git tag " + tag);
  }

  CommandResult run(const Words& arguments, NamedTexts environment = {}) const {
    environment.emplace_back("OPDIFF_CACHE", path() / "cache");
    return opdiff(arguments + Words{"--timing", "kernel"}, environment);
  }
  CommandResult gate(const Words& arguments) const {
    return run(
        Words{"gate", "--case", kDot, "--case", "log_softmax:data=4x4", "--pass", "forward"} +
        arguments);
  }
  nlohmann::json bisect(const std::string& good, const std::string& bad,
                        const std::string& case_text = kDot) const {
    const CommandResult outcome =
        run({"bisect", "mylib@" + good, "mylib@" + bad, "--case", case_text, "--format", "json"});
    REQUIRE_MESSAGE(outcome.exit_code == 0, outcome.err);
    return nlohmann::json::parse(outcome.out);
  }
};

}  // namespace opdiff
