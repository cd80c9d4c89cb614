#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "harness/model/shell.hpp"
#include "harness/store/schema.hpp"
#include "operators/sdk/timing_loop.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

Words two_rows() {
  return {"--pass", "forward", "--case", "dot:lhs=4x3,rhs=3x2", "--case", "log_softmax:data=4x3"};
}

// The row of dot, which has the fault on that side. The other row must not suffer.
RowResult faulty_row(const std::string& fault, const Words& more = {},
                     const std::string& side = "new") {
  const Comparison comparison = Scratch().stored_run(
      scripted_comparison() + two_rows() + more +
      Words{"--env", "SCRIPT_OP=dot", "--" + side + "-env", "SCRIPT_FAULT=" + fault});
  CHECK(comparison.rows.at(1).verdict == Verdict::same);
  return comparison.rows.at(0);
}

template <typename Condition>
bool eventually(Condition holds) {
  for (int attempt = 0; attempt < 6000; ++attempt) {
    if (holds()) return true;
    usleep(10'000);
  }
  return false;
}

std::int64_t stored_rounds(const Scratch& scratch) {
  std::int64_t count = 0;
  refusal_of([&] {
    count = Database(scratch.path() / "opdiff.db", Access::existing)
                .query_integer("SELECT count(*) FROM rounds")
                .value_or(0);
  });
  return count;
}

// Those with the mark in their environment; one that has ended has none.
int live_processes(const std::string& mark) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    if (parse_integer(entry.path().filename().string()) &&
        contains(read_file(entry.path() / "environ"), mark)) {
      ++count;
    }
  }
  return count;
}

// Real times against a threshold this small stay undecided for long.
Words endless_comparison(const std::string& build) {
  return {"compare", build,         build,      "--suite",  "quick", "--filter",
          "*dot",    "--threshold", "0.00001%", "--budget", "10m"};
}

TEST_CASE("a worker's failure costs its row and names its side") {
  for (const auto& [fault, reason] : NamedTexts{{"crash", "crashed (Segmentation fault)"},
                                                {"write-input", "crashed (Segmentation fault)"},
                                                {"throw", "the script throws"},
                                                {"hang", "hung: no answer within 2s to 'time'"}}) {
    const RowResult row = faulty_row(fault, {"--timeout", "2s"});
    CHECK(row.verdict == Verdict::failed);
    CHECK(row.sides[kBase].status == Status::ok);
    CHECK_CONTAINS(row.sides[kNew].reason, reason);
  }
  CHECK(faulty_row("crash", {}, "base").sides[kBase].status == Status::failed);
  CHECK(faulty_row("refuse").verdict == Verdict::unsupported);
}

TEST_CASE("a wrong row says what is wrong and is still timed") {
  for (const auto& [fault, reason] : NamedTexts{{"wrong", "output[3, 1] is"},
                                                {"unwritten", "output[3, 1] was not written"},
                                                {"stale", "in a second call, output[3, 1] is"},
                                                {"overrun", "wrote past the end of output"}}) {
    const RowResult row = faulty_row(fault);
    CHECK(row.verdict == Verdict::wrong);
    CHECK_CONTAINS(row.sides[kNew].reason, reason);
    CHECK(row.ratio == 1);
  }
}

TEST_CASE("a long check shares a process and judges a faulty row in a fresh one") {
  const Scratch scratch;
  scratch.write_script("counted", "echo >>starts; exec " + shell_command({scripted_worker_path()}));
  Words check = {"check", "worker:counted", "--env", "SCRIPT_OP=dot"};
  for (int size = 1; size <= 200; ++size)
    check = check + Words{"--case", "relu:data=" + std::to_string(size)};
  check = check + two_rows();
  for (const auto& [fault, status] : {std::pair("SCRIPT_FAULT=wrong", Status::wrong),
                                      std::pair("SCRIPT_FAULT=crash", Status::failed)}) {
    scratch.opdiff(check + Words{"--env", fault});
    const Comparison run = scratch.latest_run();
    REQUIRE(run.rows.size() == 202);
    for (const RowResult& row : run.rows)
      CHECK(row.sides[kBase].status == (row.op == "dot" ? status : Status::ok));
  }
  CHECK(read_file(scratch.path() / "starts").size() < 20);
  const Comparison spoiled =
      scratch.stored_run(check + Words{"--env", "SCRIPT_FAULT=crash", "--env", "SCRIPT_ONCE=used"});
  CHECK(std::filesystem::exists(scratch.path() / "used"));
  CHECK(spoiled.rows.at(200).sides[kBase].status == Status::ok);
}

