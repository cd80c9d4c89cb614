#include "operators/backends/onednn/chain.hpp"

#include <dlfcn.h>
#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "operators/core/enum_names.hpp"

namespace opdiff::onednn {
namespace {

std::map<std::string, ChainBuilder>& implementations() {
  static std::map<std::string, ChainBuilder> all;
  return all;
}

}  // namespace

void refuse_before(const std::string& release, const std::string& what) {
  throw Unsupported("before " + release + ", oneDNN has no " + what);
}

dnnl::memory::data_type data_type(ElementType type) {
  switch (type) {
    case ElementType::f32:
      return dnnl::memory::data_type::f32;
    case ElementType::bf16:
      return dnnl::memory::data_type::bf16;
    case ElementType::f16:
      return dnnl::memory::data_type::f16;
    case ElementType::s8:
      return dnnl::memory::data_type::s8;
    case ElementType::u8:
      return dnnl::memory::data_type::u8;
    case ElementType::s32:
      return dnnl::memory::data_type::s32;
    case ElementType::s4:
    case ElementType::u4:
#if OPDIFF_ONEDNN_FROM(3, 5)
      return type == ElementType::s4 ? dnnl::memory::data_type::s4 : dnnl::memory::data_type::u4;
#else
      refuse_before("3.5", "4-bit integers");
#endif
    case ElementType::f64:
      break;
  }
  throw Unsupported("oneDNN has no " + name_of(type) + " on the CPU");
}

const dnnl::engine& cpu_engine() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

dnnl::memory::desc strided(ElementType type, const Shape& shape, const Shape& strides) {
  return {shape, data_type(type), strides};
}

dnnl::memory::desc stored(const Tensor& tensor) {
  return strided(tensor.spec.type, tensor.spec.shape, strides_of(tensor.spec));
}

dnnl::memory::desc plain(const Tensor& tensor, const Shape& shape) {
  return strided(tensor.spec.type, shape, row_major_strides(shape));
}

dnnl::memory::desc any(const Tensor& tensor, const Shape& shape) {
  return {shape, data_type(tensor.spec.type), dnnl::memory::format_tag::any};
}

dnnl::memory::desc described(ElementType type, const Shape& shape, const Layout& layout) {
  if (layout.is_any()) return {shape, data_type(type), dnnl::memory::format_tag::any};
  if (layout.blocks.empty()) return strided(type, shape, layout.strides);
#if OPDIFF_ONEDNN_FROM(3, 0)
  // The headers name only some tags. The library exports this, for benchdnn, to describe any.
  using Create =
      dnnl_status_t(dnnl_memory_desc_t*, int, const dnnl_dim_t*, dnnl_data_type_t, const char*);
  auto* const create =
      reinterpret_cast<Create*>(dlsym(RTLD_DEFAULT, "dnnl_memory_desc_create_with_string_tag"));
  dnnl_memory_desc_t handle = nullptr;
  if (create == nullptr ||
      create(&handle, static_cast<int>(shape.size()), shape.data(),
             static_cast<dnnl_data_type_t>(data_type(type)), layout.text.c_str()) != dnnl_success)
    throw Unsupported("this oneDNN has no layout " + layout.text);
  return dnnl::memory::desc(handle);
#else
  dnnl::memory::desc description = strided(type, shape, row_major_strides(shape));
  auto& blocking = description.data.format_desc.blocking;
  std::ranges::copy(layout.padded, description.data.padded_dims);
  std::ranges::copy(layout.strides, blocking.strides);
  for (const Block& block : layout.blocks) {
    blocking.inner_idxs[blocking.inner_nblks] = static_cast<dnnl_dim_t>(block.axis);
    blocking.inner_blks[blocking.inner_nblks++] = block.size;
  }
  return description;
#endif
}

dnnl::memory view(const Tensor& tensor) {
  return view(tensor, stored(tensor));
}

dnnl::memory view(const Tensor& tensor, const dnnl::memory::desc& description) {
  return {description, cpu_engine(), tensor.data};
}

Chain::Chain(const Call& call)
    : params_(call.params),
      lets_library_choose_(call.params.is("memory_format", "library")),
      propagation_(call.is_inference() ? dnnl::prop_kind::forward_inference
                                       : dnnl::prop_kind::forward_training) {}

dnnl::memory::desc Chain::named_or(const std::string& attribute, const Tensor& tensor,
                                   const Shape& shape, const dnnl::memory::desc& usual) const {
  if (!params_.has(attribute)) return usual;
  return described(tensor.spec.type, shape, parse_layout(params_.text(attribute), shape));
}

dnnl::memory Chain::input(const dnnl::memory& tensor, const dnnl::memory::desc& wanted) {
  if (tensor.get_desc() == wanted) return tensor;
  Copy& copy = inputs_.emplace_back(Copy{tensor, buffer(wanted)});
  reorder(copy.tensor, copy.own);
  return copy.own;
}

dnnl::memory Chain::output(const dnnl::memory& tensor, const dnnl::memory::desc& wanted) {
  return tensor.get_desc() == wanted ? tensor
                                     : outputs_.emplace_back(Copy{tensor, buffer(wanted)}).own;
}

dnnl::memory Chain::accumulator(const dnnl::memory& tensor, const dnnl::memory::desc& wanted,
                                const dnnl::memory& before) {
  Copy& copy = inputs_.emplace_back(Copy{before, buffer(wanted)});
  reorder(copy.tensor, copy.own);
  return outputs_.emplace_back(Copy{tensor, copy.own}).own;
}

dnnl::memory Chain::laid_out(const Tensor& tensor, const Shape& shape, const Layout& layout) {
  const dnnl::memory::desc description = described(tensor.spec.type, shape, layout);
  const bool is_packed = tensor.spec.type == ElementType::s4 || tensor.spec.type == ElementType::u4;
  if (!is_packed && description == plain(tensor, shape)) return view(tensor, description);
  dnnl::memory own = buffer(description);
  auto* const bytes = static_cast<unsigned char*>(own.get_data_handle());
  auto* const given = tensor.as<unsigned char>();
  const auto copy = [=, offsets = element_offsets(layout, shape),
                     width = element_bytes(tensor.spec.type)](bool is_inward) {
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      if (is_packed) {
        bytes[offsets[i] / 2] |= (given[i] & 0xFU) << (offsets[i] % 2 * 4);
      } else {
        unsigned char* const inner = bytes + offsets[i] * width;
        std::memcpy(is_inward ? inner : given + i * width, is_inward ? given + i * width : inner,
                    width);
      }
    }
  };
  const bool is_output = tensor.spec.role == Role::output;
  if (!is_output) copy(true);
  (is_output ? host_outputs_ : host_inputs_).emplace_back(copy);
  return own;
}

void Chain::upload() {
  for (const auto& copy : host_inputs_) copy(true);
  for (Copy& copy : inputs_) reorder(copy.tensor, copy.own);
}

void Chain::download() {
  for (Copy& copy : outputs_) reorder(copy.own, copy.tensor);
  for (const auto& copy : host_outputs_) copy(false);
}

void Chain::upload_for_check() {
  // The inputs come last, since one of them may be what an output starts from.
  for (Copy& copy : outputs_) reorder(copy.tensor, copy.own);
  for (const auto& copy : host_outputs_) copy(true);
  upload();
}

bool Chain::refresh() {
  upload();
  for (const auto& step : preparations_) step();
  stream_.wait();
  return true;
}

void Chain::reorder(dnnl::memory& from, dnnl::memory& to) {
  dnnl::reorder(from, to).execute(stream_, from, to);
  stream_.wait();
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
  name_kernel(description.impl_info_str());
}

void Chain::add_step(const std::string& kernel, std::function<void(dnnl::stream&)> step) {
  steps_.emplace_back([this, step = std::move(step)] { step(stream_); });
  name_kernel(kernel);
}

void Chain::name_kernel(const std::string& kernel) {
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
  preparations_ = std::exchange(steps_, {});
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
