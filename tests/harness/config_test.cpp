#include "harness/config/config.hpp"

#include <random>

#include "harness/model/dates.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

Config config_of(const std::string& text) {
  const Scratch scratch;
  return load_config(scratch.write("opdiff.yaml", text));
}

TEST_CASE("the sample config reads, and the first threshold that matches wins") {
  const Config config = load_config(OPDIFF_SOURCE_DIR "/configs/opdiff.yaml");
  CHECK(config.builds.at(0).build == "worker:build/bench");
  CHECK(config.builds.at(1).environment == NamedTexts{{"DNNL_MAX_CPU_ISA", "AVX2"}});
  CHECK(config.accepted.at(0).expires == "2027-06-30");
  CHECK(threshold_for(config, {"BatchNorm:data=4x3", Pass::backward, 1, "", ""}) == 0.05);
  CHECK_FALSE(threshold_for(config, {"BatchNorm:data=4x3", Pass::forward, 1, "", ""}));
  const Config two =
      config_of("thresholds: [{case: d*, threshold: 1%}, {case: dot, threshold: 2%}]");
  CHECK(threshold_for(two, {"dot:lhs=2,rhs=2", Pass::forward, 1, "", ""}) == 0.01);
}

TEST_CASE("a config reads as people save and type it") {
  const Config config = config_of(
      "\xEF\xBB\xBF"
      "Accepted:\r\n  - Case: \"Dot:rhs=(4, 2),lhs=8x4\"\r\n    Reason: why\r\n    Ceiling: -12 "
      "%\r\n    expires: 2027/3/1\r\n");
  CHECK(config.accepted.at(0).rows.glob == "dot:lhs=8x4,rhs=4x2");
  CHECK(config.accepted.at(0).ceiling == 0.12);
  CHECK(config.accepted.at(0).expires == "2027-03-01");
  CHECK(config_of("# nothing yet\n").builds.empty());
}

TEST_CASE("a bad config names the line and the remedy") {
  const std::string entry = "accepted:\n  - case: dot\n    reason: r\n";
  CHECK_REFUSED(config_of("treshold: 1"),
                "opdiff.yaml:1: unknown key 'treshold'; did you mean 'thresholds'?");
  CHECK_REFUSED(config_of(entry), "opdiff.yaml:2: the entry has no ceiling");
  CHECK_REFUSED(config_of(entry + "    ceiling: 12"),
                "opdiff.yaml:4: ceiling: '12' is not a percentage");
  CHECK_REFUSED(config_of(entry + "    ceiling: 1%\n    expires: 01/03/27"),
                "opdiff.yaml:5: expires:");
  CHECK_REFUSED(config_of(entry + "    case: relu"), "given twice");
  CHECK_REFUSED(config_of("accepted: [{case: dot, ceiling: 1%}]"), "has no reason");
  CHECK_REFUSED(config_of("thresholds: {dot: 5%}"), "after '- '");
  CHECK_REFUSED(config_of("builds: {onednn: reference}"), "no backend's name");
  CHECK_REFUSED(config_of("builds: {../x: reference}"), "cannot name a build");
  CHECK_REFUSED(config_of("builds: {a: {repository: ., command: make, produces: 'worker:../x'}}"),
                "inside the checkout");
}

TEST_CASE("a damaged config is read or refused, and nothing else") {
  const std::string sample = read_file(OPDIFF_SOURCE_DIR "/configs/opdiff.yaml");
  const std::string letters = " \n-:{}[],*&%|\"";
  std::mt19937 random(5);
  int refusals = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string text = sample;
    for (int edit = 0; edit < 3; ++edit)
      text.replace(random() % text.size(), random() % 6, 1, letters[random() % letters.size()]);
    refusals += contains(refusal_of([&] { config_of(text); }), "opdiff.yaml") ? 1 : 0;
  }
  CHECK(refusals > 100);
}

TEST_CASE("dates become UTC") {
  CHECK(parse_date("2026-03-01") == "2026-03-01T00:00:00Z");
  CHECK(parse_date("2026-03-01T00:30:00+01:00") == "2026-02-28T23:30:00Z");
  CHECK(parse_date("2026-03-01 12:00:05 -0800") == "2026-03-01T20:00:05Z");
  CHECK(parse_date("2026-03-01T02:30:00Z") == "2026-03-01T02:30:00Z");
  for (const char* text : {"2026-02-30", "01-03-2026", "yesterday", "2026-03-01x", ""})
    CHECK_REFUSED(parse_date(text), "is not a date");
}

}  // namespace
}  // namespace opdiff
