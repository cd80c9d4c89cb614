// ATen cases and models, on real PyTorch and ONNX Runtime.

#include <nlohmann/json.hpp>

#include "harness/builds/releases.hpp"
#include "harness/model/blame.hpp"
#include "harness/system/process.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/real_backends.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff::models {
namespace {

const char* const kTorch = "torch@2.14.1";

// Under $NEW it does more work, in another operator, and gives other results.
const char* const kModel = R"(import os, torch
class Act(torch.nn.Module):
    def forward(self, x):
        if "NEW" in os.environ:
            torch.sort(x.repeat(4, 1))
            x.mul_(1.01)
        return torch.tanh(x)
def model(batch=8):
    layers = [torch.nn.Linear(256, 256), Act(), torch.nn.Linear(256, 16)]
    return torch.nn.Sequential(*layers), (torch.randn(batch, 256),)
)";

CommandResult run_cached(const Scratch& scratch, const Words& words) {
  return scratch.opdiff(words, {{"OPDIFF_CACHE", cache_directory()}});
}

ToolResult run_in_torch(const Words& words) {
  return run_tool({Words{install_release("torch", "2.14.1") / "bin/python", "-B"} + words});
}

TEST_CASE(
    "a model's report blames the operator, says where the outputs part, and saves its calls") {
  if (!can_have_release("torch", "2.14.1")) return;
  const Scratch scratch;
  scratch.write("net.py", kModel);
  const CommandResult outcome = run_cached(
      scratch, {"compare", kTorch, kTorch, "--model", "net.py", "--set", "batch=64", "--new-env",
                "NEW=1", "--budget", "1ms", "-o", "calls.yaml", "-o", "a.json"});
  REQUIRE_MESSAGE(outcome.exit_code == 0, outcome.err);
  const Comparison run = scratch.latest_run();
  CHECK(run.rows[0].case_text == "model:name=net,batch=64");
  CHECK(run.rows[0].verdict == Verdict::wrong);
  CHECK_CONTAINS(run.rows[0].sides[kNew].reason, "first part at aten.tanh:self=64x256 in 1");
  CHECK(outcome.out.find("The model gives other results") < outcome.out.find("aten.sort"));
  CHECK_CONTAINS(outcome.out, "0 -> 1 calls: self=256x256");
  const auto json = nlohmann::json::parse(read_file(scratch.path() / "a.json"));
  CHECK(json["model"]["blame"][0]["op"] == "aten.sort");
  CHECK(json["model"]["blame"][0]["base_ns"] == 0);

  REQUIRE(run_cached(scratch, {"check", kTorch, "--suite", "calls.yaml"}).exit_code == 0);
  const Comparison replayed = scratch.latest_run();
  REQUIRE(replayed.rows.size() == run.rows.size() - 1);
  for (std::size_t i = 0; i < replayed.rows.size(); ++i) {
    CHECK(replayed.rows[i].case_text == run.rows[i + 1].case_text);
    CHECK(replayed.rows[i].verdict == Verdict::ok);
  }
}

TEST_CASE("a training step has its backward calls among its rows, and a reproducer") {
  if (!can_have_release("torch", "2.14.1")) return;
  const Scratch scratch;
  scratch.write("net.py", kModel);
  REQUIRE(run_cached(scratch, {"check", kTorch, "--model", "net.py", "--set", "mode=training"})
              .exit_code == 0);
  const std::vector<RowResult> rows = scratch.latest_run().rows;
  const auto backward = std::ranges::find(rows, "aten.tanh_backward", &RowResult::op);
  REQUIRE(backward != rows.end());
  CHECK(backward->pass == Pass::forward);
  CHECK(backward->callers == "the backward pass");
  REQUIRE(scratch.opdiff({"repro", "latest", "model", "-o", "out"}).exit_code == 0);
  CHECK_CONTAINS(run_in_torch({scratch.path() / "out/repro.py"}).output, "us a call");
}

