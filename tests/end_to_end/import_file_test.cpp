// Gives `import` files that could be misread. Each must give its times, or a message with the
// cause.

#include <fmt/format.h>

#include "harness/repro/repro.hpp"
#include "operators/core/text.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

#if defined(__SANITIZE_ADDRESS__)
constexpr bool kIsSanitized = true;
#elif defined(__has_feature)
constexpr bool kIsSanitized = __has_feature(address_sanitizer);
#else
constexpr bool kIsSanitized = false;
#endif

CommandResult import_outcome(const Scratch& scratch, const std::string& text,
                             const Words& options = {}) {
  scratch.write("f", text);
  return scratch.opdiff(Words{"import", "f"} + options);
}

// Each row as its name and its times in milliseconds, or the message if the file is refused.
std::string imported_rows(const std::string& text, const Words& options = {}) {
  const Scratch scratch;
  const CommandResult outcome = import_outcome(scratch, text, options);
  if (outcome.exit_code != 0) return outcome.err;
  Words rows;
  for (const RowResult& row : scratch.latest_run().rows) {
    rows.push_back(row.case_text + (row.pass == Pass::backward ? " backward" : ""));
    for (const SideResult& side : row.sides) {
      if (side.call_ns) rows.back() += fmt::format(" {:g}", *side.call_ns / 1e6);
    }
  }
  return join(rows, "; ");
}

TEST_CASE("import asks whether a mark is decimal or between thousands") {
  for (const std::string table :
       {"Name;old (ms);new (ms)\nconv;950;1.050", "Name\told (ms)\tnew (ms)\nconv\t950\t1.050",
        "Name;old;new;Version\nconv;950 ms;1.050 ms;1.5"}) {
    CHECK_CONTAINS(imported_rows(table), "is 1.05 with --decimal point, and 1050 with --decimal");
    CHECK(imported_rows(table, {"--decimal", "comma"}) == "conv 950 1050");
  }
  for (const std::string base : {"950", "950.5"}) {
    const std::string table = "Name;old (ms);new (ms)\nconv;" + base + ";1,050";
    CHECK_CONTAINS(imported_rows(table), "f:2: '1,050' is 1050 with --decimal point");
    CHECK(imported_rows(table, {"--decimal", "point"}) == "conv " + base + " 1050");
  }
  CHECK(imported_rows("Name;old (ms);new (ms)\nconv;950,5;1.050") == "conv 950.5 1050");
  CHECK(imported_rows("Name,old (ms),new (ms)\nconv,950,\"1,050\"") == "conv 950 1050");
  for (const char* figures : {"950,1.050", "1,\"1,050\""}) {
    CHECK_CONTAINS(imported_rows(std::string("Name,old (ms),new (ms)\nconv,") + figures),
                   "with --decimal point");
  }
  CHECK(imported_rows("Name,old,new\na,950 ms,1.125 s\nb,2 s,1.125 s") ==
        "a 950 1125; b 2000 1125");
  CHECK_CONTAINS(imported_rows("Name,old (ms),new (ms)\nconv,950,1,050"),
                 "f:2: the line has more cells than line 1");
  CHECK(imported_rows("step 1 loss 2.5 time 1,050 ms") == "training_step:steady=1-1 1050");

  const Scratch scratch;
  scratch.write("old.csv", "Name;time (ms)\nconv;950\npool;1.050");
  CHECK_CONTAINS(scratch.opdiff({"compare", "file:old.csv", "file:old.csv"}).err,
                 "an option of 'opdiff import'");
}

TEST_CASE("a suite's number is not split at a comma between thousands") {
  const Scratch scratch;
  const auto listed = [&](const std::string& entry, const Words& options = {}) {
    scratch.write("s.yaml", "variables: {n: 4}\ncases:\n- op: relu\n  data: " + entry);
    return scratch.opdiff(Words{"list", "cases", "--suite", "s.yaml"} + options);
  };
  for (const char* value : {"[1,024, 768]", "(1,024, 768)", "1,024", "{each: [512, 1,024]}"})
    CHECK_CONTAINS(listed(value).err, "'1,024' may be 1024, or 1 and 24");
  CHECK_CONTAINS(listed("$n", {"--set", "n=512,1,024"}).err, "'1,024' may be 1024, or 1 and 24");
  CHECK_CONTAINS(listed("[12,288, 768]").err, "s.yaml:4: '12,288' is read as 12 and 288");
  CHECK(listed("[12,288,768]").err.empty());
}

