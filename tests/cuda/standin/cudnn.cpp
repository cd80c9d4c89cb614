// Handles, tensors and softmax.
#include "tests/cuda/standin/cudnn.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>

std::vector<cudnnTensorStruct::Position> cudnnTensorStruct::positions() const {
  std::vector<Position> all(1);
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    const std::size_t count = all.size();
    for (std::size_t i = count; i < count * extents[axis]; ++i) {
      all.push_back(all[i - count]);
      ++all.back()[axis];
    }
  }
  return all;
}

namespace standin {

namespace {

std::map<const void*, ElementType> running_types;

}  // namespace

double load(const void* tensor, std::int64_t offset) {
  return opdiff::load_element(running_types.at(tensor), tensor, offset);
}

void store(void* tensor, std::int64_t offset, double value) {
  opdiff::store_element(running_types.at(tensor), tensor, offset, value);
}

void Blend::store(void* tensor, std::int64_t offset, double value) const {
  standin::store(tensor, offset, scale * value + (kept == 0 ? 0 : kept * load(tensor, offset)));
}

cudnnStatus_t submit(cudnnHandle_t handle, bool is_valid,
                     std::initializer_list<std::pair<cudnnTensorDescriptor_t, const void*>> tensors,
                     const std::string& kind, std::function<void()> run) {
  if (!setting("STATUS").empty()) return static_cast<cudnnStatus_t>(std::stoi(setting("STATUS")));
  std::map<const void*, ElementType> types;
  for (const auto& [descriptor, data] : tensors) {
    types[data] = descriptor->type;
    cudnnTensorStruct::Position last = descriptor->extents;
    for (int& index : last) --index;
    is_valid = is_valid && descriptor->rank > 0 &&
               holds(data, descriptor->type, descriptor->offset(last) + 1);
  }
  return is_valid && handle->device == machine().current &&
                 enqueue(handle->stream, kind,
                         [types, work = std::move(run)] {
                           running_types = types;
                           work();
                         })
             ? CUDNN_STATUS_SUCCESS
             : CUDNN_STATUS_BAD_PARAM;
}

}  // namespace standin

namespace {

// For CUDNN_SOFTMAX_MODE_CHANNEL: the offsets along C, at each other position.
std::vector<std::vector<std::int64_t>> lanes_of(const cudnnTensorStruct& tensor) {
  std::vector<std::vector<std::int64_t>> lanes;
  for (cudnnTensorStruct::Position position : tensor.positions()) {
    if (position[1] != 0) continue;
    lanes.emplace_back();
    for (; position[1] < tensor.extents[1]; ++position[1])
      lanes.back().push_back(tensor.offset(position));
  }
  return lanes;
}

}  // namespace

const char* cudnnGetErrorString(cudnnStatus_t status) {
  return status / 1000 == CUDNN_STATUS_NOT_SUPPORTED / 1000 ? "CUDNN_STATUS_NOT_SUPPORTED"
                                                            : "CUDNN_STATUS_BAD_PARAM";
}

void cudnnGetLastErrorString(char* message, std::size_t bytes) {
  (void)std::snprintf(message, bytes, "%s",
                      standin::setting("STATUS").empty() ? "" : "the stand-in was told to");
}

cudnnStatus_t cudnnGetProperty(libraryPropertyType /*type*/, int* value) {
  *value = 0;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  *handle = new cudnnContext{standin::machine().current};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  delete handle;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return stream->device == handle->device ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

cudnnStatus_t cudnnCreateTensorDescriptor(cudnnTensorDescriptor_t* tensor) {
  *tensor = new cudnnTensorStruct;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroyTensorDescriptor(cudnnTensorDescriptor_t tensor) {
  delete tensor;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, cudnnDataType_t type,
                                         int rank, const int* extents, const int* strides) {
  using enum opdiff::ElementType;
  const std::map<cudnnDataType_t, opdiff::ElementType> types = {{CUDNN_DATA_FLOAT, f32},
                                                                {CUDNN_DATA_DOUBLE, f64},
                                                                {CUDNN_DATA_BFLOAT16, bf16},
                                                                {CUDNN_DATA_HALF, f16}};
  if (!types.contains(type) || rank < 4 || rank > 5) return CUDNN_STATUS_NOT_SUPPORTED;
  *tensor = {rank, {1, 1, 1, 1, 1}, {}, types.at(type)};
  for (int axis = 0; axis < rank; ++axis) {
    if (extents[axis] < 1 || strides[axis] < 1) return CUDNN_STATUS_BAD_PARAM;
    const int place = axis < 2 ? axis : axis + 5 - rank;
    tensor->extents.at(place) = extents[axis];
    tensor->strides.at(place) = strides[axis];
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSoftmaxForward(cudnnHandle_t handle, cudnnSoftmaxAlgorithm_t algorithm,
                                  cudnnSoftmaxMode_t mode, const void* alpha,
                                  cudnnTensorDescriptor_t x_tensor, const void* x, const void* beta,
                                  cudnnTensorDescriptor_t y_tensor, void* y) {
  using standin::load;
  const bool is_valid = algorithm != CUDNN_SOFTMAX_FAST && mode == CUDNN_SOFTMAX_MODE_CHANNEL &&
                        *x_tensor == *y_tensor && x != y;
  return standin::submit(
      handle, is_valid, {{x_tensor, x}, {y_tensor, y}}, "softmax",
      [=, tensor = *x_tensor, blend = standin::Blend(x_tensor, alpha, beta)] {
        for (const auto& lane : lanes_of(tensor)) {
          double largest = load(x, lane.front());
          for (const std::int64_t at : lane) largest = std::max(largest, load(x, at));
          double sum = 0;
          for (const std::int64_t at : lane) sum += std::exp(load(x, at) - largest);
          for (const std::int64_t at : lane) {
            const double logarithm = load(x, at) - largest - std::log(sum);
            blend.store(y, at, algorithm == CUDNN_SOFTMAX_LOG ? logarithm : std::exp(logarithm));
          }
        }
      });
}

cudnnStatus_t cudnnSoftmaxBackward(cudnnHandle_t handle, cudnnSoftmaxAlgorithm_t algorithm,
                                   cudnnSoftmaxMode_t mode, const void* alpha,
                                   cudnnTensorDescriptor_t y_tensor, const void* y,
                                   cudnnTensorDescriptor_t dy_tensor, const void* dy,
                                   const void* beta, cudnnTensorDescriptor_t dx_tensor, void* dx) {
  using standin::load;
  const bool takes_logs = algorithm == CUDNN_SOFTMAX_LOG;
  const bool is_valid = algorithm != CUDNN_SOFTMAX_FAST && mode == CUDNN_SOFTMAX_MODE_CHANNEL &&
                        *y_tensor == *dy_tensor && *y_tensor == *dx_tensor;
  return standin::submit(handle, is_valid, {{y_tensor, y}, {dy_tensor, dy}, {dx_tensor, dx}},
                         "softmax",
                         [=, tensor = *y_tensor, blend = standin::Blend(y_tensor, alpha, beta)] {
                           for (const auto& lane : lanes_of(tensor)) {
                             double sum = 0;
                             for (const std::int64_t at : lane)
                               sum += load(dy, at) * (takes_logs ? 1 : load(y, at));
                             for (const std::int64_t at : lane)
                               blend.store(dx, at,
                                           takes_logs ? load(dy, at) - std::exp(load(y, at)) * sum
                                                      : load(y, at) * (load(dy, at) - sum));
                           }
                         });
}
