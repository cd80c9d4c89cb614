// The unchanged backend on tests/cuda/standin, and linked against NVIDIA's libraries.
#include "harness/builds/cuda.hpp"

#include <cmath>

#include "harness/workers/testbed.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/real_backends.hpp"

namespace opdiff {
namespace {

const std::string kStandin = "worker:" OPDIFF_BINARY_DIR "/tests/cuda-standin-worker";

bool has_standin() {
  if (std::filesystem::exists(kStandin.substr(kStandin.find(':') + 1))) return true;
  report_skip("the stand-in needs the headers of CUDA and cuDNN");
  return false;
}

Comparison compared(const Words& more) {
  return Scratch().stored_run(Words{"compare", kStandin, kStandin, "--device", "cuda:1", "--timing",
                                    "kernel", "--pass", "forward"} +
                              more);
}

const Words kSmallProduct = {"--case", "dot:lhs=4x3,rhs=3x2"};

TEST_CASE("on the stand-in cuda agrees with the reference on random cases") {
  if (!has_standin()) return;
  const std::string with_own_kernels =
      "BatchNorm|Pooling|matmul|broadcast_mul|elemwise_add|add_n|sum|sin|log_softmax|softmax|"
      "softmax_cross_entropy|sgd_update";
  check_random_cases({kStandin, "--device", "cuda"}, "cuda",
                     {.axis_values = {"f64", "bf16", "f16", "channels_last"},
                      .refusals = {{"BatchNorm:*cudnn_off=true*", "has only cuDNN's BatchNorm"},
                                   {"Pooling:*=channels_last*", "which has no channels-last"},
                                   {with_own_kernels + ":*f[16][64]*",
                                    "the cuda backend's own, and those are for f32"},
                                   {"dot_sum:*f16*", "f16 add_n"},
                                   {"dot_sum:*=f64*", "has no f64 add_n"}},
                      .more_cases = {"BatchNorm:data=4x3,cudnn_off=true"}});
}

TEST_CASE("on the stand-in cuda passes the odd cases of gpu-check") {
  if (!has_standin()) return;
  const std::string suite = OPDIFF_SOURCE_DIR "/tools/gpu/cases.yaml";
  const Comparison comparison =
      Scratch().stored_run({"check", kStandin, "--device", "cuda:1", "--suite", suite});
  for (const RowResult& row : comparison.rows)
    CHECK_MESSAGE(row.verdict == Verdict::ok, (row.case_text + ": " + row.sides[kBase].reason));
}

TEST_CASE("kernel time leaves launching out and cold calls find L2 flushed") {
  if (!has_standin()) return;
  const Comparison warm = compared(kSmallProduct);
  const SideResult& side = warm.rows.at(0).sides[kNew];
  CHECK(side.call_ns.value() == doctest::Approx(10'000).epsilon(1e-4));
  CHECK(figure_of(side, kKernelTime).value() == doctest::Approx(10'000).epsilon(1e-4));
  CHECK(side.kernel == "cublasLt:algo7:tile1:stages1:splitk1");
  CHECK(warm.rows[0].notes.empty());
  const Params details(warm.run.builds[kNew].details);
  CHECK(details.text("gpu") == "CPU stand-in 1");
  CHECK(details.text("memory_clock") == "1400 MHz");
  CHECK(compared(kSmallProduct + Words{"--cold"}).rows.at(0).sides[kNew].call_ns.value() ==
        doctest::Approx(20'000).epsilon(1e-4));
}

TEST_CASE("throttled rounds are counted and shown") {
  if (!has_standin()) return;
  const RowResult row =
      compared(kSmallProduct + Words{"--new-env", "STANDIN_THROTTLE=0x25"}).rows.at(0);
  CHECK(row.verdict == Verdict::same);
  CHECK(note_of(row, NoteKind::disturbed) ==
        "in 8 of 8 rounds of new, cuda:1 was throttled to 700 MHz (power cap, temperature)");
}

TEST_CASE("a sticky error or a full GPU costs one row") {
  if (!has_standin()) return;
  const Comparison comparison = compared(
      Words{"--case", "log_softmax:data=4x3", "--case", "broadcast_mul:lhs=2000x1,rhs=2000",
            "--new-env", "STANDIN_FAULT=softmax", "--new-env", "STANDIN_MEGABYTES=40"} +
      kSmallProduct);
  CHECK_CONTAINS(comparison.rows.at(0).sides[kNew].reason, "illegal memory access");
  CHECK_CONTAINS(comparison.rows.at(1).sides[kNew].reason,
                 "could not allocate 17 MB: out of memory");
  CHECK(comparison.rows.at(2).verdict == Verdict::same);
}

TEST_CASE("TF32 is used only where the case asks") {
  if (!has_standin()) return;
  const Comparison comparison = Scratch().stored_run(
      {"check", kStandin, "--device", "cuda", "--pass", "forward", "--case",
       "dot:lhs=30x99,rhs=99x30", "--case", "dot:lhs=30x99,rhs=99x30,precision=tf32"});
  CHECK(comparison.rows.at(0).sides[kBase].error < 1e-6);
  CHECK(comparison.rows.at(1).sides[kBase].error > 1e-4);
  CHECK(comparison.rows.at(1).verdict == Verdict::ok);
}

TEST_CASE("a CPU against a GPU is an ordinary comparison and a missing GPU is named") {
  if (!has_standin()) return;
  const Words command =
      Words{"compare", "reference", kStandin, "--budget", "1ms", "--details", "--new-device"};
  CHECK_CONTAINS(Scratch().opdiff(command + Words{"cuda"} + kSmallProduct).out,
                 "kernel time 10.00 us, call time ");
  CHECK_CONTAINS(Scratch().opdiff(command + Words{"cuda:2"} + kSmallProduct).err,
                 "the last GPU here is cuda:1");
}

TEST_CASE("products on two GPUs are summed on the host and used again on one") {
  if (!has_standin()) return;
  BuildSpec spec = parse_build(kStandin);
  spec.device = "cuda";
  Testbed testbed(prepare_builds({spec}), {});
  const std::string product = "dot:lhs=5,rhs=5,transpose_a=false,transpose_b=false";
  const Program program{
      testbed.arena.place("list", {{"x", {5}},
                                   {"y", {5}},
                                   {"xx", {1}, Role::output},
                                   {"yy", {1}, Role::output},
                                   {"sum", {1}, Role::output},
                                   {"result", {1}, Role::output}}),
      {{product, Pass::forward, {"x", "x"}, {"xx"}, "cuda:0"},
       {product, Pass::forward, {"y", "y"}, {"yy"}, "cuda:1"},
       {"add_n", Pass::forward, {"xx", "yy"}, {"sum"}, "cpu"},
       {"broadcast_mul:lhs=1,rhs=1", Pass::forward, {"sum", "xx"}, {"result"}, "cuda:1"}}};
  const auto worker = spawn_worker(testbed, kBase, 1);
  worker->prepare(program);
  testbed.arena.reset_written("list", program);
  worker->upload();
  worker->time_batches_ns({.timing = Timing::kernel}, 0);
  worker->download();
  const auto sum_of_squares = [&](std::size_t index) {
    const TensorView view = testbed.arena.view(program.tensors[index]);
    return 5 * std::pow(root_mean_square(view.values().widened()), 2);
  };
  CHECK(testbed.arena.view(program.tensors[5]).values()[0] ==
        doctest::Approx((sum_of_squares(0) + sum_of_squares(1)) * sum_of_squares(0)));
}

// The loader lists what it would load, and runs nothing.
NativeLibrary check_linking(const std::string& build) {
  NativeLibrary native = find_cuda(parse_build(build));
  const ToolResult listing =
      run_tool({{compile_worker(build, native)},
                {{"LD_TRACE_LOADED_OBJECTS", "1"}, {"LD_LIBRARY_PATH", "/usr/local/cuda/lib64"}}});
  std::map<std::string, Path> loaded;
  for (const std::string& line : split(listing.output, '\n')) {
    const Words words = split(trim(line), ' ');
    if (words.size() == 4) loaded[words[0]] = std::filesystem::canonical(words[2]);
  }
  CHECK(native.further_libraries.size() >= 10);
  for (const Path& library : native.further_libraries)
    CHECK(loaded[library.filename()] == std::filesystem::canonical(library));
  return native;
}

bool has_cuda_13() {
  const std::vector<Condition> needs = diagnose_cuda();
  if (needs.size() == 4 && needs[2].remedy.empty() && needs[3].state.ends_with(".13")) return true;
  report_skip("linking needs CUDA 13 and cuDNN");
  return false;
}

TEST_CASE("the cuda worker links against the system's libraries") {
  if (has_cuda_13()) check_linking("cuda");
}

TEST_CASE("the cuda worker links against another cuDNN and the system's cuBLAS") {
  if (has_cuda_13() && can_have_release("cudnn-cu13", "9.12.0"))
    CHECK_CONTAINS(check_linking("cuda@cudnn=9.12.0").library, "cudnn-cu13-9.12/");
}

TEST_CASE("a worker that lacks one of its build's libraries is refused") {
  Build build = prepare_builds({parse_build("reference")}).front();
  build.further_libraries = {OPDIFF_BINARY_DIR "/libexec/opdiff/libeviction.so"};
  CHECK_REFUSED(Testbed({build}, {}), "its worker loaded nothing for");
  build.spec.environment = {{"LD_PRELOAD", build.further_libraries[0]}};
  CHECK_NOTHROW(Testbed({build}, {}));
  const Scratch scratch;
  build.spec.environment[0].second +=
      " " + scratch.write("libeviction.so.1", read_file(build.further_libraries[0])).string();
  CHECK_REFUSED(Testbed({build}, {}), "libeviction.so.1 for");
}

TEST_CASE("without a toolkit one line says what is missing") {
  const Scratch scratch;
  const CommandResult outcome =
      scratch.opdiff({"compare", "cuda", "cuda"}, {{"CUDA_HOME", scratch.path()}});
  CHECK(outcome.exit_code == 2);
  CHECK_CONTAINS(outcome.err, "no CUDA toolkit; install one");
  CHECK(split(trim(outcome.err), '\n').size() == 1);
}

}  // namespace
}  // namespace opdiff
