// The unchanged backend on tests/cuda/standin, and linked against NVIDIA's libraries.
#include "harness/builds/cuda.hpp"

#include <cmath>

#include "harness/builds/places.hpp"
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
  CHECK(side.kernel == "cublasLt:algo7:tile1:stages1:splitk1:reduction1:swizzle1:option1:cluster3");
  CHECK(warm.rows[0].notes.empty());
  const Params details(warm.run.builds[kNew].details);
  CHECK(details.text("gpu") == "CPU stand-in 1");
  CHECK(details.text("memory_clock") == "1400 MHz");
  CHECK(details.text("sm_clock") == "700 MHz");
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
  CHECK_CONTAINS(
      note_of(compared(kSmallProduct + Words{"--new-env", "STANDIN_CAPPED=1"}).rows.at(0),
              NoteKind::disturbed),
      "of new, cuda:1 was throttled (power cap)");
}

TEST_CASE("a stream that cannot be held is timed without the hold and the row says so") {
  if (!has_standin()) return;
  for (const char* cause : {"CUDA_LAUNCH_BLOCKING=1", "STANDIN_WAITS=matmul"}) {
    const RowResult row = compared(kSmallProduct + Words{"--new-env", cause}).rows.at(0);
    CHECK_CONTAINS(note_of(row, NoteKind::disturbed), "of new, the stream could not be held");
    // A launch takes 25 us, and a hold that times out 200 ms.
    CHECK(row.sides[kNew].call_ns.value() < 60'000);
  }
}

TEST_CASE("a call of many steps is held in parts") {
  if (!has_standin()) return;
  BuildSpec spec = parse_build(kStandin);
  spec.device = "cuda";
  Testbed testbed(prepare_builds({spec}), {});
  std::vector<TensorSpec> tensors = {{"x", {5}}};
  std::vector<ProgramCall> calls;
  for (int call = 0; call < 50; ++call) {
    tensors.push_back({"y" + std::to_string(call), {5}, Role::output});
    calls.push_back({"sin:data=5", Pass::forward, {"x"}, {tensors.back().name}});
  }
  const auto worker = spawn_worker(testbed, kBase, 1);
  worker->prepare({testbed.arena.place("list", tensors), calls});
  CHECK(static_cast<double>(worker->time_batches_ns({.timing = Timing::kernel}, 0).front()) ==
        doctest::Approx(50 * 10'000).epsilon(1e-4));
}

RowResult checked(const std::string& case_text, const Words& more = {}) {
  return Scratch()
      .stored_run(Words{"check", kStandin, "--device", "cuda", "--case", case_text} + more)
      .rows.back();
}

TEST_CASE("a broken installation of cuDNN fails the row and is no refusal") {
  if (!has_standin()) return;
  const std::string pooling = "Pooling:data=2x3x8x8,kernel=2x2";
  const SideResult broken =
      compared(Words{"--case", pooling, "--new-env", "STANDIN_STATUS=3009"} + kSmallProduct)
          .rows.at(0)
          .sides[kNew];
  CHECK(broken.status == Status::failed);
  CHECK_CONTAINS(broken.reason, "(the stand-in was told to); install a whole cuDNN");
  CHECK(checked(pooling, {"--env", "STANDIN_STATUS=3002"}).sides[kBase].kernel ==
        "opdiff:pool_gradient");
}

TEST_CASE("cuDNN is called as PyTorch calls it") {
  if (!has_standin()) return;
  CHECK_CONTAINS(checked("BatchNorm:data=4x8x3x3,memory_format=channels_last").sides[kBase].kernel,
                 "cudnnBatchNormalizationBackwardEx:spatial_persistent");
  const RowResult row = checked("Convolution:data=2x4x5x5,kernel=3x3,num_filter=4,precision=f16");
  CHECK(row.verdict == Verdict::ok);
  CHECK_CONTAINS(row.sides[kBase].kernel,
                 "BackwardData:algo1:tensor_op + cudnnConvolutionBackwardFilter:algo1 + ");
  CHECK(checked("FullyConnected:data=5x7,num_hidden=1", {"--pass", "forward"}).verdict ==
        Verdict::ok);
}

const std::string kConvolution = "Convolution:data=1x4x5x5,kernel=3x3,num_filter=4";

TEST_CASE("only Winograd's algorithm gets a wider tolerance") {
  if (!has_standin()) return;
  const RowResult usual = checked(kConvolution);
  const RowResult row = checked(kConvolution, {"--env", "STANDIN_WINOGRAD=1"});
  CHECK(row.verdict == Verdict::ok);
  CHECK(row.sides[kBase].error > usual.tolerance);
  CHECK(row.tolerance == doctest::Approx(8 * usual.tolerance).scale(0));
  CHECK_CONTAINS(note_of(row, NoteKind::weak_check), "8 times the usual one");
}

TEST_CASE("a workspace that grew is noted, also where the workers are too slow to start anew") {
  if (!has_standin()) return;
  const Scratch scratch;
  const Path slow =
      scratch.write("slow", "#!/bin/sh\nsleep 0.3\nexec " + kStandin.substr(7) + "\n");
  std::filesystem::permissions(slow, std::filesystem::perms::owner_all);
  Words command = {"compare",   "worker:" + slow.string(), kStandin, "--device", "cuda",
                   "--new-env", "STANDIN_WORKSPACE=40",    "--pass", "forward",  "--budget",
                   "1ms"};
  for (int count = 1; count <= 110; ++count)
    command = command + Words{"--case", "relu:data=" + std::to_string(count)};
  const RowResult row = scratch.stored_run(command + Words{"--case", kConvolution}).rows.back();
  CHECK_CONTAINS(note_of(row, NoteKind::memory_grew), "device memory grew: 4");
  CHECK(figure_of(row.sides[kNew], kDeviceMemory).value() == doctest::Approx(40e6));
}

TEST_CASE("the GPU's file stays open between rounds") {
  if (!has_standin()) return;
  const Scratch scratch;
  const Path file = std::filesystem::canonical(scratch.write("nvidia3", ""));
  const auto is_open = [&] {
    return std::ranges::any_of(entries_of("/proc/self/fd"), [&](const Path& link) {
      std::error_code ignored;
      return std::filesystem::read_symlink(link, ignored) == file;
    });
  };
  BuildSpec spec = parse_build(kStandin);
  spec.device = "cuda";
  spec.environment = {{"STANDIN_GPU_FILE", file}};
  std::optional<Testbed> testbed(std::in_place, prepare_builds({spec}), Settings());
  CHECK(is_open());
  testbed.reset();
  CHECK(!is_open());
}

TEST_CASE("shards and nights on another model of GPU say so") {
  if (!has_standin()) return;
  const Scratch scratch;
  for (const std::string shard : {"1", "2"}) {
    scratch.opdiff(Words{"compare", kStandin, kStandin, "--timing", "kernel", "--device",
                         shard == "1" ? "cuda:0" : "cuda:1", "--shard", shard + "/2", "--db",
                         shard + ".db"} +
                   kSmallProduct);
  }
  const std::string merged = scratch.opdiff({"merge", "1.db", "2.db"}).out;
  CHECK_CONTAINS(merged, "shard 2 ran on another processor");
  CHECK_CONTAINS(merged, "stand-in 1");
  const auto night = [&](const std::string& day, const std::string& device) {
    return scratch
        .opdiff(Words{"nightly", "gpu", kStandin, kStandin, "--rev", day, "--timing", "kernel",
                      "--date", day, "--device", device} +
                kSmallProduct)
        .out;
  };
  night("2026-01-01", "cuda:0");
  CHECK(night("2026-01-02", "cuda:0").find("processor changed") == std::string::npos);
  CHECK_CONTAINS(night("2026-01-03", "cuda:1"), "processor changed");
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
  CHECK(loaded.contains("libnvrtc.so.13"));
  CHECK(std::ranges::any_of(
      loaded, [](auto& each) { return each.first.starts_with("libnvrtc-builtins.so"); }));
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
