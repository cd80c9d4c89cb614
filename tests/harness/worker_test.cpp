#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <set>

#include "harness/model/shell.hpp"
#include "harness/rounds/pair.hpp"
#include "harness/system/files.hpp"
#include "harness/workers/environment.hpp"
#include "harness/workers/testbed.hpp"
#include "operators/core/fill.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/random_cases.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

TEST_CASE("a worker runs a list of two calls over named tensors") {
  Testbed testbed(prepare_builds({parse_build(scripted_build())}), {});
  const Shape shape = {5, 3};
  const Program program{
      testbed.arena.place("list",
                          {{"x", shape}, {"y", shape, Role::output}, {"z", shape, Role::output}}),
      {{"scale:data=5x3,factor=3", Pass::forward, {"x"}, {"y"}},
       {"broadcast_mul:lhs=5x3,rhs=5x3", Pass::forward, {"x", "y"}, {"z"}}}};
  const auto worker = spawn_worker(testbed, kBase, 1);
  worker->prepare(program);
  testbed.arena.reset_written("list", program);
  worker->time_batches_ns({}, 0);
  worker->download();
  const TensorView x = testbed.arena.view(program.tensors[0]);
  const TensorView z = testbed.arena.view(program.tensors[2]);
  for (std::size_t i = 0; i < 15; ++i) {
    CHECK(z.values()[i] == doctest::Approx(3 * x.values()[i] * x.values()[i]));
  }

  Program elsewhere = program;
  elsewhere.calls[1].device = "cuda:1";
  CHECK_THROWS_WITH_AS(worker->prepare(elsewhere), "reference runs on cpu, not on cuda:1",
                       WorkerFault);
}

TEST_CASE("a worker has the traits that it declares, however slowly it starts") {
  const Scratch scratch;
  const Path slow =
      scratch.write_script("slow", "sleep 0.3; exec " + shell_command({scripted_worker_path()}));
  BuildSpec declaring = parse_build(scripted_build());
  declaring.environment = {{"SCRIPT_TRAITS", "1"}};
  const Testbed testbed(prepare_builds({parse_build("worker:" + slow.string()), declaring}), {});
  REQUIRE(starts_slowly(testbed.builds[kBase]));
  for (const Side side : kSides) {
    const auto [allocates, starts_serially, copies, is_sliceable] = testbed.builds[side].traits;
    CHECK(std::vector{allocates, starts_serially, copies, is_sliceable} ==
          std::vector(4, side == kNew));
  }
}

TEST_CASE("a paused worker is stopped and its thread is pinned") {
  Testbed testbed(prepare_builds({parse_build(scripted_build())}), {});
  const auto worker = spawn_worker(testbed, kBase, 1);
  CHECK(worker->hello().text("mask") == std::to_string(own_resources().cpus.front()));
  worker->pause();
  CHECK_CONTAINS(read_file("/proc/" + worker->hello().text("pid") + "/status"), "State:\tT");
}

TEST_CASE("the clock of a sliced call leaves out the time it was stopped for") {
  Testbed testbed(prepare_builds({parse_build("onednn"), parse_build("onednn")}), {});
  const Row row =
      rows_of({{case_of("dot:lhs=1500x1500,rhs=1500x1500")}}, 1, own_resources()).front();
  Sides<std::unique_ptr<Worker>> workers;
  for (const Side side : kSides) {
    workers[side] = spawn_worker(testbed, side, 1);
    REQUIRE(workers[side]->prepare(testbed.arena.program_for(row)).is_sliceable);
    workers[side]->pause();
  }
  Side active = kBase;
  const std::int64_t start_ns = now_ns();
  const auto times_ns = time_in_slices({workers[kBase].get(), workers[kNew].get()}, testbed.arena,
                                       {{}, kMillisecondNs, {}}, active);
  // Each call spans nearly all of the wall time, so their wall times would add up to twice that.
  CHECK(times_ns[kBase] + times_ns[kNew] <= now_ns() - start_ns);
  CHECK(std::min(times_ns[kBase], times_ns[kNew]) > 0);
}

TEST_CASE("an input that was dropped comes back with the same values") {
  Arena arena(1);
  const auto values_of = [&](const std::string& owner) {
    const TensorView view = arena.view(arena.place(owner, {{"x", {1000}}}).front());
    return view.values().widened();
  };
  const std::vector<double> first = values_of("a");
  CHECK(values_of("b") != first);
  CHECK(values_of("a") == first);
}

TEST_CASE("unchecked rows take their inputs from one stock, and keep a call's inputs apart") {
  Arena arena(1);
  const auto offsets = [&](const std::string& text) {
    const Row row = rows_of({{case_of(text)}}, 1, own_resources()).front();
    const Program program = arena.unchecked_program_for(row);
    return std::pair(program.tensors[0].offset, program.tensors[1].offset);
  };
  const auto first = offsets("dot:lhs=64x64,rhs=64x64");
  CHECK(first.first != first.second);
  CHECK(offsets("dot:lhs=8x64,rhs=64x9") == first);
}

TEST_CASE("a framework gets a steady heap, unless the user has set the allocator") {
  Build build{};
  build.needs_steady_heap = true;
  const auto settings = [&] {
    return std::ranges::count(worker_environment(build, {0}), "GLIBC_TUNABLES",
                              &NamedTexts::value_type::first);
  };
  CHECK(settings() == 1);
  build.spec.environment = {{"MALLOC_TOP_PAD_", "1"}};
  CHECK(settings() == 0);
}

TEST_CASE("fills have their stated distributions") {
  const auto filled = [](Fill fill) {
    return filled_values({"", {100'000}, Role::input, fill}, 1);
  };
  std::vector<float> values = filled(Fill::normal);
  CHECK(root_mean_square({values.begin(), values.end()}) == doctest::Approx(1).epsilon(0.01));
  values = filled(Fill::positive);
  CHECK(*std::min_element(values.begin(), values.end()) >= 0.5);
  values = filled(Fill::distinct);
  CHECK(std::set(values.begin(), values.end()).size() == values.size());
}

TEST_CASE("the budget's clock stands still under Ctrl-Z") {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    setpgid(0, 0);  // the system ignores the signal in a group without a parent to continue it
    const std::int64_t before_ns = now_ns() - awake_ns();
    for (int pause = 0; pause < 2; ++pause) (void)raise(SIGTSTP);
    _exit(now_ns() - awake_ns() - before_ns > 190'000'000 ? 0 : 1);
  }
  int status = 0;
  while (waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status)) {
    usleep(100'000);
    kill(child, SIGCONT);
  }
  CHECK(status == 0);
}

TEST_CASE("a process can be stopped while it starts another") {
  const Process shell(ProcessSpec{{"sh", "-c", "while :; do /bin/true; done"}});
  for (int stop = 0; stop < 500; ++stop) {
    usleep(100);
    shell.stop();
    CHECK(contains(read_file("/proc/" + std::to_string(shell.pid()) + "/status"), "State:\tT"));
    shell.resume();
  }
}

TEST_CASE("init reaches the incoming gradient") {
  CHECK(case_of("relu:data=4,init=subnormal").passes.back().inputs.back().fill == Fill::subnormal);
  CHECK(case_of("relu:data=4,init=uniform").passes.back().inputs.back().fill == Fill::uniform);
}

}  // namespace
}  // namespace opdiff
