#include "harness/training/training_run.hpp"

#include <fmt/format.h>

#include "harness/accuracy/accuracy.hpp"
#include "harness/runs/run.hpp"
#include "harness/store/schema.hpp"
#include "harness/system/log.hpp"
#include "harness/training/trainer.hpp"

namespace opdiff {
namespace {

constexpr std::int64_t kMostSteps = 1'000'000;

TrainingSchedule schedule_of(const TrainingSpec& spec, const Network& network,
                             const Dataset& dataset) {
  const auto per_epoch = static_cast<std::int64_t>(steps_per_epoch(dataset, network.batch));
  if (per_epoch == 0) {
    throw InputError(fmt::format("a batch of {} is more than the {} training images; lower --batch",
                                 network.batch, dataset.train.labels.size()));
  }
  if (spec.steps && spec.epochs) throw InputError("give --steps or --epochs, not both");
  const std::int64_t steps = spec.steps.value_or(
      std::min(spec.epochs.value_or(network.epochs), kMostSteps + 1) * per_epoch);
  if (steps > kMostSteps)
    throw InputError(
        "the training is past the limit of 1,000,000 steps; lower --epochs or --steps");
  if (spec.steady && spec.steady->last >= static_cast<std::size_t>(steps))
    throw InputError(fmt::format("--steady: the steps are 0 to {}; choose among them", steps - 1));
  return {network.name, static_cast<std::size_t>(steps), spec.steady};
}

}  // namespace

RunOutcome run_training(RunSpec spec, const TrainingSpec& training, const Path& database_path) {
  Network network = load_network(training.network);
  network.batch = training.batch.value_or(network.batch);
  const Dataset dataset =
      training.data_folder
          ? naming_place("--data", [&] { return read_dataset(*training.data_folder); })
          : make_dataset(static_cast<std::uint64_t>(spec.settings.seed));
  const TrainingSchedule schedule = schedule_of(training, network, dataset);
  const StepPlan plan = plan_step(network, dataset.image, dataset.classes, spec.settings.threads);
  require_memory(plan.rows, own_resources());
  spec.rows = plan.rows;
  // The seed makes the weights and the batches, so a rerun needs it.
  spec.rerun_options.shared.emplace_back("seed", std::to_string(spec.settings.seed));

  Run run = prepare(spec);
  run.record.suite = network.name;
  Database database = open_store(database_path, Access::create);
  spec.on_start();
  log_info(fmt::format("training {} for {}", network.name, counted(schedule.steps, "step")));
  run.training = train(*run.testbed, plan, dataset, schedule);
  measure(run, database);
  return {run.record.id, run.record.state == RunState::interrupted ? kExitInterrupted : kExitDone};
}

}  // namespace opdiff
