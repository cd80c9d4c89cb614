#include "harness/training/stage.hpp"

#include <fmt/format.h>

#include "operators/core/enum_names.hpp"
#include "operators/core/error.hpp"

namespace opdiff {

Stage::Stage(Rig& rig, const StepPlan& plan) : rig_(rig) {
  const Program program = rig.arena.program_for(plan.step);
  for (const PlacedTensor& tensor : program.tensors) tensors_.emplace(tensor.spec.name, tensor);
  for (const Side side : kSides) {
    try {
      workers_[side] = spawn_worker(rig, side, plan.step.threads);
      greet(rig, side, *workers_[side]);
      workers_[side]->prepare(program);
      workers_[side]->pause();
    } catch (const WorkerFault& fault) {
      throw InputError(fmt::format(
          "{} build {} cannot run the network: {}; 'opdiff list backends' shows what each runs",
          name_of(side), in_quotes(rig.builds[side].record.name), fault.what()));
    }
  }
}

void Stage::write(const std::string& name, const Elements& values) const {
  rig_.arena.write(tensors_.at(name), values);
}

void Stage::write(const NamedValues& values) const {
  for (const auto& [name, each] : values) write(name, each);
}

Elements Stage::read(const std::string& name) const {
  return rig_.arena.view(tensors_.at(name)).values().copied();
}

std::vector<std::int64_t> Stage::run_ns(Side side, std::int64_t first, std::int64_t count) {
  try {
    std::vector<std::int64_t> times_ns =
        workers_[side]->step_ns(first, count, rig_.settings.timing);
    workers_[side]->pause();
    return times_ns;
  } catch (const WorkerFault& fault) {
    throw WorkerFault(fault.kind, name_of(side) + " failed: " + fault.what());
  }
}

}  // namespace opdiff
