#include "operators/backends/cuda/site.hpp"

#include <limits>

namespace opdiff::cuda {
namespace {

std::map<std::string, SiteBuilder>& implementations() {
  static std::map<std::string, SiteBuilder> all;
  return all;
}

}  // namespace

float* Site::ones(std::int64_t count) const {
  const std::vector<float> values(count, 1);
  float* data = scratch(count);
  device.copy_in(data, values.data(), values.size() * sizeof(float));
  device.synchronize();
  return data;
}

Implementation::Implementation(const std::string& op, SiteBuilder build) {
  implementations()[op] = build;
}

void add_call(Plan& plan, Device& device, const Call& call) {
  const auto found = implementations().find(call.op);
  if (found == implementations().end()) throw Unsupported("the cuda backend has no " + call.op);
  for (const auto* tensors : {&call.inputs, &call.outputs}) {
    for (const Tensor& tensor : *tensors) {
      if (element_count(tensor.spec) <= std::numeric_limits<int>::max()) continue;
      throw Unsupported("cuDNN and our kernels take tensors of under 2^31 elements");
    }
  }
  device.select();
  found->second({plan, device, call});
}

}  // namespace opdiff::cuda
