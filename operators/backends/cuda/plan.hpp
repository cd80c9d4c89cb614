#pragma once

// A Plan is a prepared list of calls on one or more GPUs. It holds the steps to enqueue and each
// device's copies of the tensors, and it moves a tensor between devices where a call needs that.

#include <map>
#include <set>

#include "operators/backends/cuda/device.hpp"
#include "operators/sdk/protocol.hpp"

namespace opdiff::cuda {

// In each of these functions, a null device is the host.
class Plan : public Prepared {
 public:
  // Gives the address at which the device can read the tensor. If another device wrote it, steps
  // are added that bring it over through the host.
  float* input_on(Device* device, const Tensor& tensor);
  float* output_on(Device* device, const Tensor& tensor);
  void* scratch_on(Device* device, std::size_t bytes);
  // What a step leaves in a workspace does not last until the next.
  void* workspace_on(Device* device, std::size_t bytes);
  void set_error_growth(double growth) { error_growth_ = growth; }

  // Runs the step once, which loads its kernels before any clock starts. A timed one then becomes
  // part of every call.
  void add(Device* device, const std::string& kernel, std::function<void()> step, bool is_timed);

  void run() override;
  std::string kernel() const override;
  double error_growth() const override { return error_growth_; }
  std::optional<std::int64_t> device_bytes() const override { return scratch_bytes_; }
  std::string disturbance() const override;
  bool copies_tensors() const override { return true; }
  void upload() override;
  bool refresh() override;
  void download() override { download_outputs(0); }
  void upload_for_check() override;
  void download_for_check() override { download_outputs(kGuardBytes); }
  std::optional<std::int64_t> run_on_device_clock_ns(std::int64_t calls) override;
  void evict_from_caches() override;

 private:
  enum class Source { upload, own_step, other_step };
  struct Copy {
    Tensor tensor;
    float* data = nullptr;
    Source source = Source::upload;
  };
  struct Step {
    Device* device = nullptr;
    std::function<void()> enqueue;
  };

  void* allocate(Device* device, std::size_t bytes);
  std::optional<std::int64_t> held_time_ns(const Device& device, std::int64_t calls) const;
  void enqueue_steps() const;
  void synchronize() const;
  void download_outputs(std::size_t guard_bytes) const;

  std::vector<Owned<void*>> memory_;
  std::set<Device*> devices_;
  std::map<std::pair<Device*, std::string>, Copy> copies_;
  std::map<std::string, Device*> writers_;
  std::vector<Step> steps_;
  std::vector<Step> preparations_;  // uploads, and the forward parts of backward calls
  std::vector<std::string> kernels_;
  std::int64_t scratch_bytes_ = 0;
  double error_growth_ = 1;
  bool is_holdable_ = true;
};

}  // namespace opdiff::cuda
