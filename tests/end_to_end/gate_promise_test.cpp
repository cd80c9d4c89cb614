// The promise of docs/gate.md, on seeded workers that are slow or wrong in every way we know of.

#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

// One row of dot, which alone has the fault, among three that are unchanged.
Words gate_of(const Words& new_settings, const Words& more = {}) {
  Words arguments = scripted_comparison() +
                    Words{"--pass", "forward", "--env", "SCRIPT_OP=dot", "--format", "markdown"};
  arguments[0] = "gate";
  for (const char* text : {"dot:lhs=4x4,rhs=4x4", "relu:data=1", "relu:data=2", "relu:data=3"})
    arguments = arguments + Words{"--case", text};
  for (const std::string& setting : new_settings)
    arguments = arguments + Words{"--new-env", "SCRIPT_" + setting};
  return arguments + more;
}

void check_promise(const CommandResult& outcome, const Comparison& comparison) {
  if (outcome.exit_code != kExitDone) return;
  for (const RowResult& row : comparison.rows) {
    CHECK_FALSE(is_broken(row));
    CHECK(row.ratio.value() < 1 + row.threshold);
    CHECK(row.total_ratio.value() < 1 + row.threshold);
    if (!(row.ratio_high < 1 + row.threshold) || !row.ratio_high || row.failed_rounds > 0)
      CHECK_CONTAINS(outcome.out, row.case_text);
  }
}

TEST_CASE("a gate that passes has cleared or named each row, whatever the fault and the budget") {
  const std::vector<Words> faults = {{"PATTERN=steady"},
                                     {"PATTERN=occasional"},
                                     {"PATTERN=two-mode"},
                                     {"PATTERN=drifting"},
                                     {"SLEEP_MS=1"},
                                     {"DOT_NS=4400000000"},
                                     {"FAULT=crash", "FROM_CALL=20"},
                                     {"FAULT=wrong", "FROM_CALL=20"},
                                     {"FAULT=skip", "FROM_CALL=20"}};
  std::size_t seed = 0;
  for (const Words& fault : faults) {
    for (const std::string budget : {"1ms", "400ms", "3s"}) {
      INFO((fault[0] + " in " + budget));
      const Scratch scratch;
      scratch.write("seed", std::string(1000 * ++seed, '.'));
      const CommandResult outcome = scratch.opdiff(gate_of(
          fault + Words{"SEED=seed"}, {"--budget", budget, "--seed", std::to_string(seed)}));
      check_promise(outcome, scratch.latest_run());
      CHECK(outcome.exit_code != kExitBadInput);
      if (budget == "3s") CHECK(outcome.exit_code != kExitDone);
      if (budget == "3s") CHECK_CONTAINS(outcome.out, "dot:lhs=4x4");
    }
  }
}

TEST_CASE(
    "a costly row that is far slower keeps the gate from passing, and is named with its size") {
  // The estimate of its rounds is the scripted time, so the budget affords only the first.
  const CommandResult outcome = Scratch().opdiff(gate_of(
      {"DOT_NS=4400000000000"}, {"--base-env", "SCRIPT_DOT_NS=100000000000", "--budget", "1m"}));
  CHECK(outcome.exit_code == kExitUnsure);
  CHECK_CONTAINS(outcome.out, "1 row may be slower");
  CHECK_CONTAINS(outcome.out, "dot:lhs=4x4,rhs=4x4 forward: estimated at 44x slower");
}

TEST_CASE("a slowdown in a fifth of the batches fails the gate, even if the others got faster") {
  for (const char* usual : {"DOT_NS=300000", "DOT_NS=285000"}) {
    const Scratch scratch;
    // A call this long is a batch of its own, however coarse the clock.
    const Words base = {"--base-env", "SCRIPT_DOT_NS=300000"};
    CHECK(scratch.opdiff(gate_of({usual, "SLOW_EVERY=5"}, base)).exit_code == kExitSlower);
    CHECK(scratch.latest_run().rows.at(0).ratio > 1.1);
  }
}

