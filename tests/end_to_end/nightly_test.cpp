#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "harness/model/shell.hpp"
#include "harness/store/schema.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

constexpr const char* kNightlyDot = "dot:lhs=4x4,rhs=4x4";

class Nights : public Scratch {
 public:
  Nights() { write_anchor(100'000); }

  void write_anchor(int call_ns) const {
    write_script("anchor", fmt::format("SCRIPT_NS={} exec {}", call_ns,
                                       shell_command({scripted_worker_path()})));
  }

  static Words arguments(int day, int call_ns) {
    return {"nightly",       "main",
            "worker:anchor", scripted_build(),
            "--timing",      "kernel",
            "--case",        kNightlyDot,
            "--pass",        "forward",
            "--rev",         fmt::format("r{}", day),
            "--date",        fmt::format("2026-03-{:02}", day),
            "--new-env",     fmt::format("SCRIPT_NS={}", call_ns)};
  }

  // "1: new slower r3", from the exit code and the findings.
  std::string night(int day, int call_ns, const Words& more = {}) const {
    const CommandResult outcome =
        opdiff(arguments(day, call_ns) + more + Words{"--format", "json"});
    REQUIRE_MESSAGE(!outcome.out.empty(), outcome.err);
    std::string text = std::to_string(outcome.exit_code) + ":";
    const nlohmann::json report = nlohmann::json::parse(outcome.out);
    for (const auto& finding : report["findings"]) {
      for (const char* field : {"state", "kind", "since"})
        text += finding[field].is_null() ? "" : " " + finding[field].get<std::string>();
    }
    return text;
  }

  nlohmann::json changes() const {
    return nlohmann::json::parse(opdiff({"history", "main", "--format", "json"}).out)["changes"];
  }
};

TEST_CASE("nights say what is new, open and fixed, and which rows come and go") {
  const Nights nights;
  const Words wrong_row = {"--case",    "log_softmax:data=4x4", "--new-env", "SCRIPT_FAULT=wrong",
                           "--new-env", "SCRIPT_OP=log_softmax"};
  CHECK(nights.night(1, 100'000) == "0:");
  CHECK(nights.night(2, 108'000, {"-o", "night.html"}) == "1: new slower r2");
  CHECK_CONTAINS(read_file(nights.path() / "night.html"), "<h1>1 row is newly slower</h1>");
  CHECK(nights.night(3, 108'000, wrong_row) == "3: new broken r3 open slower r2 new added");
  CHECK(nights.night(4, 108'000, wrong_row) == "0: open broken r3 open slower r2");
  CHECK(nights.night(5, 100'000) == "0: fixed slower r2 new gone");
  const nlohmann::json changes = nights.changes();
  REQUIRE(changes.size() == 2);
  CHECK(changes[0]["case"] == kNightlyDot);
  CHECK(changes[0]["pass"] == "forward");
  CHECK(changes[0]["index"] == 1);
  CHECK(changes[0]["ratio"].get<double>() == doctest::Approx(1.08));
  CHECK_CONTAINS(nights.opdiff({"report", "2"}).out,
                 "nightly main at r2, 2026-03-02: 1 row is newly slower (exit 1)");
  CHECK_CONTAINS(nights.opdiff({"list", "series"}).out, "r5");
  CHECK_CONTAINS(nights.opdiff({"history", "mian"}).err, "did you mean 'main'?");
}

TEST_CASE("a back-filled night takes its place by date, and repeats no news") {
  const Nights nights;
  CHECK(nights.night(1, 100'000) == "0:");
  CHECK(nights.night(9, 108'000) == "1: new slower r9");
  CHECK(nights.night(5, 108'000) == "0: open slower r5");
  CHECK(nights.night(3, 100'000) == "0:");
  CHECK(nights.night(10, 108'000) == "0: open slower r5");
  CHECK(nights.changes().at(0)["index"] == 2);
}

TEST_CASE("a night too short to prove a step leaves it to the next, which dates it") {
  const Nights nights;
  CHECK(nights.night(1, 100'000) == "0:");
  CHECK(nights.night(2, 108'000, {"--budget", "1ms"}) == "4:");
  CHECK(nights.night(3, 108'000) == "1: new slower r2");
}

TEST_CASE("an anchor whose files changed is reported, and is not taken for a change of the code") {
  const Nights nights;
  CHECK(nights.night(1, 100'000) == "0:");
  nights.write_anchor(80'000);
  CHECK(nights.night(2, 100'000) == "0:");
  CHECK_CONTAINS(nights.opdiff({"report"}).out, "THE ANCHOR CHANGED UNANNOUNCED");
  nights.write_anchor(120'000);
  CHECK(nights.night(3, 100'000, {"--anchor-moved"}) == "0:");
  CHECK_CONTAINS(nights.opdiff({"report"}).out, "the anchor moved to a new worker:anchor");
  CHECK(nights.night(4, 110'000) == "1: new slower r4");
}

TEST_CASE("a night says what it cannot see") {
  const Nights nights;
  const auto report = [&] { return nights.opdiff({"report", "--format", "json"}).out; };
  CHECK(nights.night(1, 100'000,
                     {"--case", "relu:data=4", "--base-env", "SCRIPT_FAULT=refuse", "--base-env",
                      "SCRIPT_OP=relu"}) == "0:");
  CHECK_CONTAINS(report(), "the anchor cannot run 1 row");
  nights.night(2, 200'000);
  CHECK_CONTAINS(report(), "slower than the new anchor in 1 row");
}

TEST_CASE("prune drops old samples, and keeps the reports and the history") {
  const Nights nights;
  for (int day = 1; day <= 3; ++day) nights.night(day, day < 2 ? 100'000 : 108'000);
  const std::string report = nights.opdiff({"report", "2"}).out;
  const nlohmann::json changes = nights.changes();
  CHECK_CONTAINS(nights.opdiff({"prune", "--older-than", "1d"}).out, "No run is old enough");
  CHECK_CONTAINS(nights.opdiff({"prune", "--keep", "1"}).out, "in 2 runs");
  CHECK(open_store(nights.path() / "opdiff.db", Access::existing)
            .query_integer("SELECT min(run_id) FROM rounds") == 3);
  CHECK(nights.opdiff({"report", "2"}).out == report);
  CHECK(nights.changes() == changes);
  CHECK(nights.night(4, 108'000) == "0: open slower r2");
  CHECK_CONTAINS(nights.opdiff({"repro", "2", "dot"}).err, "samples were pruned");
}

TEST_CASE("runs that write one database at once all finish, whole") {
  for (int trial = 0; trial < 5; ++trial) {
    const std::array<Nights, 3> writers;
    const Path shared = writers[0].path() / "opdiff.db";
    std::vector<std::unique_ptr<Process>> processes;
    processes.reserve(writers.size());
    for (const Nights& writer : writers)
      processes.push_back(
          writer.start_opdiff(Nights::arguments(1, 100'000) + Words{"--db", shared}));
    for (std::size_t i = 0; i < writers.size(); ++i) {
      const CommandResult outcome = writers.at(i).await(*processes[i]);
      CHECK_MESSAGE(outcome.exit_code == 0, outcome.err);
    }
    Database database = open_store(shared, Access::existing);
    CHECK(database.query_integer(
              "SELECT count(*) FROM nights JOIN runs ON id = run_id WHERE state = 'finished'") ==
          3);
    CHECK(database.query_integer("SELECT count(*) FROM rounds") ==
          database.query_integer("SELECT sum(rounds) FROM results"));
  }
}

TEST_CASE("the cron template prints only when there is news") {
  const Nights nights;
  const auto night = [&](int day, int call_ns) {
    const Words arguments = Nights::arguments(day, call_ns);
    return run_tool({Words{OPDIFF_SOURCE_DIR "/configs/cron/opdiff-nightly", nights.path()} +
                         Words(arguments.begin() + 2, arguments.end()),
                     {{"PATH", OPDIFF_BINARY_DIR "/bin:/usr/bin:/bin"}}});
  };
  CHECK(night(1, 100'000).output.empty());
  CHECK_CONTAINS(night(2, 108'000).output, "1 row is newly slower");
  CHECK(night(3, 108'000).output.empty());
  CHECK(std::filesystem::exists(nights.path() / "nightly.html"));
}

TEST_CASE("history finds the step in a file") {
  const Scratch scratch;
  std::string text;
  for (int line = 0; line < 100; ++line)
    text += fmt::format("{}\n", (line < 71 ? 100 : 108) + line % 3 - 1);
  scratch.write("times.txt", text);
  const nlohmann::json report = nlohmann::json::parse(
      scratch.opdiff({"history", "--file", "times.txt", "--format", "json"}).out);
  CHECK(report["format"] == 1);
  REQUIRE(report["changes"].size() == 1);
  CHECK(report["changes"][0]["index"] == 71);
  CHECK(report["changes"][0]["ratio"] == 1.08);
  CHECK_CONTAINS(scratch.opdiff({"history", "--file", "times.txt", "--threshold", "10%"}).out,
                 "No change");
}

}  // namespace
}  // namespace opdiff
