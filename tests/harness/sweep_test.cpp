#include <random>

#include "harness/suites/entry.hpp"
#include "harness/suites/rows.hpp"
#include "harness/suites/variables.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

std::vector<Row> rows_in(const std::string& content, const Words& settings = {}) {
  const Scratch scratch;
  Selection selection{{scratch.write("s.yaml", content)}, {}, {}, {}};
  for (const std::string& text : settings) selection.settings.push_back(parse_setting(text));
  return rows_of(select_cases(selection), 1, own_resources());
}

Words swept_cases_in(const std::string& content, const Words& settings = {}) {
  Words texts;
  for (const Row& row : rows_in(content, settings)) {
    if (row.signature.pass == Pass::forward) texts.push_back(row.case_text);
  }
  return texts;
}

TEST_CASE("a range steps or multiplies up to its end") {
  CHECK(swept_cases_in("- {op: sin, data: {from: 1, to: 10, times: 3}}") ==
        Words{"sin:data=1", "sin:data=3", "sin:data=9"});
  CHECK(swept_cases_in("- {op: sin, data: {From: 10, To: 1000, Times: 10}}").back() ==
        "sin:data=1000");
  CHECK(swept_cases_in("- {op: sin, data: {from: 2, to: 4}}").size() == 3);
  CHECK(swept_cases_in("- {op: softmax, data: 4, temperature: {from: 0.1, to: 0.3, step: 0.1}}")
            .back() == "softmax:data=4,temperature=0.3");
  CHECK_REFUSED(swept_cases_in("- {op: sin, data: {from: 1, to: 8, times: 1}}"),
                "s.yaml:1: the range never grows");
  CHECK_REFUSED(swept_cases_in("- {op: sin, data: {from: 1, to: 8, stpe: 2}}"),
                "did you mean 'step'");
  CHECK_REFUSED(swept_cases_in("- {op: sin, data: {from: 1, to: 1e12}}"), "limit of 10,000 values");
  CHECK_REFUSED(
      swept_cases_in("- {op: sin, data: [$a, $b], with: {a: &r {from: 1, to: 9999}, b: *r}}"),
      "limit of 100,000 cases");
}

TEST_CASE("a variable multiplies only the entries that use it") {
  const std::string suite = "variables: {n: {each: [2, 4]}, nx: 5}\ncases:\n- sin:data=$nx3\n";
  CHECK_REFUSED(swept_cases_in("variables: {n: 2}\ncases: ['sin:data=$m']"),
                "s.yaml:2: unknown variable 'm'");
  CHECK(swept_cases_in(suite + "- relu:data=$nxx7\n- {op: sum, data: [$N*3/2+1]}") ==
        Words{"sin:data=2x3", "sin:data=4x3", "relu:data=5x7", "sum:data=4", "sum:data=7"});
  CHECK(swept_cases_in(suite, {"n=8", "precision=f16,F64"}) ==
        Words{"sin:data=8x3,precision=f16", "sin:data=8x3,precision=f64"});
  CHECK_REFUSED(swept_cases_in(suite, {"precison=f16"}), "did you mean 'precision'");
  CHECK_REFUSED(swept_cases_in(suite + "- sin:data=6/$n"),
                "'6/4' is not a whole number; choose values that divide it (with n=4)");
  CHECK_REFUSED(swept_cases_in(suite + "- sin:data=$n-2"),
                "has no elements; make every extent 1 or more (with n=2)");
  CHECK_REFUSED(swept_cases_in("- {op: sin, data: 3, with: {n: 2}}"), "never uses $n");
}

TEST_CASE("the axis mode leaves an ATen operator's own argument of that name alone") {
  const auto mode_after = [](const std::string& own, const std::string& setting) {
    Entry entry = entry_of_case("aten.pad:self=4x4x4" + own, "--case");
    apply_settings({parse_setting("mode=" + setting)}, entry);
    return entry.params.back().values.at(0);
  };
  CHECK(mode_after(",mode=reflect", "Inference") == "reflect");
  CHECK(mode_after(",mode=reflect", "circular") == "circular");
  CHECK(mode_after(",mode=training", "inference") == "inference");
  CHECK(mode_after("", "inference") == "inference");
}

TEST_CASE("arithmetic on variables is exact or refused") {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 500; ++trial) {
    const auto draw = [&] { return static_cast<std::int64_t>(1 + random() % 999); };
    const std::int64_t a = draw();
    const std::int64_t b = draw();
    const NamedTexts variables = {{"a", std::to_string(a)}, {"b", std::to_string(b)}};
    CHECK(substitute("[$a-$b-2*$a*$b/$b,$bx3]", variables) ==
          "[" + std::to_string(-b - a) + "," + std::to_string(b) + "x3]");
  }
  CHECK_REFUSED(substitute("$a*$a", {{"a", "4000000000"}}), "too large");
  CHECK_REFUSED(substitute("$a/0", {{"a", "4"}}), "not a whole number");
}

TEST_CASE("the calls of a case add up pass by pass") {
  const std::vector<Row> rows = rows_in(
      "- {op: sin, data: 4, pass: backward, calls: 2}\n- {op: relu, data: 4, pass: forward}\n- "
      "{op: sin, data: [4], calls: 3}");
  REQUIRE(rows.size() == 3);
  CHECK(rows[0].use.calls == 3);
  CHECK(rows[1].use.calls == 5);
  CHECK(rows[1].signature.pass == Pass::backward);
  CHECK_FALSE(rows[2].use.calls);
}

TEST_CASE("resnet50 has the published 53 convolutions and 4.09 billion multiply-adds an image") {
  double convolutions = 0;
  double flops = 0;
  for (const Row& row :
       rows_of(select_cases({{"resnet50"}, {}, {}, Pass::forward, {{"batch", {"1"}}}}), 1,
               own_resources())) {
    if (row.op == "Convolution") convolutions += row.use.calls.value();
    if (row.op == "Convolution" || row.op == "FullyConnected")
      flops += row.use.calls.value() * row.signature.work.flops;
  }
  CHECK(convolutions == 53);
  CHECK(flops / 2e9 == doctest::Approx(4.09).epsilon(0.002));
}

TEST_CASE("an axis that an operator ignores leaves no trace in its case") {
  CHECK(canonical_case("dot:lhs=2x2,rhs=2x2,memory_format=channels-last") == "dot:lhs=2x2,rhs=2x2");
  CHECK(rows_in("- sin:data=4,mode=inference").size() == 1);
}

}  // namespace
}  // namespace opdiff
