#include <map>

#include "harness/importers/readers.hpp"
#include "harness/importers/unpaired.hpp"
#include "reports/formats.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

using Times = std::map<std::string, double>;

std::string sample(const std::string& name) {
  return read_file(Path(OPDIFF_SOURCE_DIR "/tests/fuzz/seeds/results") / name);
}

// A row without a time is -1.
Times times_in(const std::string& text, std::size_t side = 0) {
  Times times;
  const SavedSides sides = read_results("f", text);
  for (const RowResult& row : sides.at(side).rows)
    times[row.case_text + (row.pass == Pass::backward ? " backward" : "")] =
        row.sides[kBase].call_ns.value_or(-1);
  return times;
}

TEST_CASE("each tool's file is told by its content") {
  CHECK(times_in(sample("opperf.md")) ==
        Times{{"sum:data=8x4", 250e3}, {"sum:data=8x4 #2", 500e3}, {"flip:data=8x4", -1}});
  CHECK(times_in(sample("opperf.json")) ==
        Times{{"sum:data=8x4", 500e3}, {"sum:data=8x4 backward", 1e6}});
  CHECK(times_in(sample("gbench.json")) ==
        Times{{"BM_copy<std::byte>/8", 12}, {"relu:data=4 backward", 2000}, {"BM_gpu", -1}});
  CHECK(times_in(sample("nvbench.json")) ==
        Times{{"copy:Device=0,N=2^6", 2e6}, {"copy:Device=0,N=2^7", -1}});
  CHECK(times_in(sample("pytorch.csv")) ==
        Times{{"elemwise_add:lhs=2x3x4 backward", 7500}, {"view_size(2,2)_cpu", 1500}});
  CHECK(times_in(sample("benchdnn.txt")) ==
        Times{{"Convolution:data=2x8x9x9,kernel=3x3,pad=1x1,num_filter=4,memory_format=library",
               2.5e6},
              {"--matmul --dt=s8:s8:f32 8x4:4x2", 1.5e6}});
  CHECK_CONTAINS(read_results("f", sample("benchdnn.txt"))[0].warnings.at(0),
                 "1 line with no time to read: 4");
  const StepLog log = read_results("f", sample("steps.log"))[0].log;
  CHECK(log.first_number == 7);
  CHECK(log.steps.at(1).time_ns[0] == 1e7);
  CHECK(log.steps.at(1).error[0] == 0.25);
}

TEST_CASE("a table of two versions is unsure and says what would settle it") {
  const Comparison comparison =
      compare_unpaired(read_results("f", sample("table.tsv")), StepRange{2, 3});
  REQUIRE(comparison.rows.size() == 4);
  CHECK(comparison.rows[0].ratio == 2);
  CHECK(comparison.rows[0].verdict == Verdict::unsure);
  CHECK(comparison.rows[1].ratio == 0.75);
  const std::string table = render_table(comparison, {});
  CHECK_CONTAINS(table,
                 "rerun: opdiff compare mxnet@1.0 mxnet@2.0 \\\n  --case dot:lhs=8x4,rhs=4x2\n");
  CHECK_CONTAINS(table,
                 "steps 2-3 (as given) average 200.000 ms in base and 300.000 ms in new: -50.0%");
  CHECK_CONTAINS(table, "list-valued inputs");
  CHECK_CONTAINS(table, "new unmatched");
  CHECK_CONTAINS(render_csv(comparison, {}), "\n'=gelu,");
  CHECK_REFUSED(compare_unpaired(read_results("f", sample("table.tsv")), StepRange{0, 3}),
                "the steps are 1 to 3");
}

