#include <nlohmann/json.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/real_backends.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

// With state, and a layer that two others read.
constexpr const char* kNetwork = R"(
batch: 16
optimizer: {lr: 0.05, wd: 0.001}
layers:
  - {op: Pooling, kernel: 4x4, stride: 4x4, pool_type: avg}
  - {name: conv, op: Convolution, kernel: 3x3, num_filter: 4}
  - {name: norm, op: BatchNorm, fix_gamma: false}
  - relu
  - {op: elemwise_add, inputs: [relu1, conv]}
  - {op: Pooling, kernel: 2x2}
  - {name: out, op: FullyConnected, num_hidden: 10}
)";

Words training_of(const Scratch& scratch, const std::string& base, const std::string& changed) {
  return {"train",  base, changed,    "--network", scratch.write("net.yaml", kNetwork),
          "--seed", "1",  "--budget", "1ms"};
}

Words scripted_training(const Scratch& scratch) {
  return training_of(scratch, scripted_build(), scripted_build()) +
         Words{"--timing", "kernel", "--env", "SCRIPT_NS=100000"};
}

// `fails_hard_values` is an operator that is known to be wrong on those alone.
void check_against_reference(const std::string& build, const std::string& fails_hard_values = "") {
  const Scratch scratch;
  const Comparison run =
      scratch.stored_run(training_of(scratch, "reference", build) + Words{"--steps", "12"});
  CHECK(divergence_of(run.training.value()) == Divergence::none);
  CHECK(run.training->steps.size() == 12);
  for (const RowResult& row : run.rows) {
    const SideResult& side = row.sides[kNew];
    if (row.op == fails_hard_values && row.pass == Pass::forward) {
      CHECK(side.reason.starts_with("with large magnitudes"));
    } else {
      CHECK_MESSAGE(side.status == Status::ok, side.reason);
    }
  }
}

TEST_CASE("a network learns and the slower operator is named") {
  const Scratch scratch;
  const CommandResult outcome = scratch.opdiff(
      scripted_training(scratch) + Words{"--steps", "300", "--steady", "10-49", "--budget", "1m",
                                         "--new-env", "SCRIPT_OP=relu", "--new-env",
                                         "SCRIPT_ELEMENT_NS=100", "-o", "a.json", "-o", "a.csv"});
  CHECK_CONTAINS(outcome.out, "the losses are equal at every step");
  CHECK_CONTAINS(outcome.out, "change: relu1 (relu forward)");
  CHECK_CONTAINS(outcome.out, "steps 10-49 (as given) averaged 2.300 ms -> 2.620 ms, -13.9%");
  const auto training = nlohmann::json::parse(read_file(scratch.path() / "a.json"))["training"];
  CHECK(training["epochs"][0]["new_accuracy"] > 0.6);
  CHECK(training["steps"].size() == 300);
  CHECK(split(trim(read_file(scratch.path() / "a.csv")), '\n').size() == 301);
  CHECK(scratch.opdiff({"report"}).out == outcome.out);
}

TEST_CASE("a gradient that is off by 1% is caught and named") {
  const Scratch scratch;
  const CommandResult outcome = scratch.opdiff(
      scripted_training(scratch) + Words{"--steps", "3", "--new-env", "SCRIPT_OP=FullyConnected",
                                         "--new-env", "SCRIPT_FAULT=gradient"});
  CHECK_CONTAINS(outcome.out,
                 "training: new has a wrong gradient in out (FullyConnected backward);");
  CHECK_CONTAINS(outcome.out, "at step 0, grad_bias[");
}

TEST_CASE("a training that cannot start or go on says why") {
  const Scratch scratch;
  const auto error_with = [&](const Words& words) {
    return scratch.opdiff(scripted_training(scratch) + words).err;
  };
  CHECK_CONTAINS(error_with({"--new-env", "SCRIPT_FAULT=refuse"}), "cannot run the network: ");
  CHECK_CONTAINS(error_with({"--base-env", "SCRIPT_FAULT=crash"}), "network: crashed");
  CHECK_CONTAINS(error_with({"--steps", "10", "--steady", "10-49"}), "the steps are 0 to 9");
  CHECK_CONTAINS(error_with({"--batch", "7000"}), "more than the 6400 training images");
  const Path wild = scratch.write(
      "wild.yaml",
      "optimizer: {lr: 1e6}\nlayers: [FullyConnected:num_hidden=9, FullyConnected:num_hidden=10]");
  const Comparison run = scratch.stored_run(scripted_training(scratch) + Words{"--network", wild});
  CHECK_CONTAINS(run.training.value().early_end, "lower the network's lr");
}

TEST_CASE("oneDNN trains like the reference") {
  check_against_reference("onednn");
}
TEST_CASE("MXNet trains like the reference") {
  if (can_have_release("mxnet", "1.5.0"))
    check_against_reference("mxnet@1.5.0", "softmax_cross_entropy");
}
TEST_CASE("PyTorch trains like the reference") {
  if (can_have_release("torch", "2.14.1")) check_against_reference("torch@2.14.1");
}
TEST_CASE("TensorFlow trains like the reference") {
  if (can_have_release("tensorflow", "2.21.0")) check_against_reference("tensorflow@2.21.0");
}
TEST_CASE("Paddle trains like the reference") {
  if (can_have_release("paddle", "3.3.1"))
    check_against_reference("paddle@3.3.1", "softmax_cross_entropy");
}

}  // namespace
}  // namespace opdiff
