#include "operators/backends/onednn/chain.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "operators/core/text.hpp"

namespace opdiff::onednn {
namespace {

std::map<std::string, ChainBuilder>& implementations() {
  static std::map<std::string, ChainBuilder> all;
  return all;
}

}  // namespace

const dnnl::engine& cpu_engine() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

dnnl::memory::desc plain(const Shape& shape) {
  return {shape, dnnl::memory::data_type::f32, row_major_strides(shape)};
}

dnnl::memory view(const Tensor& tensor) {
  return view(tensor, plain(tensor.spec.shape));
}

dnnl::memory view(const Tensor& tensor, const dnnl::memory::desc& description) {
  return {description, cpu_engine(), tensor.data};
}

dnnl::memory Chain::buffer(const dnnl::memory::desc& description) {
  const dnnl::memory& memory = buffers_.emplace_back(description, cpu_engine());
  if (description.get_size() > 0) std::memset(memory.get_data_handle(), 0, description.get_size());
  return memory;
}

void Chain::add(const dnnl::primitive_desc_base& description, const Arguments& arguments) {
  const dnnl::primitive primitive(description.get());
  // The C++ execute() allocates its argument list on every call, which would be timed.
  std::vector<dnnl_exec_arg_t> list;
  list.reserve(arguments.size());
  for (const auto& [index, memory] : arguments) list.push_back({index, memory.get()});
  steps_.emplace_back([this, primitive, list, keep_alive = arguments] {
    dnnl::error::wrap_c_api(dnnl_primitive_execute(primitive.get(), stream_.get(),
                                                   static_cast<int>(list.size()), list.data()),
                            "could not execute a primitive");
  });
  const std::string kernel = description.impl_info_str();
  if (std::find(kernels_.begin(), kernels_.end(), kernel) == kernels_.end()) {
    kernels_.push_back(kernel);
  }
}

void Chain::add_host_step(std::function<void()> step) {
  steps_.emplace_back([this, step = std::move(step)] {
    stream_.wait();
    step();
  });
}

void Chain::run_as_preparation() {
  run();
  steps_.clear();
  kernels_.clear();
}

void Chain::run() {
  for (const auto& step : steps_) step();
  stream_.wait();
}

std::string Chain::kernel() const {
  return join(kernels_, " + ");
}

void Chain::evict_from_caches() {
  for (const dnnl::memory& memory : buffers_) {
    opdiff::evict_from_caches(memory.get_data_handle(), memory.get_desc().get_size());
  }
}

Implementation::Implementation(const std::string& op, ChainBuilder build) {
  implementations()[op] = build;
}

ChainBuilder find_implementation(const std::string& op) {
  const auto found = implementations().find(op);
  if (found == implementations().end()) throw Unsupported("the onednn backend has no " + op);
  return found->second;
}

}  // namespace opdiff::onednn
