#include "operators/backends/cuda/plan.hpp"

#include <algorithm>

#include "operators/core/text.hpp"

namespace opdiff::cuda {
namespace {

// nvbench advises at most about 32 launches on a held stream, and a step may make a few.
constexpr std::int64_t kMostHeldSteps = 8;

}  // namespace

float* Plan::input_on(Device* device, const Tensor& tensor) {
  const std::string& name = tensor.spec.name;
  if (const auto found = copies_.find({device, name}); found != copies_.end())
    return found->second.data;
  const std::size_t bytes = size_bytes(tensor.spec);
  const auto writer = writers_.find(name);
  Copy copy{tensor, tensor.floats(),
            writer == writers_.end() ? Source::upload : Source::other_step};
  if (device != nullptr) {
    const float* on_host = input_on(nullptr, tensor);
    copy.data = static_cast<float*>(allocate(device, bytes));
    add(
        device, "", [=] { device->copy_in(copy.data, on_host, bytes); },
        copy.source == Source::other_step);
  } else if (copy.source == Source::other_step) {
    add(
        nullptr, "",
        [from = writer->second, data = copies_.at({writer->second, name}).data, tensor, bytes] {
          from->copy_out(tensor.data, data, bytes);
          from->synchronize();
        },
        true);
  }
  return (copies_[{device, name}] = copy).data;
}

float* Plan::output_on(Device* device, const Tensor& tensor) {
  if (!writers_.emplace(tensor.spec.name, device).second) {
    throw Unsupported("the cuda backend takes lists that write each tensor once");
  }
  void* data =
      device == nullptr ? tensor.data : allocate(device, size_bytes(tensor.spec) + kGuardBytes);
  return (copies_[{device, tensor.spec.name}] = {tensor, static_cast<float*>(data),
                                                 Source::own_step})
      .data;
}

void* Plan::scratch_on(Device* device, std::size_t bytes) {
  scratch_bytes_ += static_cast<std::int64_t>(bytes);
  return allocate(device, bytes);
}

void* Plan::workspace_on(Device* device, std::size_t bytes) {
  if (bytes > kWorkspaceBytes) return scratch_on(device, bytes);
  scratch_bytes_ += static_cast<std::int64_t>(bytes);
  return device->workspace();
}

void* Plan::allocate(Device* device, std::size_t bytes) {
  devices_.insert(device);
  return memory_.emplace_back(device->allocate(bytes)).get();
}

void Plan::add(Device* device, const std::string& kernel, std::function<void()> step,
               bool is_timed) {
  if (device != nullptr) device->select();
  step();
  synchronize();
  (is_timed ? steps_ : preparations_).push_back({device, std::move(step)});
  if (!is_timed) return;
  if (!kernel.empty() && std::count(kernels_.begin(), kernels_.end(), kernel) == 0)
    kernels_.push_back(kernel);
}

void Plan::run() {
  enqueue_steps();
  synchronize();
}

std::string Plan::kernel() const {
  return join(kernels_, " + ");
}

void Plan::upload() {
  for (const auto& [place, copy] : copies_) {
    if (place.first == nullptr || copy.source != Source::upload) continue;
    place.first->copy_in(copy.data, copy.tensor.data, size_bytes(copy.tensor.spec));
  }
  synchronize();
}

bool Plan::refresh() {
  for (const Step& step : preparations_) {
    step.device->select();
    step.enqueue();
  }
  synchronize();
  return true;
}

void Plan::upload_for_check() {
  for (const auto& [place, copy] : copies_) {
    if (place.first == nullptr || copy.source != Source::own_step) continue;
    place.first->copy_in(copy.data, copy.tensor.data, size_bytes(copy.tensor.spec) + kGuardBytes);
  }
  upload();
}

std::optional<std::int64_t> Plan::run_on_device_clock_ns(std::int64_t calls) {
  // Two devices, or a device and the host, share no clock but the host's.
  Device* const device = steps_.empty() ? nullptr : steps_.front().device;
  if (device == nullptr || std::any_of(steps_.begin(), steps_.end(),
                                       [&](const Step& step) { return step.device != device; })) {
    return std::nullopt;
  }
  // Only the host's own delays make a hold end early now and then, so it gets a second try.
  for (int attempt = 0; attempt < 2 && is_holdable_; ++attempt) {
    if (const auto held_ns = held_time_ns(*device, calls)) return held_ns;
  }
  is_holdable_ = false;
  return device->time_ns([&] {
    for (std::int64_t call = 0; call < calls; ++call) enqueue_steps();
  });
}

std::optional<std::int64_t> Plan::held_time_ns(const Device& device, std::int64_t calls) const {
  const std::int64_t count = calls * std::ssize(steps_);
  std::int64_t total_ns = 0;
  for (std::int64_t first = 0; first < count; first += kMostHeldSteps) {
    const auto held_ns = device.held_time_ns([&] {
      for (std::int64_t step = first; step < std::min(first + kMostHeldSteps, count); ++step)
        steps_[step % steps_.size()].enqueue();
    });
    if (!held_ns) return std::nullopt;
    total_ns += *held_ns;
  }
  return total_ns;
}

std::string Plan::disturbance() const {
  return is_holdable_ ? ""
                      : "the stream could not be held, so kernel time includes launching (is a "
                        "profiler or CUDA_LAUNCH_BLOCKING on?)";
}

void Plan::evict_from_caches() {
  for (Device* device : devices_) device->flush_l2();
}

void Plan::enqueue_steps() const {
  const Device* current = nullptr;
  for (const Step& step : steps_) {
    if (step.device != nullptr && step.device != current) step.device->select();
    current = step.device;
    step.enqueue();
  }
}

void Plan::synchronize() const {
  for (const Device* device : devices_) device->synchronize();
}

void Plan::download_outputs(std::size_t guard_bytes) const {
  for (const auto& [place, copy] : copies_) {
    if (place.first == nullptr || copy.source != Source::own_step) continue;
    place.first->copy_out(copy.tensor.data, copy.data, size_bytes(copy.tensor.spec) + guard_bytes);
  }
  synchronize();
}

}  // namespace opdiff::cuda
