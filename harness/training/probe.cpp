#include "harness/training/probe.hpp"

#include <algorithm>
#include <cmath>

#include "harness/measurement/accuracy.hpp"
#include "harness/measurement/agreement.hpp"
#include "operators/core/fill.hpp"

namespace opdiff {
namespace {

bool is_finite(const Elements& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) return false;
  }
  return true;
}

// Real activations have ties, among which a maximum's gradient may go to any.
TensorValues inputs_for(const Row& row, const ProgramCall& call, const NamedValues& known) {
  TensorValues inputs;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    const TensorSpec& tensor = row.signature.inputs[i];
    inputs.push_back(call.pass == Pass::backward && tensor.fill == Fill::distinct
                         ? Elements(filled_values(tensor, seed_of(call.inputs[i]))).copied()
                         : known.at(call.inputs[i]));
  }
  return inputs;
}

TensorValues outputs_of(Stage& stage, const StepPlan& plan, Side side, std::size_t index,
                        const TensorValues& inputs) {
  const ProgramCall& call = plan.step.signature.composition.calls[index];
  for (std::size_t i = 0; i < inputs.size(); ++i) stage.write(call.inputs[i], inputs[i]);
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    const TensorSpec& tensor = plan.calls[index].row.signature.outputs[i];
    const std::vector<std::uint16_t> poison(size_bytes(tensor) / 2, kPoisonBits);
    stage.write(call.outputs[i], {tensor.type, poison.data(), element_count(tensor)});
  }
  stage.run_ns(side, static_cast<std::int64_t>(index), 1);
  TensorValues outputs;
  for (const std::string& name : call.outputs) outputs.push_back(stage.read(name));
  return outputs;
}

}  // namespace

std::vector<CallProbe> probe_step(Stage& stage, const StepPlan& plan, const NamedValues& inputs,
                                  std::size_t step) {
  const Composition& composition = plan.step.signature.composition;
  stage.write(inputs);
  stage.run_ns(kBase, 0, std::ssize(plan.calls));
  NamedValues known = inputs;
  for (const TensorSpec& tensor : composition.temporaries)
    known.emplace(tensor.name, stage.read(tensor.name));

  std::vector<CallProbe> probes;
  for (std::size_t index = 0; index < plan.calls.size(); ++index) {
    const Row& row = plan.calls[index].row;
    const TensorValues given = inputs_for(row, composition.calls[index], known);
    const Sides<TensorValues> outputs = {outputs_of(stage, plan, kBase, index, given),
                                         outputs_of(stage, plan, kNew, index, given)};
    CallProbe& probe = probes.emplace_back(CallProbe{step});
    for (std::size_t i = 0; i < outputs[kBase].size(); ++i) {
      if (const auto digits = digits_of_agreement(outputs[kBase][i], outputs[kNew][i]))
        probe.digits = std::min(*digits, probe.digits.value_or(*digits));
    }
    // A call is not to blame for what it makes of an earlier one's NaN.
    if (!std::all_of(given.begin(), given.end(), is_finite)) continue;
    const Expectation expectation = expect_from_reference(row, given);
    for (const Side side : kSides)
      probe.faults[side] = assess(row, expectation, outputs[side]).fault;
  }
  return probes;
}

}  // namespace opdiff
