#pragma once

// Each operator of the cuda backend is a function that is given a CallBuilder. Through it the
// function gets the device addresses of the call's tensors, and adds the steps that are then timed.

#include "operators/backends/cuda/kernels.hpp"
#include "operators/backends/cuda/plan.hpp"

namespace opdiff::cuda {

struct Workspace {
  void* data;
  std::size_t bytes;
};

struct CallBuilder {
  Plan& plan;
  Device& device;
  const Call& call;
  bool is_timed = true;

  // Device memory of any type is held as float*, and only our own kernels look into it.
  float* input(std::size_t index) const { return plan.input_on(&device, call.inputs.at(index)); }
  float* grad_output() const { return input(call.inputs.size() - 1); }
  float* output(std::size_t index) const { return plan.output_on(&device, call.outputs.at(index)); }

  ElementType input_type(std::size_t index) const { return call.inputs.at(index).spec.type; }

  float* scratch(std::int64_t count, ElementType type) const {
    return static_cast<float*>(plan.scratch_on(&device, count * element_bytes(type)));
  }
  Workspace workspace(std::size_t bytes) const {
    return {plan.workspace_on(&device, bytes), bytes};
  }
  float* ones(std::int64_t count, ElementType type) const;
  // Gives a scaling factor of 1 for the call's first output.
  Factor one() const { return {call.outputs.at(0).spec.type, 1}; }
  bool allows_tf32() const { return call.params.is("precision", "tf32"); }

  // Forward steps are added through this. In a backward call they run once, and are not timed.
  CallBuilder forward_part() const { return {plan, device, call, call.pass == Pass::forward}; }

  void add(const std::string& kernel, std::function<void()> step) const {
    plan.add(&device, kernel, std::move(step), is_timed);
  }

  template <typename Work>
  void add_kernel(const std::string& name, const Work& work) const {
    for (const Tensor& tensor : call.tensors()) {
      if (tensor.spec.type != ElementType::f32)
        throw Unsupported("this needs a kernel of the cuda backend's own, and those are for f32");
    }
    add("opdiff:" + name,
        [stream = device.stream(), work] { check(launch(stream, work), "launch a kernel"); });
  }
};

// Each operator's file holds one of these for each operator it runs.
using AddSteps = void (*)(const CallBuilder&);
struct Implementation {
  Implementation(const std::string& op, AddSteps build);
};

// Throws Unsupported for an operator or a size that the backend lacks.
void add_call(Plan& plan, Device& device, const Call& call);

}  // namespace opdiff::cuda
