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

  // Device memory of any type is held as float*, and only our own kernels look into it.
  float* input(std::size_t index) const { return plan.input_on(&device, call.inputs.at(index)); }
  float* grad_output() const { return input(call.inputs.size() - 1); }
  float* output(std::size_t index) const { return plan.output_on(&device, call.outputs.at(index)); }

  template <typename Element = float>
  Element* scratch(std::int64_t count) const {
    return static_cast<Element*>(
        plan.scratch_on(&device, static_cast<std::size_t>(count) * sizeof(Element) *
                                     (call.type() == ElementType::f64 ? 2 : 1)));
  }
  float* ones(std::int64_t count, ElementType type) const;
  const void* one() const;
  bool allows_tf32() const { return call.params.is("precision", "tf32"); }

  // For the forward steps: in a backward call they run once, and are not timed.
  Site forward_part() const { return {plan, device, call, call.pass == Pass::forward}; }

  void add(const std::string& kernel, std::function<void()> step) const {
    plan.add(&device, kernel, std::move(step), is_timed);
  }

  template <typename Work>
  void add_kernel(const std::string& name, const Work& work) const {
    if (call.type() != ElementType::f32)
      throw Unsupported("this needs a kernel of the cuda backend's own, and those are for f32");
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
