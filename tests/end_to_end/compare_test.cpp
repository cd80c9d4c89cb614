#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

RowResult compared_row(const Words& more) {
  return Scratch()
      .stored_run(scripted_comparison() +
                  Words{"--case", "dot:lhs=4x3,rhs=3x2", "--pass", "forward"} + more)
      .rows.at(0);
}

TEST_CASE("scripted times give their exact ratio and verdict") {
  const RowResult slower = compared_row({"--new-env", "SCRIPT_NS=110000"});
  CHECK(slower.verdict == Verdict::slower);
  CHECK(slower.ratio.value() == doctest::Approx(1.1));
  CHECK(slower.sides[kBase].call_ns == 100'000);
  CHECK(slower.rounds == 9);
  CHECK(compared_row({"--base-env", "SCRIPT_NS=110000"}).verdict == Verdict::faster);
  CHECK(compared_row({"--new-env", "SCRIPT_NS=102000"}).verdict == Verdict::same);
  CHECK(compared_row({"--new-env", "SCRIPT_NS=102000", "--threshold", "1%"}).verdict ==
        Verdict::slower);
}

TEST_CASE("a slowdown in a fifth of the batches is slower with a note") {
  const RowResult row = compared_row({"--new-env", "SCRIPT_SLOW_EVERY=5"});
  CHECK(row.verdict == Verdict::slower);
  CHECK_CONTAINS(note_of(row, NoteKind::intermittent), "mean time");
}

TEST_CASE("a side 2000 times slower is measured as that") {
  const RowResult row = compared_row({"--new-env", "SCRIPT_NS=200000000", "--budget", "1m"});
  CHECK(row.verdict == Verdict::slower);
  CHECK(row.ratio.value() == doctest::Approx(2000));
}

TEST_CASE("a spent budget leaves a row unsure after one round") {
  const RowResult row = compared_row({"--budget", "1ms"});
  CHECK(row.verdict == Verdict::unsure);
  CHECK(row.rounds == 1);
  CHECK_CONTAINS(note_of(row, NoteKind::undecided), "out of time");
}

TEST_CASE("a changed kernel is noted at the same speed and a reference kernel stands out") {
  const auto row_with = [](const std::string& kernel) {
    return compared_row(
        {"--base-env", "SCRIPT_KERNEL=jit:avx2", "--new-env", "SCRIPT_KERNEL=" + kernel});
  };
  CHECK(note_of(row_with("brg"), NoteKind::kernel_changed) == "kernel changed: jit:avx2 -> brg");
  CHECK_CONTAINS(note_of(row_with("ref:any"), NoteKind::reference_kernel), "REFERENCE KERNEL");
}

TEST_CASE("a row that got faster while losing digits says so") {
  const Words imprecise = {"--new-env", "SCRIPT_FAULT=imprecise"};
  const RowResult row = compared_row(imprecise + Words{"--new-env", "SCRIPT_NS=50000"});
  CHECK(row.verdict == Verdict::faster);
  CHECK_CONTAINS(note_of(row, NoteKind::lost_digits), "faster, but it lost 1.");
  CHECK(row.agreements.at(0).digits.value() == doctest::Approx(5.6).epsilon(0.05));
  CHECK(compared_row(imprecise).notes.empty());
  CHECK(compared_row({"--new-env", "SCRIPT_NS=50000"}).notes.empty());
}

TEST_CASE("growth of the first call or of memory is flagged") {
  const RowResult slow_start = compared_row({"--new-env", "SCRIPT_PREPARE_MS=150"});
  CHECK(slow_start.verdict == Verdict::same);
  CHECK_CONTAINS(note_of(slow_start, NoteKind::first_call_grew), "first call grew");
  CHECK(note_of(slow_start, NoteKind::memory_grew).empty());
  const RowResult hungry = compared_row({"--new-env", "SCRIPT_MEGABYTES=20"});
  CHECK(figure_of(hungry.sides[kNew], kPeakMemory).value() == doctest::Approx(20e6).epsilon(0.1));
  CHECK_CONTAINS(note_of(hungry, NoteKind::memory_grew), "peak memory grew");
  CHECK(compared_row({}).notes.empty());
}

TEST_CASE("memory that one row takes is not charged to the next") {
  const Comparison comparison = Scratch().stored_run(
      {"check", scripted_build(), "--env", "SCRIPT_OP=dot", "--env", "SCRIPT_MEGABYTES=50",
       "--case", "dot:lhs=4,rhs=4", "--case", "log_softmax:data=4"});
  CHECK(figure_of(comparison.rows.at(1).sides[kBase], kPeakMemory).value() > 45e6);
  CHECK(figure_of(comparison.rows.at(2).sides[kBase], kPeakMemory).value() < 5e6);
}

TEST_CASE("an operator that only the worker knows is checked new against base") {
  const Scratch scratch;
  const Words command = scripted_comparison() + Words{"--case", "Scale:factor=2,data=(3,4)"};
  const Comparison comparison = scratch.stored_run(command);
  REQUIRE(comparison.rows.size() == 1);
  CHECK(comparison.rows[0].case_text == "scale:data=3x4");
  CHECK(comparison.rows[0].verdict == Verdict::same);
  CHECK(scratch.stored_run(command + Words{"--new-env", "SCRIPT_FAULT=wrong"}).rows[0].verdict ==
        Verdict::wrong);
  CHECK_CONTAINS(
      scratch.opdiff(scripted_comparison() + Words{"--case", "scale:data=3,factr=1"}).err,
      "did you mean 'factor'?");
}

TEST_CASE("report prints from the database what compare printed") {
  const Scratch scratch;
  const CommandResult compared = scratch.opdiff(
      scripted_comparison() + Words{"--case", "dot:lhs=4,rhs=4", "--new-env", "SCRIPT_NS=150000",
                                    "-o", "a.md", "-o", "json:a.out", "--verbose"});
  CHECK_CONTAINS(compared.out, "-50.0%");
  CHECK_CONTAINS(compared.out, "rerun: opdiff compare");
  CHECK_CONTAINS(compared.err, "budget 30s (auto)");
  CHECK_CONTAINS(compared.err, "timed calls");
  scratch.stored_run({"check", "reference", "--case", "dot:lhs=4,rhs=4"});
  CHECK(scratch.opdiff({"report", "1"}).out == compared.out);
  CHECK(scratch.opdiff({"report", "1", "--format", "markdown"}).out ==
        read_file(scratch.path() / "a.md"));
  CHECK(scratch.opdiff({"report", "1", "--format", "json"}).out ==
        read_file(scratch.path() / "a.out"));
  CHECK_CONTAINS(scratch.opdiff({"report"}).out, "2 ok");
  CHECK_CONTAINS(scratch.opdiff({"list", "runs"}).out, "2 slower");
}

TEST_CASE("a case's own thread count and the cache mode belong to its rows") {
  const Comparison comparison = Scratch().stored_run(
      scripted_comparison() +
      Words{"--cold", "--case", "dot:lhs=4,rhs=4,threads=1", "--case", "dot:lhs=4,rhs=4"});
  CHECK(comparison.run.cache_mode == "cold");
  CHECK(comparison.rows.at(0).threads == 1);
  for (const RowResult& row : comparison.rows) CHECK(row.verdict == Verdict::same);
}

TEST_CASE("selftest finds injected slowdowns and gives advice") {
  const Scratch scratch;
  const CommandResult outcome = scratch.opdiff(
      {"selftest", scripted_build(), "--timing", "kernel", "--env", "SCRIPT_NS=2000000", "--case",
       "scale:data=4", "--budget", "12s", "-o", "result.json"});
  CHECK(outcome.exit_code == 0);
  CHECK_CONTAINS(outcome.out, "false alarms: in 0 of");
  CHECK_CONTAINS(outcome.out, "This machine supports --threshold");
  CHECK_CONTAINS(read_file(scratch.path() / "result.json"), "\"under_threshold\"");
  CHECK_FALSE(std::filesystem::exists(scratch.path() / "opdiff.db"));
}

TEST_CASE("a row that runs on a reference kernel in both builds is marked") {
  CHECK_CONTAINS(
      note_of(compared_row({"--env", "SCRIPT_KERNEL=ref:any"}), NoteKind::on_reference_kernel),
      "channels_last");
  CHECK(compared_row({"--env", "SCRIPT_KERNEL=jit:avx2"}).notes.empty());
}

TEST_CASE("outputs that should be all zeros agree as far as the terms that cancelled") {
  const Words zeros = {"--case",    "log_softmax:data=4x1",  "--pass", "forward",
                       "--new-env", "SCRIPT_FAULT=imprecise"};
  const RowResult row = Scratch().stored_run(scripted_comparison() + zeros).rows.at(0);
  CHECK(row.agreements.at(0).digits.value() == doctest::Approx(5.5).epsilon(0.02));
}

TEST_CASE("another library's name for an operator gets a suggestion") {
  for (const auto& [typed, meant] : NamedTexts{
           {"conv2d", "Convolution"}, {"Linear", "FullyConnected"}, {"max_pool2d", "Pooling"}})
    CHECK_CONTAINS(Scratch().opdiff({"list", "cases", "--case", typed + ":data=4"}).err,
                   "did you mean '" + meant + "'?");
}

}  // namespace
}  // namespace opdiff
