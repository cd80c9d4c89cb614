// The BLAS, MXNet and Python workers on real releases.
#include <set>

#include "harness/builds/releases.hpp"
#include "harness/machine/resources.hpp"
#include "operators/backends/mxnet/prepared_call.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/real_backends.hpp"

namespace opdiff {
namespace {

void check_release(const std::string& backend, const std::string& version,
                   const KnownBehaviour& known) {
  if (can_have_release(backend, version))
    check_random_cases({backend + "@" + version}, backend, known);
}

// With a call long enough for slices, in each way of timing.
void check_timing(const std::string& build) {
  for (const Words& mode :
       {Words{"--timing", "end-to-end", "--case", "dot:lhs=1200x1200,rhs=1200x1200"},
        Words{"--cold", "--case", "dot:lhs=64x64,rhs=64x64"}}) {
    const Comparison comparison =
        Scratch().stored_run(Words{"compare", build, build, "--budget", "1ms"} + mode);
    for (const RowResult& row : comparison.rows) {
      CHECK(row.failed_rounds == 0);
      CHECK(row.sides[kNew].call_ns > 0);
      CHECK(row.agreements.size() == (row.pass == Pass::forward ? 1 : 2));
    }
  }
}

const KnownBehaviour kBlas{{"f64"}, {{"*:*=f16*", "has no f16"}, {"*:*=bf16*", "has no bf16"}}};

TEST_CASE("OpenBLAS agrees with the reference on random cases") {
  check_release("openblas", "0.3.30", kBlas);
}
TEST_CASE("MKL agrees with the reference on random cases") {
  check_release("mkl", "2025.3.0", kBlas);
}

KnownBehaviour any_mxnet() {
  // MXNet adds the losses up in f16, which shows in a long batch.
  const std::string long_loss = "softmax_cross_entropy:data=2000x10,precision=f16";
  return {.axis_values = {"f64", "f16", "channels_last"},
          .refusals = {{"Convolution:*=channels_last*", "has no channels-last Convolution"},
                       {"Convolution:*=f16*", "FP16 gemm on cpu not implemented"},
                       {"FullyConnected:*=f16*", "float16 fully connected layer"},
                       {"dot|batch_dot|gram|dot_sum:*f16*", "only supports float32/float64"},
                       {"sum:data=2x2x2x2x2x2*", "sums over at most 5 axes"}},
          // It also takes no probability for less than 1e-8, which caps each loss at 18.4.
          .faults = {{long_loss, 0.05}, {"softmax_cross_entropy", 1, "with large magnitudes"}},
          .more_cases = {long_loss, "sum:data=2x2x2x2x2x2x2x2,axis=0x2x4x6"}};
}

KnownBehaviour mxnet_before_1_7() {
  KnownBehaviour known = any_mxnet();
  known.refusals.insert(known.refusals.end(),
                        {{"*:*=bf16*", "before 1.7, MXNet has no bf16"},
                         {"Convolution:*dilate=*x*x*", "does not dilate in three dimensions"},
                         {"matmul:*", "takes no vectors and does not broadcast"},
                         {"matmul:*=f16*", "only supports 32-bit and 64-bit floating point"}});
  return known;
}

TEST_CASE("MXNet 1.5.0 and the reference agree on random cases") {
  check_release("mxnet", "1.5.0", mxnet_before_1_7());
}
TEST_CASE("MXNet with MKL-DNN and the reference agree on random cases") {
  check_release("mxnet-mkl", "1.5.0", mxnet_before_1_7());
}
TEST_CASE("MXNet 1.4.1 and the reference agree on random cases") {
  KnownBehaviour known = mxnet_before_1_7();
  known.refusals.push_back({"Pooling:*=channels_last*", "has no channels-last Pooling"});
  // This release's softmaxes take their exponentials in f32.
  known.faults.push_back({"*softmax:*=f64*", 1e-6});
  check_release("mxnet", "1.4.1", known);
}
TEST_CASE("MXNet 1.9.1 and the reference agree on random cases") {
  KnownBehaviour known = any_mxnet();
  known.refusals.insert(known.refusals.end(),
                        {{"matmul:*f16*", "only supports float32/float64"},
                         {"Pooling|sgd_update|softmax_cross_entropy:*=bf16*", "Unknown type enum"},
                         {"Pooling:*pad=*", "takes no padding as wide as the kernel"},
                         {"Pooling:*", "takes no such windows"}});
  // MXNet's own Python package gives this wrong gradient too, for a stretched inner batch axis.
  known.more_cases.emplace_back("matmul:lhs=11x1x13x7,rhs=11x7x7x7");
  known.faults.push_back({known.more_cases.back(), 5});
  // The gradient of this average, whose last windows overhang the data, is off by half.
  known.faults.push_back(
      {"Pooling:data=1x1x7x10,kernel=2x3,pool_type=avg,pooling_convention=full,*", 0.51});
  check_release("mxnet", "1.9.1", known);
}

TEST_CASE("an error in MXNet is a refusal only where it names a known limit") {
  using mxnet::refuse_if_known_limit;
  CHECK_THROWS_AS(refuse_if_known_limit("Unknown type enum 12", ElementType::bf16), Unsupported);
  CHECK_NOTHROW(refuse_if_known_limit("Unknown type enum 0", ElementType::f32));
  for (const ElementType type : {ElementType::f64, ElementType::bf16, ElementType::f16})
    CHECK_NOTHROW(refuse_if_known_limit("Check failed: shape_assign", type));
}

// The Python worker applies a temperature as a step of its own, whose result is rounded to f16.
const LibraryFault kRoundedLogits{"softmax:*temperature=0.1,precision=f16*", 0.02};

TEST_CASE("PyTorch agrees with the reference on random cases") {
  check_release("torch", "2.14.1",
                {.axis_values = {"f64", "bf16", "f16", "channels_last"},
                 .refusals = {{"LayerNorm|RMSNorm|GroupNorm:*affine=shift*", "with affine=shift"},
                              {"RMSNorm:*affine=both*", "with affine=both"}},
                 .faults = {kRoundedLogits}});
}
TEST_CASE("TensorFlow agrees with the reference on random cases") {
  // TensorFlow's convolutions keep some sums in 16 bits, which shows in a long one.
  const std::string long_sums =
      "Convolution:data=8x16x19x19,kernel=3x3,num_filter=8,precision=bf16";
  check_release("tensorflow", "2.21.0",
                {.axis_values = {"f64", "bf16", "f16", "channels_last"},
                 .refusals = {{"BatchNorm:*=f64*", "double is not in the list of allowed values"},
                              {"Convolution:*dilate=*", "takes strides or dilation, not both"},
                              {"Convolution:*num_group=*", "has no groups in three dimensions"},
                              {.cases = "Convolution:*num_group=*",
                               .reason = "Gradients for grouped convolutions",
                               .depends_on_cpu = true}},
                 .faults = {kRoundedLogits, {"Convolution:*f16*", 0.25}},
                 .more_cases = {long_sums}});
}
TEST_CASE("Paddle agrees with the reference on random cases") {
  check_release(
      "paddle", "3.3.1",
      {.axis_values = {"f64", "channels_last"},
       .refusals = {{"*:*f16*", "float16) of kernel"},
                    {"Pooling:*=channels_last*", "no channels-last Pooling in one dimension"},
                    {"BatchNorm:*", "where a channel has one element"}},
       // Paddle's pooling has f32 constants, such as an average's factor in backward.
       // It also takes no logit for more than 64 below the largest.
       .faults = {{"Pooling:*=f64*", 1e-7},
                  {"log_softmax", 1, "with large magnitudes"},
                  {"softmax_cross_entropy", 1, "with large magnitudes"}}});
}

TEST_CASE("an error in PyTorch fails its row, unless it says that the row's type is missing") {
  if (!can_have_release("torch", "2.14.1")) return;
  const Scratch scratch;
  scratch.write("sitecustomize.py", R"(import torch
def sin(tensor): raise RuntimeError("sin not implemented for 'Half'")
torch.sin = sin
)");
  scratch.opdiff({"check", "torch:" + install_release("torch", "2.14.1").string(), "--env",
                  "PYTHONPATH=" + scratch.path().string(), "--pass", "forward", "--case",
                  "sin:data=4", "--case", "sin:data=4,precision=bf16", "--case",
                  "sin:data=4,precision=f16"});
  std::vector<Verdict> verdicts;
  for (const RowResult& row : scratch.latest_run().rows) verdicts.push_back(row.verdict);
  CHECK(verdicts == std::vector{Verdict::failed, Verdict::failed, Verdict::unsupported});
}

TEST_CASE("MXNet is timed in every mode") {
  if (can_have_release("mxnet", "1.5.0")) check_timing("mxnet@1.5.0");
}

TEST_CASE("PyTorch is timed in every mode from the user's own environment") {
  if (can_have_release("torch", "2.14.1"))
    check_timing("torch:" + install_release("torch", "2.14.1").string());
}

#if defined(__x86_64__)
TEST_CASE("a BLAS library's core type is its kernel and the variable is recorded") {
  if (!can_have_release("openblas", "0.3.30")) return;
  const Path library = install_release("openblas", "0.3.30") / "lib/libopenblas.so.0";
  const Scratch scratch;
  scratch.opdiff({"check", "blas:" + library.string(), "--case", "dot:lhs=4,rhs=4"},
                 {{"OPENBLAS_CORETYPE", "Nehalem"}});
  const Comparison comparison = scratch.latest_run();
  CHECK(comparison.rows.at(0).sides[kBase].kernel == "Nehalem");
  CHECK(comparison.run.builds[kBase].version == "0.3.30");
  CHECK(Params(comparison.run.builds[kBase].environment).text("OPENBLAS_CORETYPE") == "Nehalem");
}
#endif

TEST_CASE("a BLAS library is refused behind a preloaded one or under another's name") {
  if (!can_have_release("openblas", "0.3.30") || !can_have_release("openblas", "0.3.21")) return;
  const std::string other = install_release("openblas", "0.3.21") / "lib/libopenblas.so.0";
  const Scratch scratch;
  const Words small = {"--case", "dot:lhs=4,rhs=4"};
  const CommandResult preloaded =
      scratch.opdiff(Words{"check", "openblas@0.3.30", "--env", "LD_PRELOAD=" + other} + small);
  CHECK(preloaded.exit_code == 2);
  CHECK_CONTAINS(preloaded.err, "its worker loaded " + other);
  const CommandResult misnamed = scratch.opdiff(Words{"check", "mkl:" + other} + small);
  CHECK(misnamed.exit_code == 2);
  CHECK_CONTAINS(misnamed.err, "is not mkl; name it as blas:PATH");
}

void check_many_axes(const std::string& backend, const std::string& version) {
  if (!can_have_release(backend, version)) return;
  const Scratch scratch;
  scratch.opdiff({"check", backend + "@" + version, "--case",
                  "broadcast_mul:lhs=2x1x3x1x2x1x2x1,rhs=1x2x1x3x1x2x1x2"});
  CHECK(scratch.latest_run().rows.at(0).verdict == Verdict::unsupported);
}
TEST_CASE("a broadcast over more axes than MXNet takes is unsupported") {
  check_many_axes("mxnet", "1.5.0");
}
TEST_CASE("a broadcast over more axes than TensorFlow takes is unsupported") {
  check_many_axes("tensorflow", "2.21.0");
}

// Left to the scheduler, a pool's threads settle differently in each process.
void check_pinned_pool(const std::string& backend, const std::string& version, bool main_works) {
  if (own_resources().cpus.size() < 2) return report_skip("pinning needs two CPUs");
  if (!can_have_release(backend, version)) return;
  const Comparison comparison = Scratch().stored_run(
      {"check", backend + "@" + version, "--case", "relu:data=4", "--threads", "2"});
  const Words masks =
      split(Params(comparison.run.builds.at(kBase).details).text("thread_cpus"), ' ');
  REQUIRE(masks.size() > 1);
  const Words both = split(masks.front(), ',');
  REQUIRE(both.size() == 2);
  CHECK(std::set(masks.begin() + 1, masks.end()) ==
        std::set(both.begin() + (main_works ? 1 : 0), both.end()));
}
TEST_CASE("PyTorch's pool is pinned beside the main thread") {
  check_pinned_pool("torch", "2.14.1", true);
}
TEST_CASE("Paddle's pool is pinned beside the main thread") {
  check_pinned_pool("paddle", "3.3.1", true);
}
TEST_CASE("TensorFlow's pool is pinned to every CPU, since the main thread waits for it") {
  check_pinned_pool("tensorflow", "2.21.0", false);
}

TEST_CASE("a path that holds no such library is refused with a remedy") {
  const Scratch scratch;
  scratch.write("notes.txt", "no library");
  const std::string other_library = OPDIFF_BINARY_DIR "/libexec/opdiff/libeviction.so";
  for (const auto& [build, remedy] :
       NamedTexts{{"blas:.", "name the library's file or its prefix"},
                  {"blas:notes.txt", "name a shared library"},
                  {"blas:" + other_library, "has no cblas_sgemm"},
                  {"mxnet:.", "there is no libmxnet.so"},
                  {"mxnet:" + other_library, "has no MXImperativeInvoke"},
                  {"torch:.", "there is no bin/python"}}) {
    const CommandResult outcome = scratch.opdiff({"check", build, "--suite", "quick"});
    CHECK(outcome.exit_code == 2);
    CHECK_CONTAINS(outcome.err, remedy);
  }
}

}  // namespace
}  // namespace opdiff
