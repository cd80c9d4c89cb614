#include <algorithm>

#include "harness/accuracy/accuracy.hpp"
#include "harness/accuracy/first_call.hpp"
#include "harness/builds/onednn.hpp"
#include "harness/builds/releases.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/real_backends.hpp"

namespace opdiff {
namespace {

const Refusal kEmptyWindow{"Pooling:*", "no windows that hold only padding"};
const KnownBehaviour kOnEveryAxis{{"channels_last", "library"},
                                  {kEmptyWindow,
                                   {"*:*=f64*", "oneDNN has no f64 on the CPU"},
                                   {.cases = "*:*f16*",
                                    .reason = "could not create a primitive descriptor",
                                    .depends_on_cpu = true},
                                   {.cases = "Pooling:*f16*",
                                    .reason = "could not create a descriptor for a pooling",
                                    .depends_on_cpu = true}}};

KnownBehaviour before_release_3(KnownBehaviour known) {
  known.missing_operators = {"Attention", "GroupNorm", "RMSNorm"};
  known.refusals.push_back({"Activation:*", "oneDNN has no "});
  return known;
}

TEST_CASE("the system's oneDNN agrees with the reference on random cases") {
  check_random_cases({"onednn"}, "onednn", before_release_3(kOnEveryAxis));
}

// Unlike the releases around it, 3.12 refuses arguments that a primitive does not use.
TEST_CASE("oneDNN 3.12 agrees with the reference on random cases") {
  if (can_have_release("onednn", "3.12"))
    check_random_cases({"onednn@3.12"}, "onednn",
                       {.refusals = {kEmptyWindow}, .faults = onednn_faults()});
}

TEST_CASE("oneDNN 2.3 agrees with the reference on random cases") {
  if (can_have_release("onednn", "2.3"))
    check_random_cases({"onednn@2.3"}, "onednn", before_release_3({.refusals = {kEmptyWindow}}));
}

TEST_CASE("oneDNN 3.13.4 agrees with the reference on random cases") {
  if (!can_have_release("onednn", "3.13.4")) return;
  KnownBehaviour known = kOnEveryAxis;
  known.refusals.push_back({"Attention:*f16*", "has no fused Attention", true});
  known.faults = onednn_faults();
  check_random_cases({"onednn@3.13.4"}, "onednn", known);
}

// Spoils each output in turn: all of it by 1%, then its last element alone by its typical size.
void check_spoilt_outputs(const Row& row, const Expectation& expectation,
                          const TensorValues& outputs) {
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    const Values right = outputs[index].widened();
    if (std::all_of(right.begin(), right.end(), [](double value) { return value == 0; })) continue;
    std::vector<float> spoilt(right.begin(), right.end());
    TensorValues with_spoilt = outputs;
    with_spoilt[index] = spoilt;
    float* const values = spoilt.data();
    const std::size_t count = spoilt.size();
    values[count - 1] += static_cast<float>(root_mean_square(
        {right.begin(), right.begin() + std::min<std::ptrdiff_t>(std::ssize(right), 999)}));
    CHECK_FALSE(assess(row, expectation, with_spoilt).fault.empty());
    values[count - 1] = static_cast<float>(right.back());
    for (std::size_t i = 0; i < count; ++i) values[i] *= 1.01F;
    CHECK_FALSE(assess(row, expectation, with_spoilt).fault.empty());
  }
}

TEST_CASE("on every default case oneDNN is right and an error of 1% or in one element is wrong") {
  const int threads = default_threads(own_resources());
  Testbed testbed(prepare_builds({parse_build("onednn")}), {});
  for (const Row& row : rows_of(select_cases({}), threads, own_resources())) {
    CAPTURE(row.case_text);
    const Program program = testbed.arena.program_for(row);
    make_first_call(testbed, *spawn_worker(testbed, kBase, threads), row, program);
    std::vector<TensorView> views;
    TensorValues inputs;
    TensorValues outputs;
    for (const PlacedTensor& tensor : program.tensors) {
      (tensor.spec.role == Role::output ? outputs : inputs)
          .push_back(views.emplace_back(testbed.arena.view(tensor)).values());
    }
    const Expectation expectation = expect_from_reference(row, inputs);
    CHECK(assess(row, expectation, outputs).fault == "");
    // Where every result is 0 there is nothing to be 1% off, and the report says so.
    if (row.caveat.empty()) check_spoilt_outputs(row, expectation, outputs);
  }
}

TEST_CASE("reference kernels are marked, and the suite of layouts runs on none") {
  if (!can_have_release("onednn", "3.13.4")) return;
  const std::string plain = "broadcast_mul:lhs=4x1x5,rhs=1x3x1";
  const Comparison comparison = Scratch().stored_run(
      {"check", "onednn@3.13.4", "--suite", "layouts", "--case", plain, "--pass", "forward"});
  for (const RowResult& row : comparison.rows) {
    CAPTURE(row.case_text);
    CHECK(row.verdict == Verdict::ok);
    CHECK(has_note(row, NoteKind::on_reference_kernel) ==
          (row.case_text.find("memory_format") == std::string::npos));
  }
}

TEST_CASE("two real builds are timed and each proves what it loaded") {
  const Comparison comparison =
      Scratch().stored_run({"compare", "onednn", "onednn", "--new-env", "DNNL_MAX_CPU_ISA=SSE41",
                            "--suite", "quick", "--budget", "1s"});
  for (const RowResult& row : comparison.rows) {
    for (const SideResult& side : row.sides) {
      CHECK(side.status == Status::ok);
      CHECK(side.call_ns > 0);
    }
  }
  const BuildRecord& limited = comparison.run.builds.at(kNew);
  CHECK_CONTAINS(limited.library, "libdnnl.so");
  CHECK(Params(limited.file_hashes).text(limited.library) == hash_file(limited.library));
  CHECK(limited.threads == default_threads(own_resources()));
  CHECK(Params(limited.environment).text("DNNL_MAX_CPU_ISA") == "SSE41");
}

TEST_CASE("a worker that loads another library than was asked for stops the run") {
  if (!can_have_release("onednn", "2.3")) return;
  const Path other = find_onednn_in(install_release("onednn", "2.3")).library;
  const CommandResult outcome = Scratch().opdiff(
      {"check", "onednn", "--suite", "quick", "--env", "LD_PRELOAD=" + other.string()});
  CHECK(outcome.exit_code == 2);
  CHECK_CONTAINS(outcome.err, "check LD_PRELOAD");
}

TEST_CASE("a oneDNN for the threadpool runtime runs on the threads that its rows say") {
  if (!can_have_release("onednn-threadpool", "3.13.4")) return;
  const Path prefix = install_release("onednn-threadpool", "3.13.4");
  const Comparison comparison =
      Scratch().stored_run({"check", "onednn:" + prefix.string(), "--suite", "quick"});
  for (const RowResult& row : comparison.rows) CHECK(row.sides[kBase].status == Status::ok);
  const BuildRecord& build = comparison.run.builds.at(kBase);
  const Params details(build.details);
  CHECK(details.text("threading") == "threadpool");
  CHECK(build.threads == comparison.rows.at(0).threads);
  CHECK(std::ssize(split(details.text("thread_cpus"), ' ')) == build.threads);
}

TEST_CASE("a build tree takes its headers from its source too") {
  const Scratch scratch;
  scratch.write("source/include/oneapi/dnnl/dnnl.hpp", "");
  scratch.write("tree/include/oneapi/dnnl/dnnl_version.h", "");
  scratch.write("tree/src/libdnnl.so", "");
  CHECK_REFUSED(find_onednn_in(scratch.path() / "tree"), "keep a build tree's source");
  scratch.write("tree/CMakeCache.txt",
                "CMAKE_HOME_DIRECTORY:INTERNAL=" + (scratch.path() / "source").string() + "\n");
  CHECK(find_onednn_in(scratch.path() / "tree").include_directories.at(1) ==
        scratch.path() / "source/include");
}

}  // namespace
}  // namespace opdiff
