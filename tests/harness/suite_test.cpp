#include <algorithm>

#include "harness/suites/rows.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

Words texts_of(const Selection& selection) {
  Words texts;
  for (const Case& each : select_cases(selection)) texts.push_back(each.text);
  return texts;
}

Words cases_in(const std::string& content) {
  const Scratch scratch;
  return texts_of({{scratch.write("suite.yaml", content)}, {}, {}, {}});
}

std::string replaced(const std::string& text, char letter, const std::string& by) {
  return join(split(text, letter), by);
}

TEST_CASE("default has 19 cases and quick is nine of them") {
  const Words all = texts_of({});
  const Words quick = texts_of({{"quick"}, {}, {}, {}});
  CHECK(all.size() == 19);
  CHECK(quick.size() == 9);
  for (const std::string& text : quick) CHECK(std::count(all.begin(), all.end(), text) == 1);
}

TEST_CASE("a list is a shape and each is a sweep") {
  CHECK(cases_in("- {op: log_softmax, data: {each: [[2, 3], 4x5]}, axis: {each: [0, -1]}}") ==
        Words{"log_softmax:data=2x3,axis=0", "log_softmax:data=2x3", "log_softmax:data=4x5,axis=0",
              "log_softmax:data=4x5"});
}

TEST_CASE("a suite reads the same however it was saved") {
  const std::string clean = "cases:\n  - op: dot\n    lhs: [2, 3]\n    rhs: [3, 4]\n";
  std::string utf16 = "\xFF\xFE";
  for (const char letter : clean) utf16 += {letter, '\0'};
  for (const std::string& content :
       {clean, "\xEF\xBB\xBF" + clean, replaced(clean, '\n', "\r\n"), replaced(clean, '\n', "\r"),
        replaced(clean, ' ', "\xC2\xA0"), utf16, "# title\n\n---\n" + clean + "  -\n\n",
        std::string("Cases:\n- OP: Dot\n  LHS: (2, 3)\n  Rhs: 3X4\n")}) {
    CHECK(cases_in(content) == Words{"dot:lhs=2x3,rhs=3x4"});
  }
}

TEST_CASE("a fault in a suite is placed on its line") {
  CHECK_REFUSED(cases_in("cases:\n- op: dot\n  lhs: 2x2\n  rsh: 2x2\n"),
                "suite.yaml:4: dot has no parameter 'rsh'; did you mean 'rhs'?");
  CHECK_REFUSED(cases_in("\n- {op: Poolng}\n"), "suite.yaml:2: unknown operator 'Poolng'; did you");
  CHECK_REFUSED(cases_in("case:\n- dot\n"), "did you mean 'cases'?");
  CHECK_REFUSED(cases_in("cases:\n\t- dot\n"), "suite.yaml:2: YAML cannot be indented with tabs");
  CHECK_REFUSED(cases_in("- {op: dot, lhs: [2, 2\n"), "not valid YAML");
  CHECK_REFUSED(cases_in("- {op: dot, lhs: [[2, 2], [3, 3]]}"), "{each: [...]}");
  CHECK_REFUSED(cases_in("- dot:lhs=2,rhs=2\n---\n- dot:lhs=3,rhs=3\n"), "second YAML document");
  CHECK_REFUSED(cases_in(""), "no cases");
  CHECK_REFUSED(cases_in("- dot: lhs=2,rhs=2"), "no space after the colon");
  CHECK_REFUSED(cases_in("- dot:\n    lhs: 2\n    rhs: 2"), "write {op: dot");
  CHECK_REFUSED(cases_in("cases: [dot:lhs=2,rhs=2]"), "put each case in quotes");
  CHECK_REFUSED(cases_in("- &a {op: dot, lhs: 2, rhs: 2}\n- {<<: *a}"), "suite.yaml:2: merge keys");
  CHECK_REFUSED(cases_in("- {op: dot, lhs: {each: []}}"), "the sweep of lhs is empty");
  CHECK_REFUSED(cases_in("- {op: log_softmax, data: 4, temperature: [1, 2]}"), "{each: [1,2]}");
  CHECK_REFUSED(cases_in("description: a: b"), "quote text");
  CHECK_REFUSED(texts_of({{"quik"}, {}, {}, {}}), "did you mean 'quick'?");
}

TEST_CASE("a suite past a limit is refused") {
  std::string entry = "- op: dot\n";
  for (const char name : std::string("abcdefghijklmnopqrstuvwxyz")) {
    entry += std::string("  ") + name + ": {each: [1, 2, 3, 4, 5, 6, 7, 8, 9]}\n";
  }
  CHECK_REFUSED(cases_in(entry), "100,000 cases");
  CHECK_REFUSED(cases_in(std::string(3'000'000, '#')), "past the limit");
  CHECK_REFUSED(cases_in(std::string(100'000, '[')), "limit of 32 levels");
}

TEST_CASE("filters and passes narrow the rows and a repeated case counts once") {
  CHECK(texts_of({{"quick"}, {}, {"LOG_softmax"}, {}}).size() == 3);
  CHECK(texts_of({{"quick"}, {}, {"*1024x1024*"}, {}}).size() == 2);
  CHECK_REFUSED(texts_of({{"quick"}, {}, {"conv*"}, {}}), "matches no case");
  const auto cases = select_cases({{}, {"dot:lhs=2,rhs=2", "dot:rhs=2,lhs=2"}, {}, Pass::backward});
  const std::vector<Row> rows = rows_of(cases, 1, own_resources());
  REQUIRE(rows.size() == 1);
  CHECK(rows[0].signature.pass == Pass::backward);
}

}  // namespace
}  // namespace opdiff
