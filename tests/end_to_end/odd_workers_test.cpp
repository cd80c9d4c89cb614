// Workers with odd clocks, manners and words. Each is a shell script that speaks the protocol.

#include "tests/support/shell.hpp"

namespace opdiff::odd_workers {
namespace {

// `on_time` sets $ns, a batch's time, and may read the request's fields, such as $calls.
void write_worker(const Scratch& scratch, const std::string& hello, const std::string& on_time,
                  const std::string& ready = "") {
  scratch.write_script("w", "echo hello protocol=1 " + hello + R"( >&3
    while read -r verb fields <&3; do
      case $verb in
        prepare) echo ready )" + ready +
                                R"( ;;
        upload | download | release) echo done ;;
        time) eval "$fields"; )" +
                                on_time + R"(
          reply=times
          for batch in $(seq "$batches"); do reply="$reply ns=$ns"; done
          echo "$reply" ;;
      esac >&3
    done)");
}

CommandResult measure_row(const Scratch& scratch, const std::string& options = "--budget 1ms") {
  return run_shell(scratch,
                   "exec opdiff measure worker:w --case relu:data=4 --pass forward " + options);
}

SideResult measured_side(const Scratch& scratch) {
  return scratch.latest_run().rows.at(0).sides[kBase];
}

TEST_CASE("a worker cannot shrink or stretch the tensors' memory from under opdiff") {
  for (const char* change :
       {"-s 0 /proc/self/fd/5", "-s 0 /proc/self/fd/4", "-s 1G /proc/self/fd/5 /proc/self/fd/4"}) {
    const Scratch scratch;
    write_worker(scratch, "", std::string("truncate ") + change + "; ns=1000000");
    REQUIRE(measure_row(scratch, "--budget 1ms --case relu:data=99999").exit_code == 0);
    CHECK_CONTAINS(measured_side(scratch).reason, "was not written");
  }
}

TEST_CASE("a clock that stands still is named, and not taken for a hang") {
  const Scratch scratch;
  // Each call takes a millisecond.
  const std::string work = "sleep $((warmup + batches * calls))e-3; ";
  for (const char* reading : {"ns=0", "ns=$((warmup > 0 ? 0 : calls * 1000000))"}) {
    write_worker(scratch, "", work + reading);
    measure_row(scratch, "--timeout 20s --budget 20s");
    CHECK(measured_side(scratch).status == Status::failed);
    CHECK_CONTAINS(measured_side(scratch).reason, "its clock gave 0 ns");
  }
}

TEST_CASE("a call that is shorter than the clock's step is timed") {
  const Scratch scratch;
  write_worker(scratch, "tick_ns=100000",
               "[ $((warmup + calls)) -lt 1000000 ] || exit; ns=$((calls * 3 / 10 * 100000))");
  measure_row(scratch);
  CHECK(measured_side(scratch).call_ns.value_or(0) == doctest::Approx(30'000).epsilon(0.01));
}

TEST_CASE("a clock that is too coarse for the timeout or the budget is refused") {
  const Scratch scratch;
  for (const auto& [tick, options] : NamedTexts{
           {"1e18", ""}, {"1e7", "--timeout 2s"}, {"1e7", "--budget 2s"}, {"1e6", "--budget 2s"}}) {
    write_worker(scratch, "tick_ns=" + tick, "ns=$((calls * 1000))");
    const CommandResult outcome = measure_row(scratch, options);
    CHECK(outcome.exit_code == 2);
    CHECK_CONTAINS(outcome.err, "(tick_ns)");
  }
}

TEST_CASE("a run stops if any file that its worker loads is rebuilt") {
  const Scratch scratch;
  const Path kernels = scratch.write("kernels.so", "first");
  const std::string hello = "file=" + kernels.string();
  write_worker(scratch, hello, "touch kernels.so; ns=$((calls * 1000))");
  CHECK(measure_row(scratch).exit_code == 0);
  write_worker(scratch, hello, "echo second >kernels.so; ns=$((calls * 1000))");
  const CommandResult outcome = measure_row(scratch);
  CHECK(outcome.exit_code == 2);
  CHECK_CONTAINS(outcome.err, kernels.string() + " changed during the run");
}

TEST_CASE("no control character, reversal or invalid byte reaches a report or a message") {
  const Scratch scratch;
  const std::string odd = "a%1B%C2%9B%E2%80%AE%FF%E2%80%A8%C3%A9";
  const Words raw = {"\x1B", "\xC2\x9B", "\xE2\x80\xAE", "\xFF", "\xE2\x80\xA8"};
  const auto check_clean = [&](const std::string& line) {
    const CommandResult outcome = run_shell(scratch, line);
    std::string text = outcome.out + outcome.err;
    for (const std::string& each : raw) CHECK_FALSE_MESSAGE(contains(text, each), line);
    return text;
  };
  write_worker(scratch, "version=" + odd + " backend=" + odd + " detail=" + odd + "=" + odd,
               "ns=$((calls * 1000))\\ disturbed=" + odd, "kernel=" + odd + "$SIDE");
  const std::string name = "'a" + join(raw, "") + "'";
  require_shell(scratch, "ln -s w " + name);
  const std::string sides = " worker:w worker:" + name + " --new-env SIDE=" + name +
                            " --case relu:data=4 --budget 1ms -v --details";
  for (const std::string& verb : Words{"compare", "gate", "nightly --rev " + name + " " + name}) {
    CHECK_CONTAINS(check_clean("opdiff " + verb + sides), "é");
    for (const char* format : {"markdown", "csv", "json", "junit", "html", "gbench", "bencher"})
      check_clean(std::string("opdiff report --details --format ") + format);
  }
  for (const char* format : {"table", "markdown", "csv", "json"})
    check_clean(std::string("opdiff history --format ") + format);
  check_clean("opdiff list runs; opdiff list series; opdiff repro 1 relu -o r; cat r/*.md r/*.txt");
  check_clean("opdiff check " + name);
  CHECK_CONTAINS(check_clean("opdiff report --format json"), "\\u009b\\u202e");
}

}  // namespace
}  // namespace opdiff::odd_workers
