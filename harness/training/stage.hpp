#pragma once

// A step's tensors, which the two sides take turns on, and a worker for each that has prepared it.

#include <map>

#include "harness/measurement/rig.hpp"
#include "harness/training/step_plan.hpp"

namespace opdiff {

using NamedValues = std::map<std::string, Elements>;

class Stage {
 public:
  // Throws InputError if a side cannot run the step.
  Stage(Rig& rig, const StepPlan& plan);

  void write(const std::string& name, const Elements& values) const;
  void write(const NamedValues& values) const;
  Elements read(const std::string& name) const;

  // Makes these of the step's calls, and gives each one's time. Throws WorkerFault, naming the
  // side.
  std::vector<std::int64_t> run_ns(Side side, std::int64_t first, std::int64_t count);

 private:
  Rig& rig_;
  std::map<std::string, PlacedTensor> tensors_;
  Sides<std::unique_ptr<Worker>> workers_;
};

}  // namespace opdiff
