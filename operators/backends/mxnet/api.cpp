#include "operators/backends/mxnet/api.hpp"

#include <cstdlib>
#include <limits>

#include "operators/core/text.hpp"

namespace opdiff::mxnet {
namespace {

constexpr int kCpu = 1;
constexpr std::uint32_t kWriteGradient = 1;

// These are the values of mshadow's TypeFlag.
int type_flag(ElementType type) {
  switch (type) {
    case ElementType::f32:
      return 0;
    case ElementType::f64:
      return 1;
    case ElementType::f16:
      return 2;
    case ElementType::bf16:
      return 12;
    case ElementType::s8:
    case ElementType::u8:
    case ElementType::s32:
    case ElementType::s4:
    case ElementType::u4:
      break;
  }
  throw Unsupported("the mxnet backend has no integer tensors");
}

// An error of MXNet reads "[12:00:01] src/x.cc:10: Check failed: ...", then a stack trace.
std::string first_line_without_time(const std::string& message) {
  const std::string line = message.substr(0, message.find('\n'));
  return line.substr(line.starts_with('[') ? line.find(' ') + 1 : 0);
}

}  // namespace

template <typename Function>
Function* Api::require(const char* name) const {
  if (auto* function = library_.find<Function>(name)) return function;
  throw Unsupported(path() + " has no " + name +
                    "; name the libmxnet.so of a release from 1.4 to 1.9");
}

template <typename... Arguments>
void Api::call(const char* name, Arguments... arguments) const {
  check(require<int(Arguments...)>(name)(arguments...));
}

Api::Api(const std::string& path)
    : library_(path),
      invoke_(require<std::remove_pointer_t<decltype(invoke_)>>("MXImperativeInvoke")),
      backward_(require<std::remove_pointer_t<decltype(backward_)>>("MXAutogradBackwardEx")),
      wait_(require<int(Handle)>("MXNDArrayWaitToRead")) {
  library_.require_no_rival("MXImperativeInvoke");
}

void Api::check(int status) const {
  if (status != 0)
    throw std::runtime_error("MXNet: " +
                             first_line_without_time(require<const char*()>("MXGetLastError")()));
}

Array Api::own(Handle handle) const {
  return {handle, require<int(Handle)>("MXNDArrayFree")};
}

int Api::version() const {
  int number = 0;
  call("MXGetVersion", &number);
  return number;
}

Array Api::make_array(const Shape& shape, ElementType type) const {
  if (element_count(shape) > std::numeric_limits<int>::max())
    throw Unsupported("MXNet takes tensors of under 2^31 elements");
  const std::vector<std::uint32_t> extents(shape.begin(), shape.end());
  Handle handle = nullptr;
  call("MXNDArrayCreateEx", extents.data(), static_cast<std::uint32_t>(extents.size()), kCpu, 0, 0,
       type_flag(type), &handle);
  return own(handle);
}

Shape Api::shape_of(const Array& array) const {
  std::uint32_t rank = 0;
  const std::uint32_t* extents = nullptr;
  call("MXNDArrayGetShape", array.get(), &rank, &extents);
  return {extents, extents + rank};
}

void Api::copy_in(const Array& array, const Tensor& tensor) const {
  call("MXNDArraySyncCopyFromCPU", array.get(), tensor.data, element_count(tensor.spec));
}

void Api::copy_out(const Array& array, const Tensor& tensor) const {
  call("MXNDArraySyncCopyToCPU", array.get(), tensor.data, element_count(tensor.spec));
}

void Api::evict_from_caches(const Array& array, ElementType type) const {
  void* data = nullptr;
  call("MXNDArrayGetData", array.get(), &data);
  opdiff::evict_from_caches(data, element_count(shape_of(array)) * element_bytes(type));
}

Invocation Api::describe(const std::string& op, const std::vector<Array>& inputs,
                         const NamedTexts& params) const {
  Invocation invocation;
  if (require<int(const char*, Handle*)>("NNGetOpHandle")(op.c_str(), &invocation.op) != 0)
    throw Unsupported("MXNet has no " + op);
  for (const Array& input : inputs) invocation.inputs.push_back(input.get());
  for (const auto& [key, value] : params) {
    invocation.keys.push_back(key.c_str());
    invocation.values.push_back(value.c_str());
  }
  return invocation;
}

std::vector<Array> Api::invoke_first(Invocation& invocation) const {
  int count = 0;
  Handle* made = nullptr;
  check(invoke_(invocation.op, static_cast<int>(invocation.inputs.size()), invocation.inputs.data(),
                &count, &made, static_cast<int>(invocation.keys.size()), invocation.keys.data(),
                invocation.values.data()));
  invocation.outputs.assign(made, made + count);
  std::vector<Array> outputs;
  outputs.reserve(count);
  for (Handle handle : invocation.outputs) outputs.push_back(own(handle));
  return outputs;
}

void Api::invoke(Invocation& invocation) const {
  int count = static_cast<int>(invocation.outputs.size());
  Handle* outputs = invocation.outputs.data();
  check(invoke_(invocation.op, static_cast<int>(invocation.inputs.size()), invocation.inputs.data(),
                &count, &outputs, static_cast<int>(invocation.keys.size()), invocation.keys.data(),
                invocation.values.data()));
}

void Api::set_training(bool is_on) const {
  int was_on = 0;
  call("MXAutogradSetIsTraining", is_on ? 1 : 0, &was_on);
}

void Api::set_recording(bool is_on) const {
  int was_on = 0;
  call("MXAutogradSetIsRecording", is_on ? 1 : 0, &was_on);
}

void Api::mark_variable(const Array& variable, const Array& gradient) const {
  Handle variable_handle = variable.get();
  Handle gradient_handle = gradient.get();
  std::uint32_t request = kWriteGradient;
  call("MXAutogradMarkVariables", std::uint32_t{1}, &variable_handle, &request, &gradient_handle);
}

void Api::backward(const Array& output, const Array& grad_output) const {
  Handle output_handle = output.get();
  Handle gradient_handle = grad_output.get();
  check(backward_(1, &output_handle, &gradient_handle, 0, nullptr, /*retain_graph=*/1,
                  /*create_graph=*/0, /*is_train=*/1, nullptr, nullptr));
}

void Api::wait_for(const Array& array) const {
  check(wait_(array.get()));
}

}  // namespace opdiff::mxnet
