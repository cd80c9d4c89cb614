#include "operators/backends/cuda/site.hpp"

#include <array>
#include <limits>

#include "operators/core/elements.hpp"

namespace opdiff::cuda {
namespace {

std::map<std::string, SiteBuilder>& implementations() {
  static std::map<std::string, SiteBuilder> all;
  return all;
}

}  // namespace

const void* Site::one() const {
  static const std::array<Factor, 2> ones = {{{ElementType::f32, 1}, {ElementType::f64, 1}}};
  return ones.at(call.type() == ElementType::f64 ? 1 : 0).get();
}

float* Site::ones(std::int64_t count, ElementType type) const {
  std::vector<std::byte> values(count * element_bytes(type));
  for (std::int64_t i = 0; i < count; ++i) store_element(type, values.data(), i, 1);
  float* data = scratch(count);
  device.copy_in(data, values.data(), values.size());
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
