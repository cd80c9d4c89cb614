#include <nlohmann/json.hpp>

#include "harness/model/shell.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/repository.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

TEST_CASE("the gate builds commits away from the work tree, once each, and exits as they deserve") {
  const Repository repository;
  repository.write("bench.sh", "not committed");
  const CommandResult clean = repository.gate({"mylib@c14", "mylib@HEAD", "--format", "markdown"});
  CHECK(clean.exit_code == 0);
  CHECK(std::count(clean.out.begin(), clean.out.end(), '\n') == 1);
  CHECK_CONTAINS(clean.err, "without the changes in your work tree");
  CHECK(repository.gate({"mylib@main~1", "mylib"}).exit_code == 0);
  CHECK(read_file(repository.path() / "builds.log") == "\n\n");
  CHECK(read_file(repository.path() / "bench.sh") == "not committed");
  CHECK_FALSE(std::filesystem::exists(repository.path() / "bench"));

  const CommandResult slower = repository.gate({"mylib@c8", "mylib@c9", "-o", "junit.xml"});
  CHECK(slower.exit_code == 1);
  CHECK_CONTAINS(slower.out, "gate: 1 row is slower (exit 1)");
  CHECK(repository.opdiff({"report"}).out == slower.out);
  CHECK_CONTAINS(read_file(repository.path() / "junit.xml"), "failures=\"1\"");
  const CommandResult unbuilt =
      repository.gate({"mylib@c6", "mylib@c7", "-o", "junit.xml", "-o", "a.md"});
  CHECK_CONTAINS(read_file(repository.path() / "junit.xml"), "errors=\"1\"");
  CHECK_CONTAINS(read_file(repository.path() / "a.md"), "does not build");
  CHECK(unbuilt.exit_code == 2);
  CHECK_CONTAINS(unbuilt.err, "does not build");
  CHECK(repository.gate({"mylib@c8", "mylib@c11"}).exit_code == 3);
  CHECK(repository.gate({"mylib@c8", "mylib@c9", "--budget", "1ms"}).exit_code == 4);
  CHECK(repository.gate({"mylib@c8", "mylib@c9", "--env", "SCRIPT_FAULT=refuse"}).exit_code == 2);
  CHECK_CONTAINS(repository.gate({"mylib@--help", "mylib"}).err, "has no commit '--help'");
}

TEST_CASE("the merge base keeps main's own changes from counting against a branch") {
  const Repository repository;
  repository.shell("git checkout -q -b topic c9");
  repository.commit("change", true);
  repository.shell("git checkout -q main");
  repository.commit("speed-up", false);
  CHECK(repository.gate({"mylib@main", "mylib@topic"}).exit_code == 1);
  CHECK(repository.gate({"mylib@main", "mylib@topic", "--merge-base"}).exit_code == 0);
}

TEST_CASE("a repository may be a URL, and a git hook's variables touch nothing") {
  const Repository repository;
  std::string config = read_file(repository.path() / "opdiff.yaml");
  config.replace(config.find(": ."), 3, ": file://" + repository.path().string());
  repository.write("remote.yaml", config);
  const Words check = {"gate", "mylib@c15", "mylib@main", "--case",
                       kDot,   "--config",  "remote.yaml"};
  CHECK(repository.run(check, {{"GIT_DIR", repository.path() / ".git"}}).exit_code == 0);
  CHECK(repository.shell("git branch --show-current; git rev-parse --is-shallow-repository") ==
        "main\nfalse\n");
  repository.commit("later", true, "export SCRIPT_DOT_NS=150000");
  CHECK(repository.run(check).exit_code == 1);
}

TEST_CASE("opdiff.yaml sets thresholds and accepts slowdowns") {
  const Repository repository;
  const std::string builds = read_file(repository.path() / "opdiff.yaml");
  repository.write("opdiff.yaml", builds + "thresholds: [{case: dot, threshold: 10%}]");
  CHECK(repository.gate({"mylib@c8", "mylib@c9"}).exit_code == 0);
  CHECK(repository.latest_run().rows.at(0).verdict == Verdict::same);
  repository.write("opdiff.yaml",
                   builds + "accepted: [{case: dot, reason: exact now, ceiling: 9%}]");
  const CommandResult accepted = repository.gate({"mylib@c8", "mylib@c9"});
  CHECK(accepted.exit_code == 0);
  CHECK_CONTAINS(accepted.out, "-8.0%: accepted up to 9%: exact now");
  CHECK_CONTAINS(repository.gate({"mylib@c9", "mylib@c10"}).out,
                 "notice: stale entry at opdiff.yaml:9");
}

