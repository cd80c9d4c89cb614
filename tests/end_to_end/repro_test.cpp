#include "harness/store/schema.hpp"
#include "operators/core/text.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

constexpr const char* kReproDot = "dot:lhs=8x4,rhs=2x4,transpose_b=true";

TEST_CASE("repro drafts an issue, with the samples and a command that runs") {
  const Scratch scratch;
  scratch.stored_run(scripted_comparison() + Words{"--case", kReproDot, "--case", "dot:lhs=2,rhs=2",
                                                   "--new-env", "SCRIPT_NS=125000"});
  CHECK_CONTAINS(scratch.opdiff({"repro", "1", "dot"}).err, "several cases");
  CHECK(scratch.opdiff({"repro", "1", "DOT:transpose_b=1,rhs=2x4,lhs=8x4", "--no-explain"})
            .exit_code == 0);
  const Path folder = scratch.path() / "repro-1-dot";
  CHECK_CONTAINS(read_file(folder / "issue.md"), "is 25.0% slower in worker:");
  // The calls in a batch follow from the clock's tick, which differs from machine to machine.
  const std::string samples = read_file(folder / "samples.csv");
  const Words cells = split(samples.substr(samples.find("\nbackward,1,new,1,")), ',');
  CHECK(std::stol(cells.at(5)) == 125'000 * std::stol(cells.at(4)));
  CHECK_CONTAINS(read_file(folder / "new-environment.txt"), "125000");
  CHECK_CONTAINS(scratch.opdiff({"repro", "1", kReproDot, "-o", folder}).err, "holds files");
  const ToolResult again = run_tool({{"env", "-C", folder, "sh", "rerun.sh"},
                                     {{"PATH", OPDIFF_BINARY_DIR "/bin:/usr/bin:/bin"}}});
  CHECK_CONTAINS(again.output, "\n2 slower\n");
}

TEST_CASE("repro logs both oneDNN builds, but runs none that only the database names") {
  const Scratch scratch;
  scratch.stored_run({"compare", "onednn", "onednn", "--new-env", "DNNL_MAX_CPU_ISA=SSE41",
                      "--case", kReproDot, "--pass", "forward", "--budget", "1ms"});
  CHECK(scratch.opdiff({"repro", "latest", kReproDot, "-o", "out"}).exit_code == 0);
  CHECK_CONTAINS(read_file(scratch.path() / "out/base-verbose.log"), "exec,cpu,matmul");
#if defined(__x86_64__)
  CHECK_CONTAINS(read_file(scratch.path() / "out/new-verbose.log"), "SSE4.1");
#endif
  CHECK(read_file(scratch.path() / "out/benchdnn.txt") ==
        "benchdnn --mode=P --matmul --stag=ab --wtag=ba --dtag=ab 8x4:4x2\n");

  const Path trap = scratch.write_script("trap", "touch " + (scratch.path() / "ran").string());
  Database database = open_store(scratch.path() / "opdiff.db", Access::existing);
  database.execute("UPDATE builds SET name = ?, library = ?",
                   {"worker:" + trap.string(), trap.string()});
  CHECK_CONTAINS(scratch.opdiff({"repro", "latest", kReproDot}).err,
                 "has not been used on this machine");
  CHECK_FALSE(std::filesystem::exists(scratch.path() / "ran"));
}

}  // namespace
}  // namespace opdiff