TEST_CASE("import takes a # line that has the table's columns for data") {
  CHECK(imported_rows("#,Name,old (ms),new (ms)\n1,conv,1,2") == "conv 1 2");
  CHECK(imported_rows("# by hand\nName,old (ms),new (ms)\n#1 conv,1,2\n# one, two, three\nb,3,4") ==
        "#1 conv 1 2; b 3 4");
}

TEST_CASE("import reads a short table among empty rows or in a code fence") {
  const std::string table = "#,Name,old (ms),new (ms)\n1,conv,1,2\n";
  for (const std::string& text : {table + ",,,\n,,,\n", "```csv\n" + table + "```\n"})
    CHECK(imported_rows(text) == "conv 1 2");
}

TEST_CASE("import reads each table of a Markdown file under its own title") {
  CHECK(imported_rows("Times in ms\n\n|Name|old|new|\n|-|-|-|\n|conv|1|2|\n\n## Times (s)\n\n"
                      "It took us 30 ms.\n\n|Name|new|old|\n|-|-|-|\n|pool|4|3|\n") ==
        "conv 1 2; pool 3000 4000");
  CHECK(imported_rows("Name,a (ms),b (ms)\nconv,1,2\n\nName,b (ms),a (ms)\npool,4,3") ==
        "conv 1 2; pool 3 4");
  CHECK_CONTAINS(imported_rows("Name,a (ms),b (ms)\nconv,1,2\n\nName,b (ms),c (ms)\npool,4,3"),
                 "f:4: a build has changed sides");
}

TEST_CASE("import reads a column of units") {
  CHECK(imported_rows("Name,old,new,Unit\nconv,10,12,us\npool,1,2,s") ==
        "conv 0.01 0.012; pool 1000 2000");
  CHECK(imported_rows("Times in ms\nUnit,Name,old,new\ns,conv,1,2") == "conv 1000 2000");
  CHECK(imported_rows("Name,old,unit,new,unit\nconv,900,us,1.08,ms") == "conv 0.9 1.08");
  CHECK_CONTAINS(imported_rows("Name,unit,old,unit,new\nconv,us,900,ms,1.08"),
                 "none of them follows column 5");
  CHECK_CONTAINS(imported_rows("Name,old,new,Unit\nconv,10,12,GB/s"), "'GB/s' is a rate");
  CHECK_CONTAINS(imported_rows("name,real_time,cpu_time,time_unit\nconv,10,12,ns"),
                 "two builds, or two figures of one build");
}

TEST_CASE("import refuses a unit that it does not know, whatever the title says") {
  for (const std::string unit : {"\u00C2\u00B5s", "?s", "cycles", "min"}) {
    for (const std::string title : {"Times in ms\n", ""}) {
      CHECK_CONTAINS(
          imported_rows(fmt::format("{0}Name,old ({1}),new ({1})\nconv,1,2", title, unit)),
          "have '" + unit + "' for a unit");
    }
  }
  for (const std::string headings : {"Time (MKL),Time (BLIS)", "old (1.4),new (mean)"})
    CHECK(imported_rows("Times in ms\nName," + headings + "\nconv,1,2") == "conv 1 2");
}

TEST_CASE("import reads both builds, or names the column that it cannot read") {
  CHECK(imported_rows("Name,old,new\nconv,10ms,12ms (+20%)") == "conv 10 12");
  CHECK(imported_rows("NAME,OLD (\u039CS),NEW (MS)\nconv,900,1.08") == "conv 0.9 1.08");
  CHECK(imported_rows("Name,old (minutes),new\nconv,1,1.5 min") == "conv 60000 90000");
  CHECK_CONTAINS(imported_rows("Name,old (min),new (s)\nconv,1,72"), "under 'old (min)'");
  CHECK_CONTAINS(imported_rows("Name,old,new\nconv,900us,1080"), "under 'new' have no unit");
  CHECK_CONTAINS(import_outcome(Scratch(), "Name,main,PR\nconv,900us,1080").err, "; left out 'PR'");
}

TEST_CASE("import skips totals, and keeps the operators sum and mean") {
  const std::string table = "Name,old (ms),new (ms)\nconv,1,2\npool,3,8\n";
  for (const char* last : {"Total,4,10", "**Grand total:**,4,10", "Sum,4,10\nAverage,2,5"})
    CHECK(imported_rows(table + last) == "conv 1 2; pool 3 8");
  CHECK(imported_rows(table + "sum,4,7\nmean,1,1") == "conv 1 2; pool 3 8; sum 4 7; mean 1 1");
  CHECK_CONTAINS(import_outcome(Scratch(), table + "Total,4,10").err,
                 "skipped the totals on line 4");
}

