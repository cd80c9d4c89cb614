#include <fmt/format.h>

#include "harness/statistics/warm_up.hpp"
#include "harness/store/schema.hpp"
#include "harness/system/log.hpp"
#include "harness/training/trainer.hpp"
#include "tools/opdiff/interpret.hpp"
#include "tools/opdiff/stored_run.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {
namespace {

constexpr std::int64_t kMostSteps = 1'000'000;

std::int64_t count_option(const std::string& name, const std::string& text) {
  return parse_option(name, text, [](const std::string& value) { return parse_count(value, 1); });
}

Course course_of(const Options& options, const Network& network, const Dataset& dataset) {
  const auto per_epoch = static_cast<std::int64_t>(steps_per_epoch(dataset, network.batch));
  if (per_epoch == 0) {
    throw InputError(fmt::format("a batch of {} is more than the {} training images; lower --batch",
                                 network.batch, dataset.train.labels.size()));
  }
  if (options.steps && options.epochs) throw InputError("give --steps or --epochs, not both");
  const std::int64_t epochs =
      options.epochs ? count_option("--epochs", *options.epochs) : network.epochs;
  const std::int64_t steps = options.steps ? count_option("--steps", *options.steps)
                                           : std::min(epochs, kMostSteps + 1) * per_epoch;
  if (steps > kMostSteps)
    throw InputError(
        "the training is past the limit of 1,000,000 steps; lower --epochs or --steps");
  Course course{network.name, static_cast<std::size_t>(steps)};
  if (options.steady) course.steady = parse_option("--steady", *options.steady, parse_step_range);
  if (course.steady && course.steady->last >= course.steps)
    throw InputError(fmt::format("--steady: the steps are 0 to {}; choose among them", steps - 1));
  return course;
}

}  // namespace

int run_train(const Options& options) {
  const std::vector<Destination> destinations = destinations_of(options);
  const Config config = load_config(options.config);
  const std::vector<BuildSpec> specs = build_specs_of(options, config);
  const Settings settings = settings_of(options, specs);
  Options seeded = options;
  seeded.seed = std::to_string(settings.seed);

  Network network = load_network(options.network.value_or("convnet"));
  if (options.batch) network.batch = count_option("--batch", *options.batch);
  const Dataset dataset = options.data ? parse_option("--data", *options.data, read_dataset)
                                       : make_dataset(static_cast<std::uint64_t>(settings.seed));
  const Course course = course_of(seeded, network, dataset);
  const StepPlan plan = plan_step(network, dataset.image, dataset.classes, settings.threads);
  require_memory(plan.rows, own_resources());

  ReadyRun run = make_ready({"train", seeded, config, {specs, settings, {}, plan.rows}});
  run.record.suite = network.name;
  Database database = open_store(options.database, Access::create);
  log_info(fmt::format("training {} for {}", network.name, counted(course.steps, "step")));
  run.training = train(*run.setup.rig, plan, dataset, course);
  measure_and_store(run, database);
  deliver_run(destinations, seeded, database, run.record.id);
  return run.record.state == RunState::interrupted ? kExitInterrupted : kExitDone;
}

}  // namespace opdiff