TEST_CASE("a gate does not wait to tell same from faster") {
  const Scratch scratch;
  // Faster and the same by turns for its first $TURNS processes, and then faster.
  scratch.write_script("by-turns",
                       "echo >>starts; n=$(wc -l <starts)\n"
                       "SCRIPT_DOT_NS=$((n <= ${TURNS:-16} && n % 2 ? 101000 : 90000)) exec " +
                           shell_command({scripted_worker_path()}));
  Words arguments = scripted_comparison() + Words{"--case", kDot, "--case", "log_softmax:data=4x4"};
  arguments[0] = "gate";
  CHECK(scratch.stored_run(arguments + Words{"--new-env", "SCRIPT_DOT_NS=50000"})
            .rows.at(0)
            .verdict == Verdict::faster);
  arguments[2] = "worker:by-turns";
  const RowResult row = scratch.stored_run(arguments).rows.at(0);
  CHECK(row.rounds == 8);
  CHECK_CONTAINS(note_of(row, NoteKind::undecided), "proven to be no slower");
  const Words never_settling = {"--strict", "--budget", "2s", "--new-env", "TURNS=1000000"};
  CHECK(scratch.opdiff(arguments + never_settling).exit_code == 4);
  scratch.write("starts", "");
  const RowResult strict =
      scratch.stored_run(arguments + Words{"--strict", "--budget", "5m"}).rows.at(0);
  CHECK(strict.rounds > 8);
  CHECK(strict.verdict == Verdict::faster);
}

TEST_CASE(
    "a night confirms a step against the last good commit, which the anchor's moods cannot fake") {
  const Repository repository;
  repository.write_script("anchor",
                          "SCRIPT_NS=$(cat mood) exec " + shell_command({scripted_worker_path()}));
  const auto night = [&](const std::string& tag, const std::string& anchor_ns) {
    repository.write("mood", anchor_ns);
    return repository.run({"nightly", "main", "worker:anchor", "mylib@" + tag, "--rev", tag,
                           "--case", kDot, "--pass", "forward"});
  };
  CHECK(night("c1", "100000").exit_code == 0);
  const CommandResult fooled = night("c2", "80000");
  CHECK(fooled.exit_code == 0);
  CHECK_CONTAINS(fooled.out, "it looked like -25.0%, but is 0.0% against c1");
  CHECK(repository.opdiff({"report"}).out == fooled.out);
  CHECK_CONTAINS(night("c8", "80000").out, "No new slowdown (exit 0)");
  const CommandResult real = night("c9", "80000");
  CHECK(real.exit_code == 1);
  CHECK_CONTAINS(real.out, "confirmed against c8");
  CHECK_CONTAINS(real.out, " c9\n");
  CHECK_CONTAINS(repository.opdiff({"report", "--format", "markdown"}).out,
                 " c9\n    opdiff bisect ");
}

TEST_CASE("bisect skips what does not build, and confirms the culprit against its parent") {
  const Repository repository;
  const nlohmann::json slow = repository.bisect("c0", "c15");
  CHECK(slow["subject"] == "c9");
  CHECK(slow["confirmed"] == true);
  CHECK(slow["ratio"].get<double>() == doctest::Approx(1.08));
  CHECK(slow["steps"][1]["outcome"] == "skipped");
  CHECK(repository.bisect("c0", "c11", "log_softmax:data=4x4")["subject"] == "c11");

  repository.commit("unbuilt", false, "if");
  repository.commit("fast", false);
  const nlohmann::json either = repository.bisect("c12", "fast");
  CHECK(either["kind"] == "faster");
  CHECK(either["culprit"].is_null());
  CHECK(either["suspects"].size() == 2);
  const CommandResult unchanged =
      repository.run({"bisect", "mylib@c0", "mylib@c5", "--case", kDot});
  CHECK(unchanged.exit_code == 2);
  CHECK_CONTAINS(unchanged.err, "no proven change");
}

}  // namespace
}  // namespace opdiff
