#pragma once

#include "operators/backends/cuda/kernels.hpp"
#include "operators/backends/cuda/plan.hpp"

namespace opdiff::cuda {

// One call of a plan, on its device: what an operator's file adds its steps to.
struct Site {
  Plan& plan;
  Device& device;
  const Call& call;
  bool is_timed = true;

  float* input(std::size_t index) const { return plan.input_on(&device, call.inputs.at(index)); }
  float* grad_output() const { return input(call.inputs.size() - 1); }
  float* output(std::size_t index) const { return plan.output_on(&device, call.outputs.at(index)); }

  template <typename Element = float>
  Element* scratch(std::int64_t count) const {
    return static_cast<Element*>(
        plan.scratch_on(&device, static_cast<std::size_t>(count) * sizeof(Element)));
  }
  float* ones(std::int64_t count) const;
  bool allows_tf32() const {
    return call.params.has("precision") && call.params.text("precision") == "tf32";
  }

  // For the forward steps: in a backward call they run once, and are not timed.
  Site forward_part() const { return {plan, device, call, call.pass == Pass::forward}; }

  void add(const std::string& kernel, std::function<void()> step) const {
    plan.add(&device, kernel, std::move(step), is_timed);
  }

  template <typename Work>
  void add_kernel(const std::string& name, const Work& work) const {
    add("opdiff:" + name,
        [stream = device.stream(), work] { check(launch(stream, work), "launch a kernel"); });
  }
};

// Each operator's file holds one of these for each operator it runs.
using SiteBuilder = void (*)(const Site&);
struct Implementation {
  Implementation(const std::string& op, SiteBuilder build);
};

// Throws Unsupported for an operator or a size that the backend lacks.
void add_call(Plan& plan, Device& device, const Call& call);

}  // namespace opdiff::cuda
