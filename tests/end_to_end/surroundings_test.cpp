// The signals, descriptors and terminal that opdiff is started with, and the files of -o.

#include <fcntl.h>

#include <csignal>
#include <cstdlib>

#include "harness/store/sqlite.hpp"
#include "tests/support/shell.hpp"

namespace opdiff::surroundings {
namespace {

constexpr const char* kLastReport = "the last run's green report";

// Real times against a threshold this small stay undecided for long.
std::string endless(const std::string& verb) {
  return "opdiff " + verb +
         " reference reference --case dot:lhs=40x40,rhs=40x40 --case sin:data=999"
         " --threshold 0.00001% --budget 10m -o report.txt";
}

std::string brief_comparison() {
  return "opdiff compare reference reference --case relu:data=4 --budget 1ms";
}

// Returns the count of stored rounds, once it is over `count`.
std::int64_t await_rounds_over(const Scratch& scratch, const Process& process, std::int64_t count) {
  std::int64_t stored = 0;
  while (stored <= count) {
    REQUIRE_FALSE(process.await_exit(10 * kMillisecondNs).has_value());
    refusal_of([&] {
      stored = Database(scratch.path() / "opdiff.db", Access::existing)
                   .query_integer("SELECT count(*) FROM rounds")
                   .value_or(0);
    });
  }
  return stored;
}

void name_a_build(const Scratch& scratch, const std::string& command) {
  scratch.write("opdiff.yaml", "builds: {mylib: {repository: ., produces: 'worker:bench', " +
                                   ("command: '" + command + "'}}"));
  require_shell(scratch, "git init -q; git commit -q --allow-empty -m first");
}

TEST_CASE("a parent that ignores SIGCHLD does not hang opdiff") {
  const Scratch scratch;
  name_a_build(scratch, "exit 7");
  CHECK_CONTAINS(run_shell(scratch, "exec env --ignore-signal=CHLD opdiff check mylib").err,
                 "exited with code 7");
}

TEST_CASE("a tool that asks on the terminal fails at once") {
  const Scratch scratch;
  name_a_build(scratch, "read password </dev/tty");
  const Descriptor terminal(checked(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), "no terminal"));
  REQUIRE(unlockpt(terminal.get()) == 0);
  const CommandResult outcome = run_shell(
      scratch, std::string("setsid --wait --ctty opdiff check mylib <") + ptsname(terminal.get()));
  CHECK(outcome.exit_code == 2);
  CHECK_CONTAINS(outcome.err, "/dev/tty");
}

TEST_CASE("a hangup is an interrupt, even if it is blocked or comes twice") {
  const Scratch scratch;
  const Path report = scratch.write("report.txt", kLastReport);
  const auto process = start_shell(
      scratch, "exec env --default-signal=HUP --block-signal=HUP " + endless("compare"));
  await_rounds_over(scratch, *process, 0);
  for (int count = 0; count < 6000 && !process->await_exit(10 * kMillisecondNs); ++count)
    kill(process->pid(), SIGHUP);
  CHECK(process->await_exit(0).value_or(-1) == 130);
  CHECK_CONTAINS(read_file(report), "the run was interrupted");
}

TEST_CASE("under nohup a hangup does not end the run") {
  const Scratch scratch;
  const auto process = start_shell(scratch, "exec nohup " + endless("compare"));
  const std::int64_t before = await_rounds_over(scratch, *process, 0);
  kill(process->pid(), SIGHUP);
  await_rounds_over(scratch, *process, before + 8);
}

TEST_CASE("after kill -9 the last run's report does not stand for this run's") {
  for (const char* verb : {"gate", "compare"}) {
    const Scratch scratch;
    const Path report = scratch.write("report.txt", kLastReport);
    const auto process = start_shell(scratch, "exec " + endless(verb));
    await_rounds_over(scratch, *process, 0);
    process->kill();
    scratch.await(*process);
    CHECK_CONTAINS(read_file(report), std::string("opdiff ") + verb + ": No answer");
  }
}

TEST_CASE("bad input leaves a saved baseline alone") {
  const Scratch scratch;
  require_shell(scratch, brief_comparison());
  for (const std::string command :
       {"measure onedn", "report 99", "history --file none.csv", "import none.json other.json",
        "compare reference reference --case rleu:data=4", "check worker:/bin/true",
        "compare reference reference --case relu:data=4 --resume 99",
        "compare file:none.json reference", "selftest reference --suite none",
        "train reference reference --network none"}) {
    const Path baseline = scratch.write("baseline.json", kLastReport);
    CHECK_MESSAGE(run_shell(scratch, "opdiff " + command + " -o baseline.json").exit_code == 2,
                  command);
    CHECK_MESSAGE(read_file(baseline) == kLastReport, command);
  }
}

TEST_CASE("a closed stderr does not end the run, and a closed stdout costs no file") {
  const Scratch scratch;
  Pipe unread = make_pipe();
  unread.read_end = Descriptor();
  for (const auto& [redirection, exit_code] :
       {std::pair(" 2>&3", 0), {" 2>&-", 0}, {" 0<&- 2>&-", 0}, {" >&3", -SIGPIPE}, {" >&-", 2}}) {
    const std::string line = "exec " + brief_comparison() + " -v -o report.txt" + redirection;
    const Path report = scratch.write("report.txt", kLastReport);
    CHECK_MESSAGE(run_shell(scratch, line, {unread.write_end.get()}).exit_code == exit_code, line);
    CHECK_CONTAINS(read_file(report), "relu");
  }
}

TEST_CASE("a report that does not fit leaves no part of itself") {
  const Scratch scratch;
  require_shell(scratch, brief_comparison() + "; mkdir out");
  const Path old = scratch.write("out/old.html", kLastReport);
  const CommandResult outcome =
      run_shell(scratch, "ulimit -f 8; opdiff report -o out/old.html -o out/new.html");
  CHECK(outcome.exit_code == 2);
  CHECK_CONTAINS(outcome.err, "cannot write out/new.html: File too large");
  CHECK(read_file(old) == kLastReport);
  CHECK(require_shell(scratch, "ls -A out") == "old.html\n");
}

TEST_CASE("a report goes through a link or a pipe, and keeps the file's mode") {
  const Scratch scratch;
  require_shell(scratch, brief_comparison() + R"(
    touch private.txt; chmod 600 private.txt; ln -s private.txt link.txt
    ln -s later.txt dangling.txt; mkfifo pipe.txt; cat pipe.txt >piped &
    opdiff report -o link.txt -o dangling.txt -o pipe.txt >expected; wait
    test -L link.txt -a -L dangling.txt -a -p pipe.txt -a $(stat -c %a private.txt) = 600
    cmp expected private.txt; cmp expected later.txt; cmp expected piped)");
}

TEST_CASE("no verb overwrites one of its inputs, however the path is spelled") {
  const Scratch scratch;
  scratch.write("times.csv", "1\n2\n3\n");
  scratch.write("suite.yaml", "- relu:data=4");
  scratch.write("net.yaml", "layers: [FullyConnected:num_hidden=10]");
  scratch.write("other.yaml", "thresholds: []");
  scratch.write("opdiff.yaml", "builds: {mine: {build: 'worker:bench'}}");
  scratch.write("data/train-images-idx3-ubyte", "images");
  scratch.write_script("bench", "exec \"$WORKER\"");
  const std::string rows = " --case relu:data=4 --budget 1ms";
  require_shell(scratch, "ln -s . here; opdiff measure reference -o saved.json" + rows + "\n" +
                             brief_comparison() + " --shard 1/1 --db shard.db");
  const NamedTexts inputs = {
      {"history --file times.csv", "times.csv"},
      {"import saved.json", "saved.json"},
      {"compare file:saved.json reference" + rows, "saved.json"},
      {"check reference --suite suite.yaml", "suite.yaml"},
      {"selftest reference --suite suite.yaml --budget 1ms", "suite.yaml"},
      {"bisect reference reference --suite suite.yaml", "suite.yaml"},
      {"gate reference mistyped --suite suite.yaml", "suite.yaml"},
      {"gate reference reference" + rows, "opdiff.yaml"},
      {"nightly main reference reference --rev 1 --config other.yaml" + rows, "other.yaml"},
      {"measure worker:bench" + rows, "bench"},
      {"gate mine mine" + rows, "bench"},
      {"train reference reference --network net.yaml --steps 1 --budget 1ms", "net.yaml"},
      {"train reference reference --data data", "data/train-images-idx3-ubyte"},
      {"merge shard.db", "shard.db"},
      {"merge shard.db --config other.yaml", "other.yaml"},
      {"report", "opdiff.db"}};
  std::size_t turn = 0;
  for (const auto& [command, input] : inputs) {
    const std::string before = read_file(scratch.path() / input);
    const Words spellings = {input, "here/" + input, "hard", "soft", "\"$PWD\"/data/../" + input};
    const std::string line = "ln -f " + input + " hard; ln -sf " + input + " soft; opdiff " +
                             command + " -o json:" + spellings[turn++ % spellings.size()];
    CHECK_MESSAGE(contains(run_shell(scratch, line).err, "choose another name"), line);
    CHECK_MESSAGE((read_file(scratch.path() / input) == before), line);
    scratch.write(input, before);
  }
  for (const char* output : {"here/new.db", "new.db-wal"}) {
    CHECK_CONTAINS(run_shell(scratch, brief_comparison() + " --db new.db -o json:" + output).err,
                   "that is the database");
  }
}

}  // namespace
}  // namespace opdiff::surroundings