TEST_CASE("import finds the times by the units in their cells, or in a line of their own") {
  CHECK(imported_rows("| Config | Original | Optimized | Speedup |\n|---|---|---|---|\n"
                      "| N=8 | 0.040ms | 0.020ms | **2.00x** |") == "N=8 0.04 0.02");
  CHECK(imported_rows("Was;Alt;Neu\nconv;1:30;2 s\npool;failed;failed\nsin;1 ms;2 ms") ==
        "conv 90000 2000; sin 1 2");
  CHECK(imported_rows("Was;Alt;Neu\nconv;failed;2 ms\nsin;1 ms;2 ms") == "sin 1 2; conv 2");
  CHECK(imported_rows("Name,Inputs,old,new\n,,ms,us\nrelu,data=4,1,2000") == "relu:data=4 1 2");
}

TEST_CASE("import takes the column called old for base, wherever it stands") {
  CHECK(imported_rows("after (ms),before (ms),Name\n2,1,conv") == "conv 1 2");
  CHECK(imported_rows("Name,b (ms),a (ms)\nconv,2,1") == "conv 2 1");
  CHECK_CONTAINS(imported_rows("Name,old (ms),new (ms)\n,1,2"),
                 "f:1: no line below these headings has both a name and a time");
}

TEST_CASE("import never takes a rate for a time") {
  for (const char* table :
       {"| Backend | Kind | Bandwidth (GB/s) a | Bandwidth (GB/s) b |\n| CPU | add | 20 | 21 |",
        "Name,old,new\nconv,20 GB/s,21 GB/s", "Throughput in img/s\nName,old,new\nconv,20,21",
        "Name,old (iter/ms),new (iter/ms)\nconv,2,3", "Name,a items/us,b items/us\nconv,2,3",
        "Name,old (GFLOPS),new (GFLOPS)\nconv,20,21", "Name,old_ops_per_s,new_ops_per_s\nconv,2,3"})
    CHECK_CONTAINS(imported_rows(table), "is a rate");
  CHECK(imported_rows("Name,old (ms/step),new (ms/step)\nconv,1,2\n\n"
                      "Backend,old (GB/s),new (GB/s)\nadd op,20,21\nmul,20,21") == "conv 1 2");
  CHECK(imported_rows("Name,old/us,new (1.5) / ms\nconv,1000,2") == "conv 1 2");
  CHECK(imported_rows("Name,old (ms),new (ms)\nbandwidth,failed,failed\nconv,1,2") == "conv 1 2");
}

TEST_CASE("import says which columns it took, and --column chooses others") {
  CHECK(import_outcome(Scratch(), "Name;old (us);new;Speed\nconv;1,5;2 ms;3%").err ==
        "f: read 'old (us)' in us as base, 'new' in ms as new, with decimal commas, a row for each "
        "'Name'\n");
  const std::string three = "Name,a (ms),b (ms),c (ms)\nconv,1,2,3";
  CHECK(imported_rows(three, {"--column", "c", "--column", "2"}) == "conv 3 1");
  CHECK_CONTAINS(imported_rows(three, {"--column", "d"}), "has no column 'd'");
  const std::string statistics = "Name,Mean (ms),Median (ms)\nconv,1,2";
  CHECK_CONTAINS(imported_rows(statistics), "two builds, or two figures of one build");
  CHECK(imported_rows(statistics, {"--column", "median"}) == "conv 2");
}

TEST_CASE("import asks whether times that only rise are running totals") {
  for (const std::string name : {"train_time", "elapsed"}) {
    std::string log;
    for (int step = 1; step <= 4; ++step)
      log += fmt::format("step:{}0/40 train_loss:2.5 {}:{}ms\n", step, name, 200 * step);
    CHECK_CONTAINS(imported_rows(log), "running totals");
    CHECK(imported_rows(log, {"--step-times", "cumulative", "--steady", "0-2"}) ==
          "training_step:steady=0-2 20");
    CHECK(imported_rows(log, {"--step-times", "each", "--steady", "0-3"}) ==
          "training_step:steady=0-3 500");
  }
  CHECK_CONTAINS(imported_rows("Epoch,Time (s)\n1,10\n2,20\n3,31\n4,40"), "running totals");
}