TEST_CASE("a wrong base hides no slowdown") {
  const RowResult row =
      Scratch()
          .stored_run(scripted_comparison() + two_rows() +
                      Words{"--base-env", "SCRIPT_FAULT=wrong", "--new-env", "SCRIPT_NS=200000"})
          .rows.at(0);
  CHECK(row.sides[kBase].status == Status::wrong);
  CHECK(row.verdict == Verdict::slower);
}

TEST_CASE("a row that is wrong on both sides is marked and counted") {
  const std::string table =
      Scratch()
          .opdiff(scripted_comparison() + two_rows() + Words{"--env", "SCRIPT_FAULT=wrong"})
          .out;
  CHECK_CONTAINS(table, "same !");
  CHECK_CONTAINS(table, "2 same; 2 rows wrong on both sides");
  CHECK_CONTAINS(table, "rerun:");
}

TEST_CASE("a worker that prints is measured and noted") {
  const RowResult row = faulty_row("print");
  CHECK(row.verdict == Verdict::same);
  CHECK_CONTAINS(note_of(row, NoteKind::printed), "prints");
}

TEST_CASE("one failed round is counted and shown and repeated ones fail the row") {
  const Scratch scratch;
  const Words in_rounds = {"--env", "SCRIPT_IN_ROUNDS=1"};
  const RowResult once = faulty_row(
      "crash", in_rounds + Words{"--env", "SCRIPT_ONCE=" + (scratch.path() / "used").string()});
  CHECK(once.verdict == Verdict::same);
  CHECK(once.failed_rounds == 1);
  CHECK(once.rounds > 9);
  CHECK_CONTAINS(note_of(once, NoteKind::failed_rounds), "new failed in round 1");
  CHECK_CONTAINS(faulty_row("crash", in_rounds).sides[kNew].reason, "in 2 of 2 rounds");
  CHECK(faulty_row("hang", in_rounds + Words{"--timeout", "2s"}).verdict == Verdict::failed);
}

TEST_CASE("a run that measures nothing exits 2") {
  const CommandResult outcome =
      Scratch().opdiff(scripted_comparison() + two_rows() + Words{"--env", "SCRIPT_FAULT=crash"});
  CHECK(outcome.exit_code == 2);
  CHECK_CONTAINS(outcome.out, "2 failed");
}

TEST_CASE("a program that is no worker is refused with its last words") {
  const Scratch scratch;
  const auto refusal = [&](const std::string& commands) {
    const CommandResult outcome = scratch.opdiff(
        Words{"check", "worker:" + scratch.write_script("w", commands).string()} + two_rows());
    CHECK(outcome.exit_code == 2);
    return outcome.err;
  };
  const std::string exited = refusal("echo libfoo is missing; exit 7");
  CHECK_CONTAINS(exited, "exited with code 7; its last words: libfoo is missing");
  const std::string babbled = refusal("echo howdy >&3; sleep 9");
  CHECK_CONTAINS(babbled, "broke the protocol");
  const std::string newer = refusal("echo hello protocol=99 >&3; sleep 9");
  CHECK_CONTAINS(newer, "speaks protocol 99");
  for (const char* script : {"#!/bin/sh\r\nexit\r\n", "exit\n"}) {
    scratch.write("w", script);
    const CommandResult outcome =
        scratch.opdiff(Words{"compare", "reference", "worker:w"} + two_rows());
    CHECK_CONTAINS(outcome.err, "new build 'worker:w'");
    CHECK_CONTAINS(outcome.err, "needs a #! line");
  }
}

