// The rows that a worker lists: how two sides' lists are joined, how their results are compared,
// and how a model's parts are added up.

#include <random>

#include "harness/accuracy/own_results.hpp"
#include "harness/builds/pip.hpp"
#include "harness/model/blame.hpp"
#include "harness/rounds/model_rows.hpp"
#include "harness/workers/listing.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff::model_test {
namespace {

Listing listing_of(const Words& lines) {
  std::vector<Message> messages;
  for (const std::string& line : lines) messages.push_back(decode(line));
  return listing_from(messages);
}

const char* const kWhole = "row case=model:name=m role=model ns=1000000";

std::vector<RowState> states_of(const Listing& listing) {
  const OwnOperators own{.names = {}, .describe = {}, .listed = listing.rows};
  return initial_states(rows_of(select_cases({}, own), 1, own_resources()), 0.03);
}

TEST_CASE("a model's blame counts each side's own calls, and one that only a side makes") {
  std::vector<RowState> states =
      states_of(join_listings({listing_of({kWhole, "row case=aten.mm:self=2 role=call calls=4 ns=1",
                                           "row case=aten.fused role=kernel calls=1 ns=1"}),
                               listing_of({kWhole, "row case=aten.mm:self=2 role=call calls=6 ns=1",
                                           "row case=aten.exp role=call calls=2 ns=1"})}));
  const PartsSample parts{
      {.batches_ns = {{{1100}, {1600}}}, .order = "bn", .failed_side = {}, .failure = ""},
      {{{{"aten.mm:self=2", {400}}, {"aten.fused", {600}}},
        {{"aten.mm:self=2", {600}}, {"aten.exp", {830}}}}}};
  Comparison comparison;
  comparison.run.builds.resize(2);
  for (RowState& state : states) {
    const RoundSample sample =
        is_part(state.result) ? sample_of_part(parts, state.row.use.listed.value()) : parts.whole;
    add_round(state, sample);
    comparison.rows.push_back(state.result);
  }
  CHECK(comparison.rows[1].ratio == doctest::Approx(1));
  CHECK(comparison.rows[2].verdict == Verdict::ok);
  CHECK_FALSE(is_broken(comparison.rows[2]));
  CHECK_FALSE(comparison.rows[3].sides[kBase].call_ns);
  const Blame blame = blame_of(comparison).value();
  Words losses;
  for (const BlamedOperator& each : blame.operators)
    losses.push_back(each.op + " " + std::to_string(std::lround(lost_ns(each.times_ns))));
  CHECK(losses == Words{"aten.exp 830", "aten.mm 200", "aten.fused -600"});
  CHECK(blame.coverage.value() == doctest::Approx(0.9));
}

TEST_CASE("only the parts beyond nine tenths of a model get a higher threshold") {
  const auto side = [](const std::string& grown_ns) {
    return listing_of({kWhole, "row case=a role=call calls=1 ns=850",
                       "row case=b role=call calls=8 ns=10", "row case=c role=call calls=1 ns=50",
                       "row case=d role=call calls=19 ns=1",
                       "row case=e role=call calls=1 ns=" + grown_ns});
  };
  const auto thresholds_with = [&](const std::string& grown_ns) {
    const Listing listing = join_listings({side("1"), side(grown_ns)});
    std::vector<RowState> states = states_of(listing);
    raise_thresholds_of_small_parts(listing.rows, 0.03, states);
    std::vector<long> percents;
    percents.reserve(states.size());
    for (const RowState& state : states)
      percents.push_back(std::lround(100 * state.result.threshold));
    return percents;
  };
  CHECK(thresholds_with("1") == std::vector<long>{3, 3, 3, 10, 20, 500});
  CHECK(thresholds_with("500").back() == 3);
}

TEST_CASE("a file that loads on one side keeps its rows, and one that loads on none says why") {
  const Listing loaded = listing_of({kWhole, "row case=aten.mm role=call calls=1 ns=1"});
  const Listing failed = listing_of({"unloaded file=m.py reason=m.py:3:%20no"});
  CHECK(join_listings({loaded, failed}).rows.size() == 1);
  CHECK_REFUSED(join_listings({failed, failed}), "on both sides, m.py:3: no");
  const Listing partly = listing_of({"row case=sum", "unloaded file=m.py reason=no"});
  CHECK(join_listings({partly, partly}).rows.back().case_text == "m.py");
}

TEST_CASE("own results are held to their tolerance, their form and their NaNs") {
  const auto fault_of = [](const std::vector<double>& values,
                           const std::string& form = "of shape 3") {
    return compare_results({{"y", "of shape 3", {1, NAN, -HUGE_VAL}, 1e-3}}, {{"y", form, values}})
        .fault;
  };
  CHECK(fault_of({1.0009, NAN, -HUGE_VAL}).empty());
  CHECK_CONTAINS(fault_of({1.0011, NAN, -HUGE_VAL}), "y has 1.0011 in place of 1");
  CHECK_CONTAINS(fault_of({1, 2, -HUGE_VAL}), "y has 2 in place of nan");
  CHECK_CONTAINS(fault_of({NAN, NAN, -HUGE_VAL}), "in place of 1");
  CHECK_CONTAINS(fault_of({1, NAN, HUGE_VAL}), "y has inf in place of -inf");
  CHECK_CONTAINS(fault_of({1, NAN, -HUGE_VAL}, "of shape 1x3"),
                 "y is of shape 1x3, not of shape 3");
}

TEST_CASE("packages have one spelling, and none can pass for an option of pip") {
  CHECK(parse_pins("NumPy==1.25.0, Scikit_Learn=v1.3") == "numpy=1.25.0,scikit-learn=1.3");
  CHECK(parse_requirement("jax[cpu]=0.4.30") == "jax[cpu]==0.4.30");
  CHECK_REFUSED(parse_pins("numpy"), "python@numpy=1.25.0");
  CHECK_REFUSED(parse_requirement("numpy>=2"), "is not a package's name");
  std::mt19937 random(5);
  const std::string letters = "-=/ .@;a1[]";
  int accepted = 0;
  for (int attempt = 0; attempt < 5000; ++attempt) {
    std::string text;
    for (auto length = random() % 6; length > 0; --length)
      text += letters[random() % letters.size()];
    if (refusal_of([&] { text = parse_requirement(text); }) != "(it was accepted)") continue;
    ++accepted;
    CHECK((text[0] != '-' && text.find_first_of("/ @;") == std::string::npos));
    CHECK(parse_requirement(text) == text);
  }
  CHECK(accepted > 100);
}

TEST_CASE("a version that does not exist gets its neighbours") {
  const Words published = {"1.9.0", "1.10.0", "1.11.0rc1", "1.11.0", "2.0.0", "2.1.0"};
  CHECK(nearest_versions("1.10.5", published) == "the nearest are 1.9.0, 1.10.0, 1.11.0, 2.0.0");
  CHECK(nearest_versions("9", published) == "the nearest are 2.0.0, 2.1.0");
  CHECK(is_release("2.9.0+cpu", "2.9"));
  CHECK_FALSE(is_release("2.9.0.dev2", "2.9.0.dev1"));
}

}  // namespace
}  // namespace opdiff::model_test
