#include "harness/accuracy/outputs.hpp"

#include "harness/system/files.hpp"

namespace opdiff {

MappedTensors map_tensors(const Arena& arena, const Program& program, bool outputs) {
  MappedTensors mapped;
  for (const PlacedTensor& tensor : program.tensors) {
    if ((tensor.spec.role == Role::output) != outputs || tensor.is_temporary) continue;
    const TensorView& view = mapped.views.emplace_back(arena.view(tensor));
    mapped.values.push_back(view.values());
    if (outputs && !view.guard_is_intact()) mapped.overrun = view.spec.name;
  }
  return mapped;
}

std::string hash_of(const MappedTensors& outputs) {
  std::string hashes = outputs.overrun;
  for (const Elements& values : outputs.values)
    hashes +=
        hash_text({reinterpret_cast<const char*>(values.bytes().data()), values.bytes().size()});
  return hashes;
}

Accuracy assess_outputs(const Row& row, const Expectation& expectation,
                        const MappedTensors& outputs) {
  Accuracy accuracy = assess(row, expectation, outputs.values);
  if (!outputs.overrun.empty()) accuracy.fault = "wrote past the end of " + outputs.overrun;
  return accuracy;
}

void mark_wrong(SideResult& side, const std::string& occasion, const Accuracy& accuracy) {
  side.status = Status::wrong;
  side.reason = occasion + ", " + accuracy.fault;
  side.error = accuracy.error;
}

Accuracy hold_to_reference(Arena& arena, const Row& row, const MappedTensors& outputs,
                           Expectation& expectation) {
  // Placing the row again restores the state that the call changed.
  const auto map_inputs = [&] { return map_tensors(arena, arena.program_for(row), false); };
  const bool may_flush = row.reference != nullptr && row.params.is("init", "subnormal");
  if ((expectation.empty() || may_flush) && row.reference != nullptr)
    expectation = expect_from_reference(row, map_inputs().values);
  Accuracy accuracy = assess_outputs(row, expectation, outputs);
  if (!may_flush || accuracy.fault.empty()) return accuracy;

  // Taking them for 0 changes relu's gradient by more than rounding.
  MappedTensors inputs = map_inputs();
  const std::vector<float> zeros(inputs.values.front().size());
  inputs.values.front() = zeros;
  expectation = expect_from_reference(row, inputs.values);
  const Accuracy flushed = assess_outputs(row, expectation, outputs);
  return flushed.fault.empty() ? flushed : accuracy;
}

}  // namespace opdiff
