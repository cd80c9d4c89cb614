// The BLAS, MXNet and Python workers on real releases.
#include "harness/builds/releases.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/real_backends.hpp"

namespace opdiff {
namespace {

void check_release(const std::string& backend, const std::string& version,
                   const Words& axis_values = {"f64"}, const Words& library_faults = {}) {
  if (!can_have_release(backend, version)) return;
  check_random_cases({backend + "@" + version}, backend);
  check_random_axes({backend + "@" + version}, axis_values, library_faults);
}

// MXNet adds the losses up in f16.
constexpr const char* kShortLoss = "softmax_cross_entropy:*=f16*";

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

TEST_CASE("OpenBLAS agrees with the reference on random cases") {
  check_release("openblas", "0.3.30");
}
TEST_CASE("MKL agrees with the reference on random cases") {
  check_release("mkl", "2025.3.0");
}
TEST_CASE("MXNet 1.5.0 and the reference agree on random cases") {
  check_release("mxnet", "1.5.0", {"f64", "f16", "channels_last"}, {kShortLoss});
}
TEST_CASE("MXNet 1.4.1 and the reference agree on random cases") {
  // Its softmaxes take their exponentials in f32.
  check_release("mxnet", "1.4.1", {"f64", "f16"}, {kShortLoss, "*softmax:*=f64*"});
}
TEST_CASE("MXNet 1.9.1 and the reference agree on random cases") {
  // Its own Python package gives this wrong gradient too, for a stretched inner batch axis.
  if (can_have_release("mxnet", "1.9.1"))
    check_random_cases({"mxnet@1.9.1"}, "mxnet", {"matmul:lhs=11x1x13x7,rhs=11x7x7x7 backward"});
}
TEST_CASE("MXNet with MKL-DNN and the reference agree on random cases") {
  check_release("mxnet-mkl", "1.5.0", {"f64", "f16"}, {kShortLoss});
}
TEST_CASE("PyTorch agrees with the reference on random cases") {
  check_release("torch", "2.14.1", {"f64", "bf16", "f16", "channels_last"});
}
TEST_CASE("TensorFlow agrees with the reference on random cases") {
  // Its convolutions keep some sums in 16 bits.
  check_release("tensorflow", "2.21.0", {"f64", "bf16", "f16", "channels_last"},
                {"Convolution:*f16*"});
}
TEST_CASE("Paddle agrees with the reference on random cases") {
  // Its pooling has f32 constants: the lowest maximum, and an average's factor in backward.
  check_release("paddle", "3.3.1", {"f64", "channels_last"}, {"Pooling:*=f64*"});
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
  const Outcome preloaded =
      scratch.opdiff(Words{"check", "openblas@0.3.30", "--env", "LD_PRELOAD=" + other} + small);
  CHECK(preloaded.exit_code == 2);
  CHECK_CONTAINS(preloaded.err, "its worker loaded " + other);
  const Outcome misnamed = scratch.opdiff(Words{"check", "mkl:" + other} + small);
  CHECK(misnamed.exit_code == 2);
  CHECK_CONTAINS(misnamed.err, "is not mkl; name it as blas:PATH");
}

TEST_CASE("a broadcast over more axes than a library takes is unsupported") {
  for (const auto& [backend, version] : NamedTexts{{"mxnet", "1.5.0"}, {"tensorflow", "2.21.0"}}) {
    if (!can_have_release(backend, version)) continue;
    const Scratch scratch;
    scratch.opdiff({"check", backend + "@" + version, "--case",
                    "broadcast_mul:lhs=2x1x3x1x2x1x2x1,rhs=1x2x1x3x1x2x1x2"});
    CHECK(scratch.latest_run().rows.at(0).verdict == Verdict::unsupported);
  }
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
    const Outcome outcome = scratch.opdiff({"check", build, "--suite", "quick"});
    CHECK(outcome.exit_code == 2);
    CHECK_CONTAINS(outcome.err, remedy);
  }
}

}  // namespace
}  // namespace opdiff
