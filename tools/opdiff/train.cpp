// The verb that trains a network on two builds.

#include "harness/statistics/warm_up.hpp"
#include "harness/training/training_run.hpp"
#include "tools/opdiff/inputs.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/run_flags.hpp"

namespace opdiff {
namespace {

struct TrainArguments {
  MaybeText network, data, epochs, steps, batch, steady;
  RunFlags given;
  OutputFlags output;

  Flags training_flags() {
    return {{"--network", "NAME|FILE", &network, "A built-in network or a YAML file (convnet)"},
            {"--data", "FOLDER", &data, "Holds MNIST-format files (a data set made from the seed)"},
            {"--epochs", "N", &epochs, "Passes over the data (the network's)"},
            {"--steps", "N", &steps, "In place of --epochs: end after this many steps"},
            {"--batch", "N", &batch, "Images in a step (the network's)"},
            {"--steady", "FIRST-LAST", &steady,
             "The steps to average, from 0 (those after the warm-up)"}};
  }

  Flags flags() {
    return training_flags() + given.builds.flags() + given.builds.side_flags() +
           given.builds.merge_base_flag() + given.timing.flags() + given.timing.inject_flag() +
           output.flags();
  }

  int run(const Texts& operands) {
    RunSpec spec = spec_of(RunKind::train, {operands[0], operands[1]}, given);
    for (const Flag& flag : training_flags()) {
      if (const MaybeText& text = *std::get<MaybeText*>(flag.target))
        spec.rerun_options.shared.emplace_back(flag.names.substr(2), *text);
    }
    const TrainingSpec training{
        network.value_or("convnet"),         data,
        count_option("--epochs", epochs, 1), count_option("--steps", steps, 1),
        count_option("--batch", batch, 1),   parse_option("--steady", steady, parse_step_range)};
    const Delivery delivery(kTrain, output, training_inputs(given, operands, network, data));
    return delivery.finish(run_training(delivery.guarded(spec), training, output.database));
  }
};

}  // namespace

const Verb kTrain = {
    "train",
    "Train a network on two builds, and compare its losses, gradients and steps' times",
    {"BASE", "NEW"},
    "opdiff train onednn onednn@3.13.4 --data /usr/share/datasets/fashion-mnist -o train.html",
    invocation<TrainArguments>,
    true};

}  // namespace opdiff