TEST_CASE("a workbook or a model is refused by name") {
  using std::string_literals::operator""s;
  const Scratch scratch;
  for (const auto& [bytes, name] : NamedTexts{{"PK\3\4\x14\0\0\0xl/workbook.xml"s, "a workbook"},
                                              {"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "a workbook"},
                                              {"\x08\x09\x12\x07pytorch:\x02\n\x01", "ONNX model"},
                                              {"SQLite format 3\0"s, "a database"},
                                              {"\x1F\x8B\x08\0"s, "compressed"}}) {
    scratch.write("f.dat", bytes);
    for (const Words& verb :
         {Words{"import"}, Words{"history", "--file"}, Words{"list", "cases", "--suite"}})
      CHECK_CONTAINS(scratch.opdiff(verb + Words{"f.dat"}).err, name);
  }
}

TEST_CASE("import reads pytest-benchmark and early nvbench, and refuses JSON without a time") {
  CHECK(imported_rows(R"({"machine_info": {}, "benchmarks": [{"name": "test_a",
      "fullname": "t.py::test_a", "stats": {"min": 0.001, "median": 0.002, "mean": 0.003}}]})") ==
        "t.py::test_a 2");
  CHECK(imported_rows(R"json({"devices": [], "benchmarks": [{"name": "copy", "states": {"N=8": {
      "summaries": {"Average CPU Time (Cold)": {"value": {"value": "0.009"}},
                    "Average GPU Time (Cold)": {"value": {"value": "0.004"}}}}}}]})json") ==
        "copy:N=8 4");
  CHECK_CONTAINS(imported_rows(R"({"benchmarks": [{"name": "a", "metrics": {"ns": 5}}]})"),
                 "none of its rows has a time where Google Benchmark puts it");
}

TEST_CASE("import follows benchdnn's template") {
  CHECK(imported_rows("Template entries: perf,%engine%,%impl%,%name%,%dir%,%sdt%,%attr%,%desc%,"
                      "%Gops%,%-time%,%0time%\n"
                      "perf,engine,impl,name,dir,sdt,attr,desc,Gops,min_time,avg_time\n"
                      "perf,cpu,jit,,FWD_B,f32,,ic8oc4,0.1,1,1.5\n"
                      "perf,cpu,jit,,BWD_D,bf16,,ic8oc4,0.1,2,2.5\n") ==
        "--dir=FWD_B --sdt=f32 ic8oc4 1; --dir=BWD_D --sdt=bf16 ic8oc4 backward 2");
  CHECK(imported_rows("Output template: perf,%engine%,%name%,%dir%,%DESC%,%Gops%,%-time%\n"
                      "perf,cpu,,BWD_W,2,4,8,0.1,3") == "--dir=BWD_W 2,4,8 backward 3");
  CHECK(imported_rows("perf,cpu,jit,,BWD_D,f32,,ic8oc4,0.1,0.2,2,40,2.5,30") ==
        "--dir=BWD_D f32 ic8oc4 backward 2");
  CHECK_CONTAINS(imported_rows("Output template: perf,%prb%,%-Gflops%\nperf,--ip ic8oc4,20"),
                 "f:1: the template has no time");
}

TEST_CASE("import takes the median of benchdnn's runs in one file") {
  std::string with_template;
  std::string without;
  for (const char* time : {"1", "9", "2"}) {
    const std::string line = fmt::format("--mode=P --eltwise --dir=BWD_D 8x8,{},0.5\n", time);
    without += line;
    with_template += "Template entries: %prb%,%-time%,%-ctime%\nprb,min_time,min_ctime\n" + line +
                     "onednn_verbose,v1,info,cpu,nthr,4,2\ntotal perf: min(ms):1 avg(ms):1\n";
  }
  CHECK(imported_rows(with_template) == "--eltwise --dir=BWD_D 8x8 backward 2");
  CHECK_CONTAINS(imported_rows(without), "--eltwise --dir=BWD_D 8x8 backward 1;");
}

// The sanitizer keeps freed memory, so there the peak says nothing.
TEST_CASE("import keeps no copies of its rows" * doctest::skip(kIsSanitized)) {
  const Scratch scratch;
  const auto peak_kib = [&](int row_count) {
    std::string table = "Name,old (ms),new (ms)\n";
    for (int row = 0; row < row_count; ++row)
      table += fmt::format("benchmark_number_{},1,2\n", row);
    const std::string measure =
        "import resource, subprocess, sys\n"
        "subprocess.run(sys.argv[1:], capture_output=True, check=True)\n"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";
    const std::string program = OPDIFF_BINARY_DIR "/bin/opdiff";
    return std::stol(
        run_tool({{"python3", "-c", measure, program, "import", scratch.write("t.csv", table),
                   "--db", scratch.path() / "t.db", "--format", "csv"}})
            .output);
  };
  // A row takes about 1 KiB, for each of the two sides.
  CHECK(peak_kib(6000) - peak_kib(2000) < 3.5 * 4000);
}

