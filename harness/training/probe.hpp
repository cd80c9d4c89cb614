#pragma once

// Comparing a step call by call. Both sides get the inputs that base had, so that a difference
// belongs to the call that shows it, and the reference says which side is off.

#include "harness/training/stage.hpp"

namespace opdiff {

// `inputs` are the batch and base's weights before the step. Gives one probe for each call.
std::vector<CallProbe> probe_step(Stage& stage, const StepPlan& plan, const NamedValues& inputs,
                                  std::size_t step);

}  // namespace opdiff