TEST_CASE("a table reads the same however it was saved") {
  for (const char* text : {"Operator,1.0 (ms),2.0 (ms)\nconv,1.5,2.5",
                           "Times in ms\n\n NAME ; 1.0 ; 2.0\n;;\nconv;1,5;2,5",
                           "| op | old | new |\n|--|--|--|\n| conv | 1500 us | 2.5ms |",
                           "Kernel\tbefore (us)\tafter (us)\nconv\t1500\t2500"})
    CHECK_MESSAGE((times_in(text, 1) == Times{{"conv", 2.5e6}}), text);
  CHECK_REFUSED(times_in("op,old,new\nconv,1,2"), "f:2: the times under 'old' have no unit");
  CHECK_REFUSED(times_in("op,a (ms),b (ms),c (ms)\nconv,1,2,3"),
                "keep the columns of one build or two");
  CHECK(times_in("op|a|b\nconv|2.0 \u00B1 0.1 ms|**2.5 ms**", 1) == Times{{"conv", 2.5e6}});
  CHECK(times_in("op,base_ms,new_ms\nconv,2,") == Times{{"conv", 2e6}});
  CHECK(times_in("op\ta (us)\tb (us)\nconv\t1,234\t9.5") == Times{{"conv", 1234e3}});
  CHECK_REFUSED(times_in("op\ta (us)\tb (us)\nconv\t1,234\t987"),
                "f:2: '1,234' is 1234 with --decimal point");
  CHECK_REFUSED(times_in("op,a (img/s),b (img/s)\nconv,1,2"), "is a rate");
  CHECK(times_in("perf,cpu,jit,,\"--ip mb4ic3oc2n\"\"a:b\"\"\",5,9.25,548,9.5,540") ==
        Times{{"FullyConnected:data=4x3,num_hidden=2", 9.25e6}});
  CHECK_REFUSED(times_in("Dear reader"), "has no results that opdiff can read");
  CHECK_REFUSED(times_in(sample("gbench.json").substr(0, 150)), "the JSON is cut short");
  CHECK_REFUSED(times_in(std::string(100'000, '[')), "limit of 32 levels");
}

TEST_CASE("a logged time is read in its unit") {
  for (const std::string time :
       {"time: 90", "time=1.5 min", "elapsed 1m 30s", "time: 01:30", "90000ms/step",
        "ms/batch 90000", "time per iteration (ms): 90000", "data_time: 2s, iter_time: 90s"}) {
    const StepLog log = read_results("f", "epoch 1, " + time +
                                              ", valid loss 9, loss: 2\nepoch 1, time 1, loss 1")[0]
                            .log;
    CHECK_MESSAGE(log.steps.at(0).time_ns[0] == doctest::Approx(90e9), time);
    CHECK(log.steps.at(0).loss[0] == 2);
    CHECK(log.word == "step");
  }
}

TEST_CASE("a loss or a count does not take the unit of the next figure") {
  for (const std::string line : {"step 7 | loss 2.5 | ms/batch 12", "step 7 loss 2.5 ms/batch 12",
                                 "loss 2.5, step 7, ms/batch 12"}) {
    const StepLog log = read_results("f", line)[0].log;
    CHECK_MESSAGE(log.steps.at(0).loss[0] == 2.5, line);
    CHECK_MESSAGE(log.steps.at(0).time_ns[0] == doctest::Approx(12e6), line);
    CHECK_MESSAGE(log.first_number == 7, line);
  }
}

TEST_CASE("any part of a file gives results or a message") {
  for (const auto& file :
       std::filesystem::directory_iterator(OPDIFF_SOURCE_DIR "/tests/fuzz/seeds/results")) {
    const std::string text = read_file(file);
    for (std::size_t length = 0; length < text.size(); length += 3)
      CHECK_NOTHROW(refusal_of([&] {
        render_table(compare_unpaired(read_results("f", text.substr(0, length)), {}), {});
      }));
  }
}

TEST_CASE("a saved baseline is compared unpaired and starts none of its builds") {
  const Scratch scratch;
  const Words live = {scripted_build(), "--env", "SCRIPT_NS=100000"};
  scratch.write("old", sample("baseline.json"));
  const Comparison foreign = scratch.stored_run(Words{"compare", "file:old"} + live);
  REQUIRE(foreign.rows.size() == 1);
  CHECK(foreign.rows[0].ratio == 2);
  CHECK(foreign.rows[0].verdict == Verdict::unsure);
  CHECK_CONTAINS(foreign.run.warnings.at(0), "the machine differs: Another processor in base");

  scratch.stored_run(Words{"measure", "--case", "scale:data=3", "--timing", "kernel", "-o",
                           "own.baseline", "-o", "bencher:b.json"} +
                     live);
  CHECK_CONTAINS(
      read_file(scratch.path() / "b.json"),
      "\"scale:data=3/forward\": {\n    \"latency\": {\n      \"lower_value\": 100000.0");
  const CommandResult own = scratch.opdiff(Words{"compare"} + live + Words{"file:own.baseline"});
  CHECK_CONTAINS(own.out, "against saved results, unpaired");
  CHECK_CONTAINS(own.out, "100.0 us  100.0 us  0.0%?");
  CHECK_FALSE(contains(own.out, "differs"));
  CHECK_CONTAINS(scratch.opdiff(Words{"gate", "file:old"} + live).err, "only compare takes them");
}

TEST_CASE("YAML past a limit is refused") {
  const Scratch scratch;
  const auto error_of = [&](const std::string& text) {
    return scratch.opdiff({"list", "cases", "--suite", scratch.write("s.yaml", text)}).err;
  };
  std::string laughs = "a0: &a0 [1, 1]\n";
  for (int level = 1; level < 12; ++level) {
    const std::string last = "*a" + std::to_string(level - 1);
    laughs += "a" + std::to_string(level) + ": &a" + std::to_string(level) + " [" +
              join(Words(9, last), ", ") + "]\n";
  }
  CHECK_CONTAINS(error_of(laughs), "limit of 500,000 values");
  CHECK_CONTAINS(error_of("&a [*a]"), "limit of 32 levels");
  CHECK_CONTAINS(error_of(std::string(5000, '[') + std::string(5000, ']')), "limit of 32 levels");
  CHECK_CONTAINS(error_of(std::string(3'000'000, '#')), "limit of 2 MB");
}

}  // namespace
}  // namespace opdiff