std::string logged_matmul(const std::string& weights, const std::string& time_ms = "1") {
  return "onednn_verbose,v1,primitive,exec,cpu,matmul,brg,undef,src:f32::blocked:ab::f0 " +
         weights + " dst:f32::blocked:ab::f0,,,16x8:8x24," + time_ms + "\n";
}

TEST_CASE("a partition of the graph API counts in a log's time") {
  for (const std::string time_ms : {"1.5", "1,5"}) {
    const std::string log = logged_matmul("wei:f32::blocked:ab::f0", "0.5") +
                            "onednn_verbose,v1,graph,exec,cpu,7,sdp,a;b,,in0_f32:0,fpm:strict,"
                            "kernel,dnnl_backend," +
                            time_ms;
    const std::string yaml = import_outcome(Scratch(), log).out;
    CHECK_CONTAINS(yaml, "1 row for 1 call, 25.0% of the logged time");
    CHECK_CONTAINS(yaml, "graph API (1 call, 75.0% of the logged time");
  }
}

TEST_CASE("a log's packed and quantised weights are kept, or else listed") {
  for (const auto& [weights, remark] : NamedTexts{
           {"wei:u4::blocked:ab::f0", "weight_type: u4"},
           {"wei_f8_e4m3::blocked:ab::f0", "not mapped: matmul, as no case takes f8_e4m3 tensors"},
           {"wei:f32:a:sparse:packed::f0", "not mapped: matmul, as no case takes sparse tensors"},
           {"wei:bf16::blocked:ab::f0", "weight_type: bf16"},
           {"wei:f32::blocked:BA16a64b::f0", "weight_layout: BA16a64b"},
           {"wei:f32:a:blocked:BA16a64b::f0", "memory_format: library"},
           {"wei:f32:a:opaque:::f0", "memory_format: library"}}) {
    const std::string log = logged_matmul("wei:f32::blocked:ab::f0") + logged_matmul(weights);
    CHECK_CONTAINS(import_outcome(Scratch(), log).out, remark);
  }
}

TEST_CASE("a benchdnn line has the types of the logged call") {
  const auto line_for = [](const std::string& call) {
    return benchdnn_lines("onednn_verbose,exec,cpu," + call + ",0.5");
  };
  CHECK_CONTAINS(line_for("matmul,brg,undef,src:bf16::blocked:ab::f0 wei:bf16::blocked:ab::f0 "
                          "dst:f32::blocked:ab::f0,,,8x4:4x2"),
                 "--matmul --dt=bf16:bf16:f32 --stag");
  // benchdnn refuses --bia-dt beside a direction that has a bias of its own.
  CHECK_CONTAINS(line_for("inner_product,brg,backward_weights,src_bf16::blocked:ab:f0 "
                          "diff_wei_bf16::blocked:ab:f0 diff_bia_bf16::blocked:a:f0 "
                          "diff_dst_bf16::blocked:ab:f0,,,mb2ic4oc8"),
                 "--ip --dir=BWD_W --dt=bf16:bf16:bf16 --bia-dt=bf16 --stag");
  CHECK_CONTAINS(line_for("inner_product,brg,forward_inference,src_f32::blocked:ab:f0 "
                          "bia_f32::blocked:a:f0,attr-fpmath:bf16 ,,mb2ic4oc8"),
                 "--ip --attr-fpmath=bf16 --dir=FWD_I --bia-dt=f32 --stag");
  CHECK_CONTAINS(
      line_for("eltwise,jit,forward_training,data_f16::blocked:a:f0,,alg:eltwise_relu,8"),
      " --dt=f16 ");
  CHECK_CONTAINS(line_for("softmax,jit,forward_training,data_bf16::blocked:a:f0,,axis:0,8"),
                 " --sdt=bf16 --ddt=bf16 ");
  CHECK_CONTAINS(line_for("sum,jit,undef,src_bf16::blocked:a:f0 src_bf16::blocked:a:f0 "
                          "dst_bf16::blocked:a:f0,,,8"),
                 "--sum --sdt=bf16:bf16 --ddt=bf16 8");
}

}  // namespace
}  // namespace opdiff
