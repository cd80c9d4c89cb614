#include <random>

#include "harness/statistics/warm_up.hpp"
#include "harness/training/dataset.hpp"
#include "harness/training/step_plan.hpp"
#include "reports/panel.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

std::string idx_file(const std::vector<char>& extents, const std::string& bytes) {
  std::string content = {0, 0, 8, static_cast<char>(extents.size())};
  for (const char extent : extents) content += std::string{0, 0, 0, extent};
  return content + bytes;
}

StepPlan plan_of(const std::string& network) {
  const Scratch scratch;
  return plan_step(load_network(scratch.write("n.yaml", network)), {1, 8, 8}, 10, 1);
}

TEST_CASE("MNIST files are read plain or gzipped and a damaged one is named") {
  const Scratch scratch;
  CHECK_REFUSED(read_dataset(scratch.path()), "has no train-images-idx3-ubyte");
  const std::string images = idx_file({6, 1, 2}, "aabbccddeeff");
  const Path file = scratch.write("train-images.idx3-ubyte", images);
  REQUIRE(
      run_tool({{"gzip", scratch.write("Train-Labels-idx1-ubyte", idx_file({6}, "\1\2\3\1\2\4"))}})
          .exit_code == 0);
  const Dataset dataset = read_dataset(scratch.path());
  CHECK(dataset.image == Shape{1, 1, 2});
  CHECK(dataset.classes == 5);
  CHECK(dataset.train.labels.size() == 5);
  CHECK(dataset.test.pixels == std::vector<std::uint8_t>{'f', 'f'});
  CHECK(dataset.mean == 'c');
  for (std::size_t length = 0; length < images.size(); ++length) {
    write_file(file, images.substr(0, length));
    CHECK_REFUSED(read_dataset(scratch.path()), "idx3-ubyte is cut short");
  }
  write_file(file, images + "x");
  CHECK_REFUSED(read_dataset(scratch.path()), "longer than its header says");
  write_file(file, idx_file({5, 1, 2}, "aabbccddee"));
  CHECK_REFUSED(read_dataset(scratch.path()), "has 5 images, but");
  write_file(file, images.substr(0, 4) + std::string(12, '\xFF'));
  CHECK_REFUSED(read_dataset(scratch.path()), "past the limit of 2 GB");
  write_file(file, "<html>");
  CHECK_REFUSED(read_dataset(scratch.path()), "does not hold images");
}

TEST_CASE("a bad network is refused at its line") {
  const std::string end = "\n- FullyConnected:num_hidden=10";
  CHECK(plan_of("layers:\n- relu" + end).calls.size() == 8);
  CHECK_REFUSED(plan_of("layers:\n- relu\n- FullyConnected:num_hidden=5"),
                "n.yaml:3: the last layer gives 64x5");
  CHECK_REFUSED(plan_of("layers:\n- {op: Pooling, kernel: 9x9}" + end),
                "(with an input of 64x1x8x8)");
  CHECK_REFUSED(plan_of("layers:\n- relu\n- {op: sin, inputs: relu2}" + end),
                "did you mean 'relu1'");
  CHECK_REFUSED(plan_of("layers:\n- relu\n- {op: sin, inputs: data}" + end),
                "n.yaml:2: no later layer reads relu1");
  CHECK_REFUSED(plan_of("layers:\n- {op: relu, inputs: [data, data]}" + end), "cannot take data");
  CHECK_REFUSED(plan_of("layers:\n- relu:precision=f16" + end), "row-major f32");
  CHECK_REFUSED(plan_of("layers:" + end + "\n- softmax_cross_entropy"),
                "the loss is added for you");
  CHECK_REFUSED(plan_of("optimizer: {lr: 1, momentum: 0.9}\nlayers:" + end),
                "n.yaml:1: sgd_update has no parameter");
}

TEST_CASE("the warm-up ends where both sides have settled") {
  std::mt19937_64 random(5);
  for (std::size_t warm_up = 1; warm_up < 20; ++warm_up) {
    std::vector<TrainingStep> steps(60);
    for (std::size_t step = 0; step < steps.size(); ++step) {
      for (double& ns : steps[step].time_ns) ns = static_cast<double>(100 + random() % 8);
      if (step < warm_up) steps[step].time_ns.at(warm_up % 2) *= 1.3;
    }
    steps[25].time_ns[0] = 900;
    CHECK(steady_steps(steps).first == warm_up);
  }
  CHECK(steady_steps(std::vector<TrainingStep>(1)).first == 0);
  CHECK_REFUSED(parse_step_range("49-10"), "such as 10-49");
}

TEST_CASE("runs that part are drifting only if every call was right where they part") {
  CHECK_FALSE(have_parted({{2, 2.001}}));
  CHECK(have_parted({{2, 2.003}}));
  Training training{"net", "data"};
  training.parting_step = 7;
  training.calls = {{"fc", "dot:lhs=1,rhs=1", Pass::backward, {}, {{0}}}};
  CHECK_CONTAINS(describe_divergence(training), "ended before the calls were compared");
  training.calls[0].probes.push_back({7});
  CHECK_CONTAINS(describe_divergence(training), "at step 7, by rounding drift");
  training.calls[0].probes[1].faults[kBase] = "off";
  CHECK_CONTAINS(describe_divergence(training), "base has a wrong gradient in fc (dot backward)");
}

}  // namespace
}  // namespace opdiff
