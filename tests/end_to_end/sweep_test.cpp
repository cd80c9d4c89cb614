#include <nlohmann/json.hpp>

#include "harness/suites/suite.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

// Base takes 100 us and 1 us an element. New takes 20 us and 3 us an element: they cross at 40.
Words crossing_comparison() {
  return scripted_comparison() + Words{"--base-env", "SCRIPT_ELEMENT_NS=1000",
                                       "--new-env",  "SCRIPT_NS=20000",
                                       "--new-env",  "SCRIPT_ELEMENT_NS=3000"};
}

TEST_CASE("a sweep names its best point and where the builds cross") {
  const Scratch scratch;
  scratch.write("s.yaml",
                "- {title: <b>all, op: sin, data: $n, calls: 160/$n, pass: forward, with: {n: "
                "{each: [10, 40, 160]}}}");
  const CommandResult outcome = scratch.opdiff(
      crossing_comparison() + Words{"--suite", "s.yaml", "-o", "a.json", "-o", "a.md"});
  CHECK_CONTAINS(outcome.out, "the builds cross between n=10 and 160, where base takes the lead");
  CHECK_CONTAINS(outcome.out, "best in new: n=160 (500.0 us");
  CHECK_CONTAINS(read_file(scratch.path() / "a.md"), "### \\<b\\>all");
  const auto json = nlohmann::json::parse(read_file(scratch.path() / "a.json"));
  CHECK(json["sweeps"][0]["points"][0]["base_ns"] == 16 * 110'000);
  CHECK(json["sweeps"][0]["points"][1]["leader"].is_null());
  CHECK(json["estimates"].empty());
  CHECK(scratch.opdiff({"report"}).out == outcome.out);
}

TEST_CASE("the estimate for a model weighs each row by its calls") {
  const Scratch scratch;
  scratch.write("s.yaml",
                "- {op: sin, data: 10, calls: 10, pass: forward}\n- {op: relu, data: 100, calls: "
                "1, pass: forward}");
  const CommandResult outcome = scratch.opdiff(crossing_comparison() + Words{"--suite", "s.yaml"});
  CHECK_CONTAINS(outcome.out, "1.300 ms in base and 820.0 us in new: +36.9%");
  const CommandResult partial = scratch.opdiff(
      crossing_comparison() + Words{"--suite", "s.yaml", "--new-env", "SCRIPT_OP=relu", "--new-env",
                                    "SCRIPT_FAULT=refuse"});
  CHECK_CONTAINS(partial.out, "1 of 2 rows, which were not timed");
}

TEST_CASE("a model has all its parts in each alternative and at each point") {
  const Scratch scratch;
  scratch.write("m.yaml",
                "variables: {n: 10}\ncases:\n- {op: sin, data: $n, calls: 2}\n- {op: relu, data: "
                "{each: [1, 2]}, calls: 1}");
  const auto report_of = [&](const Words& words) {
    return scratch
        .opdiff(Words{"measure", scripted_build(), "--suite", "m.yaml", "--pass", "forward",
                      "--timing", "kernel", "--env", "SCRIPT_NS=100000"} +
                words)
        .out;
  };
  CHECK_CONTAINS(report_of({}), "its calls take 400.0 us");
  const std::string alternatives = report_of({"--set", "memory_format=plain,channels_last"});
  CHECK_CONTAINS(alternatives, "Estimate for the model, with memory_format=channels_last");
  CHECK_CONTAINS(alternatives, "its calls take 400.0 us");
  const std::string swept = report_of({"--set", "n=4,8"});
  CHECK_CONTAINS(swept, "best: n=8 (400.0 us");
  CHECK_FALSE(contains(swept, "Estimate"));
  const std::string lacking =
      report_of({"--set", "n=4,8", "--env", "SCRIPT_OP=relu", "--env", "SCRIPT_FAULT=refuse"});
  CHECK_CONTAINS(lacking, "leaves out what could not be timed: relu");
  CHECK_CONTAINS(lacking, "200.0 us");
}

TEST_CASE("measure times one build and gives no ratio") {
  const Scratch scratch;
  scratch.write("s.yaml",
                "timing: kernel\ncases: [{op: sin, data: {each: [10, 100]}, pass: forward}]");
  const Comparison run = scratch.stored_run(
      {"measure", scripted_build(), "--suite", "s.yaml", "--env", "SCRIPT_NS=70000"});
  CHECK(run.run.timing == "kernel");
  for (const RowResult& row : run.rows) {
    CHECK(row.verdict == Verdict::ok);
    CHECK(row.sides[kBase].high_ns == 70'000);
    CHECK(row.rounds == 8);
    CHECK_FALSE(row.ratio);
    CHECK_FALSE(row.sides[kNew].call_ns);
  }
  CHECK_CONTAINS(scratch.opdiff({"report"}).out, "best: data=100 (70.00 us");
  CHECK_CONTAINS(
      scratch.opdiff({"measure", scripted_build(), "--suite", "s.yaml", "--suite", "quick"}).err,
      "the suites differ");
}

TEST_CASE("every built-in suite resolves") {
  for (const std::string& name : built_in_suites())
    CHECK(Scratch().opdiff({"list", "cases", "--suite", name}).exit_code == 0);
}

}  // namespace
}  // namespace opdiff
