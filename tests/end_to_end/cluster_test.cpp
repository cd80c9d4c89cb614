#include <algorithm>
#include <random>

#include "harness/runs/shards.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/store/schema.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

// Of three cases, dot is 10% slower.
Words command(const Words& verb) {
  const Words comparison = scripted_comparison();
  return verb + Words(comparison.begin() + 1, comparison.end()) +
         Words{"--new-env", "SCRIPT_DOT_NS=110000", "--case", "sin:data=4",
               "--case",    "dot:lhs=6x6,rhs=6x6",  "--case", "relu:data=9"};
}

CommandResult run_shard(const Scratch& scratch, const Words& verb, int shard,
                        const Words& more = {}) {
  const std::string number = std::to_string(shard);
  return scratch.opdiff(command(verb) + Words{"--shard", number + "/3", "--db", number + ".db"} +
                        more);
}

std::int64_t count_in(const Scratch& scratch, const std::string& table) {
  return open_store(scratch.path() / "opdiff.db", Access::existing)
      .query_integer("SELECT count(*) FROM " + table)
      .value();
}

TEST_CASE("shards are of about one cost") {
  std::mt19937_64 random(2);
  std::vector<RowState> states(500);
  for (RowState& state : states) state.result.bytes = static_cast<double>(random() % 1000) * 1e6;
  const std::vector<std::int64_t> dealt = deal_rows(states, 7);
  std::vector<double> bytes(7);
  for (std::size_t row = 0; row < states.size(); ++row)
    bytes.at(dealt[row] - 1) += states[row].result.bytes;
  CHECK(*std::max_element(bytes.begin(), bytes.end()) <
        1.01 * *std::min_element(bytes.begin(), bytes.end()));
  CHECK_REFUSED(parse_shard("0/4"), "I from 1 to N");
}

TEST_CASE("merged shards are the whole run and a missing one is named") {
  const Scratch scratch;
  const Comparison whole = Scratch().stored_run(command({"compare"}));
  for (const int shard : {1, 3}) run_shard(scratch, {"gate"}, shard);
  const Words merge = {"merge", "3.db", "1.db", "2.db"};
  const CommandResult partial = scratch.opdiff(merge);
  CHECK(partial.exit_code == 2);
  CHECK_CONTAINS(partial.err, "missing shards: 2/3");

  run_shard(scratch, {"gate"}, 2, {"--threshold", "5%"});
  CHECK_CONTAINS(scratch.opdiff(merge).err, "is no shard of the run in");
  run_shard(scratch, {"gate"}, 2);
  for (int repeat = 0; repeat < 2; ++repeat) CHECK(scratch.opdiff(merge).exit_code == 1);
  CHECK(count_in(scratch, "runs") == 1);
  const Comparison merged = scratch.latest_run();
  REQUIRE(merged.rows.size() == whole.rows.size());
  std::int64_t rounds = 0;
  for (std::size_t row = 0; row < whole.rows.size(); ++row) {
    CHECK(key_of(merged.run, merged.rows[row]) == key_of(whole.run, whole.rows[row]));
    CHECK(merged.rows[row].share == whole.rows[row].share);
    CHECK((merged.rows[row].verdict == Verdict::slower) == (whole.rows[row].op == "dot"));
    rounds += merged.rows[row].rounds;
  }
  CHECK(count_in(scratch, "rounds") == rounds);
}

TEST_CASE("the merge of a night's shards adds one night") {
  const Scratch scratch;
  for (const int shard : {1, 2, 3})
    CHECK(run_shard(scratch, {"nightly", "main"}, shard, {"--rev", "abc"}).exit_code == 0);
  for (int repeat = 0; repeat < 2; ++repeat)
    CHECK_CONTAINS(scratch.opdiff({"merge", "1.db", "2.db", "3.db"}).out, "nightly main at abc");
  CHECK(count_in(scratch, "nights") == 1);
}

TEST_CASE("a resumed run keeps its rounds and needs no more than a whole one") {
  const Scratch scratch;
  const Words compare = command({"compare"});
  const Comparison whole = Scratch().stored_run(compare);
  CHECK(scratch.stored_run(compare + Words{"--budget", "1ms"}).rows.at(2).verdict ==
        Verdict::unsure);
  CHECK_CONTAINS(scratch.opdiff(compare + Words{"--resume", "1", "--threshold", "1%"}).err,
                 "thresholds or timing were others");
  CHECK_CONTAINS(scratch.opdiff(compare + Words{"--resume", "1", "--new-env", "A=1"}).err,
                 "its builds were others");
  const Comparison resumed = scratch.stored_run(compare + Words{"--resume", "1", "--budget", "5m"});
  CHECK(resumed.run.id == 1);
  for (std::size_t row = 0; row < whole.rows.size(); ++row) {
    CHECK(resumed.rows.at(row).verdict == whole.rows[row].verdict);
    CHECK(resumed.rows.at(row).rounds == whole.rows[row].rounds);
    CHECK(resumed.rows.at(row).notes.empty());
  }
  scratch.opdiff({"prune", "--keep", "0"});
  CHECK_CONTAINS(scratch.opdiff(compare + Words{"--resume", "1"}).err, "its samples were pruned");
  CHECK(scratch.stored_run(compare + Words{"--resume", "auto"}).run.id == 2);
}

}  // namespace
}  // namespace opdiff