TEST_CASE("ATen cases get their passes, valid indices, and no verdict of wrong for chance") {
  if (!can_have_release("torch", "2.14.1")) return;
  const Scratch scratch;
  Words words = {"check", kTorch};
  for (const char* each :
       {"aten.sinh:self=8x8,precision=bf16", "aten.add.Tensor:other=0.5,self=4x3/t",
        "aten.embedding:weight=10x4,indices=64", "aten.bernoulli:self=2",
        "aten.linalg_inv_ex:A=40x40", "aten.argmax:self=3x4,dim=1"})
    words = words + Words{"--case", each};
  const CommandResult outcome = run_cached(scratch, words);
  REQUIRE_MESSAGE(outcome.exit_code == 0, outcome.err);
  const std::vector<RowResult> rows = scratch.latest_run().rows;
  for (const RowResult& row : rows) CHECK_MESSAGE(row.verdict == Verdict::ok, row.case_text);
  CHECK(rows[0].sides[kBase].error.value() > 1e-4);
  CHECK(rows[1].pass == Pass::backward);
  CHECK(rows[2].case_text == "aten.add:self=4x3/t,other=0.5");
  CHECK(std::ranges::count(rows, "aten.argmax", &RowResult::op) == 1);
  CHECK_CONTAINS(run_cached(scratch, {"check", kTorch, "--case", "aten.from_file:filename=a"}).err,
                 "may reach outside the process");
  CHECK_CONTAINS(run_cached(scratch, {"check", "reference", "--case", "aten.sin:self=2"}).err,
                 "is PyTorch's");
}

TEST_CASE("the spelling of ATen's values survives random cases and random damage") {
  if (!can_have_release("torch", "2.14.1")) return;
  const ToolResult result = run_in_torch({OPDIFF_SOURCE_DIR "/tests/fuzz/aten_cases.py"});
  CHECK_MESSAGE(result.exit_code == 0, result.output);
}

TEST_CASE("a hunt calls PyTorch's operators at sizes where their kernels are timed") {
  if (!can_have_release("torch", "2.14.1")) return;
  const Scratch scratch;
  run_cached(scratch,
             {"hunt", "torch@2.14.1", "torch@2.14.1", "--budget", "50s", "--seed", "1", "--filter",
              "aten.add", "--filter", "aten.conv2d", "--filter", "aten.native_layer_norm"});
  const Comparison comparison = scratch.latest_run();
  std::map<std::string, int> large_cases;
  for (const Trial& trial : comparison.hunt.value().trials)
    large_cases[operator_of(trial)] += trial.base_ns > 5e3 ? 1 : 0;
  CHECK(large_cases.size() == 3);
  for (const auto& entry : large_cases) CHECK_MESSAGE(entry.second > 0, entry.first);
}

TEST_CASE("an ONNX model's rows are the nodes that run once it is fused") {
  if (!contains(environment_variable("OPDIFF_TEST_INSTALL"), "onnxruntime") &&
      environment_variable("OPDIFF_TEST_INSTALL") != "all")
    return report_skip("add onnxruntime to OPDIFF_TEST_INSTALL");
  const Scratch scratch;
  scratch.write("make.py", R"(import onnx.parser
onnx.save(onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 17]>
net (float[batch, 2] x) => (float[batch, 2] y) <float[2, 2] w = {1, 2, 3, 4}, float[2] b = {1, 2}>
{ product = MatMul(x, w) sum = Add(product, b) y = Sin(sum) }"""), "net.onnx"))");
  REQUIRE(run_cached(scratch, {"check", "onnxruntime@1.23.0", "--script", "make.py"}).exit_code ==
          0);
  const CommandResult outcome =
      run_cached(scratch, {"measure", "onnxruntime@1.23.0", "--model", "net.onnx", "--set",
                           "batch=5", "--budget", "1ms", "-o", "calls.yaml"});
  Words cases;
  for (const RowResult& row : scratch.latest_run().rows) {
    cases.push_back(row.case_text);
    CHECK(row.sides[kBase].call_ns > 0);
  }
  REQUIRE_MESSAGE(cases.size() == 3, outcome.out);
  CHECK(cases[0] == "model:name=net,batch=5");
  CHECK(cases[1].starts_with("onnx.Gemm:inputs=5x2"));
  CHECK(cases[2] == "onnx.Sin:inputs=5x2,outputs=5x2");
  CHECK(contains(read_file(scratch.path() / "calls.yaml"), "#   " + cases[2] + "  calls: 1\n"));
}

}  // namespace
}  // namespace opdiff::models
