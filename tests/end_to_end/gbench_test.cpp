// Google Benchmark programs, run unchanged.

#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff::gbench_test {
namespace {

TEST_CASE(
    "a gate flags a Google Benchmark program's slower benchmark, and keeps a failing one apart") {
  const Path program = OPDIFF_BINARY_DIR "/tests/gbench-program";
  if (!path_exists(program)) return report_skip("it needs libbenchmark-dev");
  const Scratch scratch;
  const std::string build = "gbench:" + program.string();
  CHECK(scratch.opdiff({"gate", build, build, "--new-env", "NS=120000"}).exit_code == kExitSlower);
  const std::vector<RowResult> rows = scratch.latest_run().rows;
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].case_text == "copy<std::pair<int, int*>>/8/manual_time");
  CHECK(rows[0].sides[kBase].call_ns.value() == doctest::Approx(1e5));
  CHECK(rows[0].ratio.value() == doctest::Approx(1.2));
  CHECK(rows[1].sides[kNew].reason == "no data");
  CHECK(scratch.opdiff({"gate", build, build, "--case", rows[0].case_text}).exit_code == kExitDone);
}

TEST_CASE("another program is refused as no Google Benchmark program") {
  const Scratch scratch;
  const Path other = scratch.write_script("other", "echo hello");
  CHECK_CONTAINS(scratch.opdiff({"check", "gbench:" + other.string()}).err,
                 "it lists no benchmark");
}

}  // namespace
}  // namespace opdiff::gbench_test
