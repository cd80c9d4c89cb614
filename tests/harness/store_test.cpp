#include "harness/store/conclusions.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/store/run_writer.hpp"
#include "harness/store/samples.hpp"
#include "harness/store/schema.hpp"
#include "reports/formats.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/sample_run.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

Comparison store_sample(Database& database) {
  Comparison comparison = sample_run();
  comparison.run.builds[kNew].name = "'); DROP TABLE runs; --";
  RunWriter writer(database, comparison.run, comparison.rows);
  const RoundSample round{{2, 2}, {{{10, 11}, {12, 13}}}, "bnnb", {}, ""};
  writer.save(comparison.run, {{0, comparison.rows.data(), &round}});
  return comparison;
}

TEST_CASE("a run comes back from the store whole") {
  const Scratch scratch;
  Database database = open_store(scratch.path() / "a.db", Access::create);
  const Comparison stored = store_sample(database);
  CHECK(render_json(load_comparison(database, stored.run.id), {}) == render_json(stored, {}));
  CHECK(find_run(database, stored.run.uuid.substr(0, 8)) == stored.run.id);
  CHECK(database.query_integer("SELECT sum(value) FROM rounds, json_each(new_batches_ns)") == 25);
  CHECK_REFUSED(find_run(database, "7"), "its latest is 1");
}

TEST_CASE("the view gives the speed change with the contract's sign") {
  const Scratch scratch;
  Database database = open_store(scratch.path() / "a.db", Access::create);
  store_sample(database);
  CHECK(database.query_integer("SELECT round(speed_change_percent) FROM speed_changes "
                               "WHERE verdict = 'slower'") == -223);
}

TEST_CASE("a database of every released format opens whole") {
  for (std::size_t format = 1; format <= migrations().size(); ++format) {
    const Scratch scratch;
    const Path folder = OPDIFF_SOURCE_DIR "/tests/harness/formats";
    const std::string dump = read_file(folder / (std::to_string(format) + ".sql"));
    REQUIRE_FALSE(dump.empty());
    Database(scratch.path() / "opdiff.db", Access::create).execute_script(dump);
    const Comparison comparison = scratch.latest_run();
    REQUIRE(comparison.rows.size() == 2);
    CHECK(comparison.run.builds.at(kNew).version == "3.13.4");
    CHECK(comparison.rows[1].pass == Pass::backward);
    CHECK(comparison.rows[1].sides[kNew].call_ns > 0);
    CHECK(scratch.opdiff({"report"}).exit_code == 0);
  }
}

TEST_CASE("a new figure passes through the store into every format") {
  const Scratch scratch;
  Database database = open_store(scratch.path() / "a.db", Access::create);
  Comparison comparison = sample_run();
  for (SideResult& side : comparison.rows[2].sides)
    set_figure(side, {"page faults", Unit::count, 7310001});
  { const RunWriter writer(database, comparison.run, comparison.rows); }
  const Comparison stored = load_comparison(database, comparison.run.id);
  for (const Format& format : formats()) {
    if (format.name == "suite") continue;  // it holds no measurement
    const std::string text = format.render(stored, {.details = true});
    CHECK_MESSAGE((contains(text, "page faults") || contains(text, "page_faults")), format.name);
    CHECK_MESSAGE(contains(text, "7310001"), format.name);
  }
  CHECK_CONTAINS(render_comment(stored, {}, {.details = true}), "page faults");
}

TEST_CASE("a migration keeps the runs and a failed one changes nothing") {
  const Scratch scratch;
  Database database = open_store(scratch.path() / "a.db", Access::create);
  store_sample(database);
  const Words next = migrations() + Words{"ALTER TABLE runs ADD COLUMN added TEXT"};
  CHECK_REFUSED(migrate(database, next + Words{"not SQL"}), "syntax error");
  CHECK(database.query_integer("PRAGMA user_version") == std::ssize(migrations()));
  migrate(database, next);
  CHECK(database.query_integer("SELECT count(*) FROM runs WHERE added IS NULL") == 1);
  CHECK_REFUSED(migrate(database, migrations()), "upgrade opdiff");
}

TEST_CASE("a file that is not ours is refused and left alone") {
  const Scratch scratch;
  const Path foreign = scratch.path() / "foreign.db";
  Database(foreign, Access::create).execute_script("CREATE TABLE theirs (x)");
  const std::string before = read_file(foreign);
  CHECK_REFUSED(open_store(foreign, Access::create), "another program's database");
  CHECK(read_file(foreign) == before);
  CHECK_REFUSED(open_store(scratch.write("notes.txt", std::string(500, 'x')), Access::create),
                "not a database");
  CHECK_REFUSED(open_store(scratch.path() / "none.db", Access::existing), "there is no database");
}

TEST_CASE("what JSON leaves out of a run comes back from the store too") {
  const Scratch scratch;
  Database database = open_store(scratch.path() / "a.db", Access::create);
  Comparison comparison = sample_run();
  RowResult& row = comparison.rows[0];
  row.proven_low = 0.5;
  row.proven_high = 0.9;
  row.threshold = 0.2;
  row.lacks_reference = true;
  const RoundSample round{{2, 3}, {{{10}, {12}}}, "bn", {}, ""};
  RunWriter(database, comparison.run, comparison.rows).save(comparison.run, {{0, &row, &round}});
  save_conclusion(database, 1,
                  {.night = Night{"main", "a", "2026-03-01", "", true, "x", "y", true}});

  const Comparison stored = load_comparison(database, 1);
  CHECK(stored.rows[0].proven_low == 0.5);
  CHECK(stored.rows[0].proven_high == 0.9);
  CHECK(stored.rows[0].threshold == 0.2);
  CHECK(stored.rows[0].lacks_reference);
  const Night night = stored.conclusion.value().night.value();
  CHECK((night.is_drill && night.anchor_was_moved));
  std::vector<Sides<std::int64_t>> calls;
  read_samples(database, 1,
               [&](auto, auto, const RoundSample& each) { calls.push_back(each.calls); });
  CHECK(calls == std::vector{round.calls});
}

}  // namespace
}  // namespace opdiff