TEST_CASE("Ctrl-C prints what is known so far") {
  const Scratch scratch;
  const auto process = scratch.start_opdiff(endless_comparison("reference"));
  REQUIRE(eventually([&] { return stored_rounds(scratch) > 0; }));
  kill(-process->pid(), SIGINT);
  const CommandResult outcome = scratch.await(*process);
  CHECK(outcome.exit_code == 130);
  CHECK_CONTAINS(outcome.out, "the run was interrupted");
  CHECK_CONTAINS(outcome.out, "%?");
  CHECK_FALSE(contains(outcome.out, "FAILED"));
}

TEST_CASE("kill -9 keeps the finished rounds and leaves no worker even behind a script") {
  const Scratch scratch;
  const std::string mark = "MARK=" + scratch.path().string();
  const Path wrapper =
      scratch.write_script("wrapper", shell_command({scripted_worker_path()}) + "\nsleep 600");
  const auto process =
      scratch.start_opdiff(endless_comparison("worker:" + wrapper.string()) + Words{"--env", mark});
  REQUIRE(eventually([&] { return stored_rounds(scratch) >= 10; }));
  REQUIRE(eventually([&] { return live_processes(mark) > 0; }));
  const std::int64_t finished = stored_rounds(scratch);
  kill(process->pid(), SIGKILL);
  scratch.await(*process);
  CHECK(eventually([&] { return live_processes(mark) == 0; }));
  CHECK(stored_rounds(scratch) >= finished);
  CHECK_CONTAINS(scratch.opdiff({"report"}).out, "still going, or was killed");
}

TEST_CASE("kill -9 leaves no process that was just being started") {
  const Scratch scratch;
  for (int attempt = 0; attempt < 50; ++attempt) {
    const pid_t starter = fork();
    REQUIRE(starter >= 0);
    if (starter == 0) {
      for (;;) const Process child({{"sleep", "90"}, {{"MARK", scratch.path()}}});
    }
    usleep(2000 + 100 * attempt);
    kill(starter, SIGKILL);
    waitpid(starter, nullptr, 0);
  }
  CHECK(eventually([&] { return live_processes("MARK=" + scratch.path().string()) == 0; }));
}

TEST_CASE("a hang in a round ends its row at once, and takes nothing from the budget") {
  const std::int64_t start_ns = now_ns();
  const Comparison comparison =
      Scratch().stored_run(scripted_comparison() + two_rows() +
                           Words{"--timeout", "2s", "--env", "SCRIPT_OP=dot", "--env",
                                 "SCRIPT_IN_ROUNDS=1", "--new-env", "SCRIPT_FAULT=hang"});
  CHECK(comparison.rows.at(0).rounds == 1);
  CHECK(comparison.run.spent_ns + 2e9 < static_cast<double>(now_ns() - start_ns));
}

TEST_CASE("either side may start a round, and the other is stopped while one runs") {
  const Scratch scratch;
  for (const Side side : kSides) {
    scratch.write_script(name_of(side), "printf " + name_of(side) + " >>starts; echo $$ >" +
                                            name_of(side) +
                                            ".pid; SCRIPT_RIVAL=" + name_of(other(side)) +
                                            ".pid exec " + shell_command({scripted_worker_path()}));
  }
  Words arguments = scripted_comparison() + two_rows() + Words{"--seed", "1"};
  arguments[1] = "worker:base";
  arguments[2] = "worker:new";
  for (const RowResult& row : scratch.stored_run(arguments).rows) CHECK(row.failed_rounds == 0);
  const std::string starts = read_file(scratch.path() / "starts");
  CHECK_CONTAINS(starts.substr(starts.size() - 8 * std::string("basenew").size()), "newnew");
}

}  // namespace
}  // namespace opdiff