TEST_CASE("results that go wrong after the first calls are wrong") {
  for (const auto& [fault, reason] :
       NamedTexts{{"wrong", "output[3, 3] is"}, {"skip", "output[0, 0] was not written"}}) {
    const Scratch scratch;
    CHECK(scratch.opdiff(gate_of({"FAULT=" + fault, "FROM_CALL=20"})).exit_code == kExitBroken);
    CHECK_CONTAINS(scratch.latest_run().rows.at(0).sides[kNew].reason,
                   "after the timed calls, " + reason);
  }
  const Words own = {"--case",    "scale:data=4",       "--new-env", "SCRIPT_FAULT=wrong",
                     "--new-env", "SCRIPT_FROM_CALL=20"};
  CHECK(Scratch().stored_run(scripted_comparison() + own).rows.at(0).verdict == Verdict::wrong);
}

TEST_CASE(
    "a row that base could not run, or that failed once, is named, and --strict refuses the "
    "first") {
  const Scratch scratch;
  const Words base_crashes = gate_of({}, {"--base-env", "SCRIPT_FAULT=crash"});
  const CommandResult lenient = scratch.opdiff(base_crashes);
  CHECK(lenient.exit_code == kExitDone);
  CHECK_CONTAINS(lenient.out, "**Not timed**");
  CHECK_CONTAINS(lenient.out, "base failed: crashed");
  const CommandResult strict = scratch.opdiff(base_crashes + Words{"--strict"});
  CHECK(strict.exit_code == kExitUnsure);
  CHECK_CONTAINS(strict.out, "1 row could not be timed");
  CHECK_CONTAINS(scratch.opdiff(gate_of({"FAULT=crash", "IN_ROUNDS=1", "ONCE=used"})).out,
                 "new failed in round 1");
}

TEST_CASE("a new build that crashes on every row is broken, and no bad input") {
  CHECK(Scratch().opdiff(gate_of({"FAULT=crash", "OP="})).exit_code == kExitBroken);
}

TEST_CASE("a sleep in a sliced call counts in full") {
  const RowResult row =
      Scratch()
          .stored_run({"compare", scripted_build(), scripted_build(), "--case", "relu:data=4",
                       "--pass", "forward", "--base-env", "SCRIPT_SLEEP_MS=20", "--new-env",
                       "SCRIPT_SLEEP_MS=30", "--budget", "600ms"})
          .rows.at(0);
  // A worker that is stopped just as it falls asleep loses one slice.
  CHECK(row.sides[kBase].call_ns > 18e6);
  CHECK(row.sides[kNew].call_ns > 27e6);
}

TEST_CASE("hard values catch textbook formulas, and a fault that base shares is said once") {
  const Words careless = {"--pass", "forward",           "--case", "softmax:data=4x30",
                          "--case", "softmax:data=5x30", "--case", "BatchNorm:data=64x3"};
  Words arguments = scripted_comparison() + careless + Words{"--new-env", "SCRIPT_FAULT=careless"};
  arguments[0] = "gate";
  const Scratch scratch;
  CHECK(scratch.opdiff(arguments).exit_code == kExitBroken);
  const Comparison broken = scratch.latest_run();
  CHECK(broken.rows.at(0).sides[kNew].reason.starts_with("with large magnitudes, output["));
  CHECK(broken.rows.at(2).sides[kNew].reason.starts_with("with a large mean, output["));

  const CommandResult shared =
      scratch.opdiff(arguments + Words{"--base-env", "SCRIPT_FAULT=careless"});
  CHECK(shared.exit_code == kExitDone);
  const std::string note = "both builds are wrong with large magnitudes";
  CHECK_CONTAINS(shared.out, note);
  CHECK(shared.out.find(note) == shared.out.rfind(note));
  const Words worse = {"--base-env", "SCRIPT_FAULT=careless", "--new-env", "SCRIPT_FAULT=wrong"};
  CHECK(scratch.opdiff(arguments + worse).exit_code == kExitBroken);
}

}  // namespace
}  // namespace opdiff
