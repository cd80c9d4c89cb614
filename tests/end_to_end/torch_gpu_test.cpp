// PyTorch's rows with --device cuda, on the stand-in in tests/cuda/standin/python. Each of its
// kernels takes 2 ms, and a call that is not waited for returns in a small part of that.

#include <algorithm>

#include "harness/builds/releases.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/real_backends.hpp"

namespace opdiff {
namespace {

constexpr double kStandinKernelNs = 2e6;

Words on_torch_standin(const std::string& verb, int builds) {
  const Words build(builds, "torch:" + install_release("torch", "2.14.1").string());
  return Words{verb} + build +
         Words{"--device=cuda", "--threads=1",
               "--env=PYTHONPATH=" OPDIFF_SOURCE_DIR "/tests/cuda/standin/python",
               "--env=LD_LIBRARY_PATH=" OPDIFF_BINARY_DIR "/tests/cuda"};
}

doctest::Approx kernels_ns(int count) {
  return doctest::Approx(count * kStandinKernelNs).epsilon(0.01);
}

TEST_CASE("ATen cases and opdiff's own run on PyTorch's GPU, and their kernels are named") {
  if (!can_have_release("torch", "2.14.1")) return;
  const Scratch scratch;
  const Comparison run = scratch.stored_run(
      on_torch_standin("measure", 1) +
      Words{"--timing=kernel", "--budget=1ms", "--env=STANDIN_CAPPED=1", "--pass=forward",
            "--case=aten.sinh:self=64x64/t", "--case=aten.ones:size=8x8", "--case=relu:data=99",
            "--case=Convolution:data=1x2x5x5,kernel=3x3,num_filter=2"});
  for (const RowResult& row : run.rows) {
    CAPTURE(row.case_text);
    const SideResult& side = row.sides[kBase];
    CHECK_MESSAGE(side.status == Status::ok, side.reason);
    CHECK(figure_of(side, kKernelTime).value() == kernels_ns(1));
    CHECK(figure_of(side, kCallTime).value() >= kStandinKernelNs);
    CHECK_CONTAINS(note_of(row, NoteKind::disturbed), "cuda:0 was throttled (power cap)");
  }
  CHECK(run.rows.at(0).sides[kBase].kernel == "sinh_kernel<float>(int)");
  CHECK(figure_of(run.rows[0].sides[kBase], kDeviceMemory) == 4 * 64 * 64);
  CHECK_CONTAINS(note_of(run.rows.at(3), NoteKind::weak_check), "8 times the usual one");
  CHECK(Params(run.run.builds[kBase].details).text("gpu") == "CPU stand-in");
}

TEST_CASE("a stream is held for as long as its row takes to launch, and for no fixed time") {
  if (!can_have_release("torch", "2.14.1")) return;
  const Scratch scratch;
  const Path script = scratch.write("bench.py", R"(import time, torch
x = torch.ones(9, device="cuda")
def bench_quick(): return lambda: x.sin()
def bench_slow(): return lambda: (time.sleep(0.03), x.sin())[1]
)");
  const auto shortest_hold_ns = [&](const std::string& name) {
    const Path file = scratch.path() / name;
    scratch.stored_run(on_torch_standin("measure", 1) +
                       Words{"--script", script, "--filter=*" + name + "*", "--timing=kernel",
                             "--budget=1ms", "--env=STANDIN_HOLDS=" + file.string()});
    std::vector<std::int64_t> holds_ns;
    for (const std::string& line : split(trim(read_file(file)), '\n'))
      holds_ns.push_back(parse_integer(line).value());
    return std::ranges::min(holds_ns);
  };
  constexpr std::int64_t kSlowLaunchNs = 30'000'000;
  CHECK(shortest_hold_ns("quick") < kSlowLaunchNs);
  CHECK(shortest_hold_ns("slow") > kSlowLaunchNs);
}

TEST_CASE("a script on a GPU is waited for, and one that waits itself is not held") {
  if (!can_have_release("torch", "2.14.1")) return;
  const Scratch scratch;
  const Path script = scratch.write("bench.py", R"(import torch
x = torch.ones(9, device="cuda")
def bench_twice(): return lambda: x.sin().cos()
def bench_waiting(): return lambda: x.sum().item()
)");
  const Comparison run =
      scratch.stored_run(on_torch_standin("measure", 1) +
                         Words{"--script", script, "--timing=kernel", "--budget=1ms"});
  CHECK(figure_of(run.rows.at(0).sides[kBase], kKernelTime).value() == kernels_ns(2));
  CHECK(figure_of(run.rows[0].sides[kBase], kCallTime).value() >= 2 * kStandinKernelNs);
  CHECK(note_of(run.rows[0], NoteKind::disturbed) == "");
  CHECK_CONTAINS(note_of(run.rows.at(1), NoteKind::disturbed), "the stream could not be held");
}

TEST_CASE("a model's calls on a GPU get their kernels' time, and explain names the kernel") {
  if (!can_have_release("torch", "2.14.1")) return;
  const Scratch scratch;
  const Path model = scratch.write("net.py", R"(import torch
def model():
    return torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.Tanh()), (torch.randn(4, 8),)
)");
  const Comparison run =
      scratch.stored_run(on_torch_standin("compare", 2) +
                         Words{"--model", model, "--new-env=STANDIN_SLOW=tanh", "--budget=1ms"});
  CHECK(run.rows.at(0).sides[kNew].call_ns.value() >= 4 * kStandinKernelNs);
  const auto tanh = std::ranges::find(run.rows, "aten.tanh:self=4x8", &RowResult::case_text);
  REQUIRE(tanh != run.rows.end());
  CHECK(tanh->sides[kBase].call_ns.value() == kernels_ns(1));
  CHECK(tanh->sides[kNew].call_ns.value() == kernels_ns(3));

  const Words options = on_torch_standin("", 0);
  const CommandResult explained = scratch.opdiff(
      Words{"explain", "latest", tanh->case_text, "--budget=1ms", "--new-env=STANDIN_SLOW=tanh"} +
      Words(options.end() - 2, options.end()));
  CHECK_CONTAINS(explained.out + explained.err, "of the loss is in tanh_kernel<float>(int)");
  scratch.opdiff({"repro", "latest", tanh->case_text});
  const std::string repro = read_file(scratch.path() / "repro-1-aten_tanh/repro.py");
  CHECK_CONTAINS(repro, ".to('cuda', torch.float32)");
  CHECK_CONTAINS(repro, "torch.cuda.synchronize()");
}

}  // namespace
}  // namespace opdiff
