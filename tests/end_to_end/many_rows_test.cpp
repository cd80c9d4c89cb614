// What makes a run of many rows quick: forked workers, jobs, and an honest budget.

#include <regex>

#include "harness/machine/resources.hpp"
#include "harness/store/sqlite.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff::many_rows {
namespace {

Words with_rows(int count) {
  Words words = scripted_comparison() + Words{"--pass", "forward", "--case", "sin:data=4"};
  for (int size = 1; size < count; ++size)
    words = words + Words{"--case", "relu:data=" + std::to_string(size)};
  return words;
}

TEST_CASE("each row of a build that forks has a first call, and a crash costs no new start") {
  const Scratch scratch;
  const Comparison run =
      scratch.stored_run(with_rows(6) + Words{"--new-env", "SCRIPT_STARTS=starts", "--env",
                                              "SCRIPT_OP=sin", "--new-env", "SCRIPT_FAULT=crash"});
  CHECK_CONTAINS(run.rows[0].sides[kNew].reason, "Segmentation fault");
  for (const RowResult& row : std::span(run.rows).subspan(1)) {
    CHECK(row.verdict == Verdict::same);
    CHECK(figure_of(row.sides[kNew], kFirstCall));
    CHECK(figure_of(row.sides[kNew], kPeakMemory));
  }
  // One parent for the check, and one for each round: its children never count as rounds.
  CHECK(std::ssize(read_file(scratch.path() / "starts")) == 1 + run.rows[1].rounds);
}

TEST_CASE("two jobs give the verdicts of one, and say each finding as it comes") {
  if (default_threads(own_resources()) < 2) return report_skip("it needs two cores");
  const Scratch scratch;
  const CommandResult outcome =
      scratch.opdiff(with_rows(6) + Words{"--threads", "1", "--jobs", "2", "--new-env",
                                          "SCRIPT_OP=sin", "--new-env", "SCRIPT_PATTERN=steady"});
  CHECK_CONTAINS(outcome.err, "found: sin:data=4 forward is 3.00x slower");
  for (const RowResult& row : scratch.latest_run().rows)
    CHECK(row.verdict == (row.op == "sin" ? Verdict::slower : Verdict::same));
}

TEST_CASE("more jobs than cores is refused") {
  const CommandResult outcome = Scratch().opdiff(with_rows(1) + Words{"--jobs", "1000"});
  CHECK(outcome.exit_code == 2);
  CHECK_CONTAINS(outcome.err, "--jobs: 1000 jobs of");
}

TEST_CASE("a rerun with the budget that was advised decides the rows") {
  const Scratch scratch;
  const Words words = with_rows(3) + Words{"--env", "SCRIPT_START_MS=100"};
  const Comparison starved = scratch.stored_run(words + Words{"--budget", "200ms"});
  const std::string advice = note_of(starved.rows[0], NoteKind::undecided);
  std::smatch budget;
  REQUIRE(std::regex_search(advice, budget, std::regex("--budget (\\S+)")));
  for (const RowResult& row : scratch.stored_run(words + Words{"--budget", budget[1]}).rows)
    CHECK(row.verdict == Verdict::same);
}

TEST_CASE("a resumed run's advice counts the time that is spent, and says if none is left") {
  const Scratch scratch;
  const Words words = with_rows(1) + Words{"--env", "SCRIPT_START_MS=100", "--budget", "1ms"};
  scratch.stored_run(words);
  Database(scratch.path() / "opdiff.db", Access::create)
      .execute_script("UPDATE runs SET spent_ns = 3600e9");
  const CommandResult resumed = scratch.opdiff(words + Words{"--resume", "latest"});
  CHECK_CONTAINS(resumed.err, "nothing more was timed");
  CHECK(std::regex_search(resumed.out, std::regex("--budget 9.m")));
}

TEST_CASE("a case whose own threads leave no room for the jobs is named") {
  const int cores = default_threads(own_resources());
  if (cores < 2) return report_skip("two jobs need two cores");
  const std::string wide = "scale:data=4,threads=" + std::to_string(cores);
  const CommandResult outcome =
      Scratch().opdiff(with_rows(1) + Words{"--case", wide, "--threads", "1", "--jobs", "2"});
  CHECK(outcome.exit_code == 2);
  CHECK_CONTAINS(outcome.err, "sets its own threads");
}

}  // namespace
}  // namespace opdiff::many_rows
