#include <algorithm>
#include <map>

#include "tests/cuda/standin/cudnn.hpp"

// Along D, H and W.
struct cudnnPoolingStruct {
  cudnnPoolingMode_t mode = CUDNN_POOLING_MAX;
  int rank = 0;
  std::array<int, 3> kernel = {1, 1, 1};
  std::array<int, 3> pad = {};
  std::array<int, 3> stride = {1, 1, 1};
};

namespace {

using Position = cudnnTensorStruct::Position;
using standin::load;

bool shapes_fit(const cudnnPoolingStruct& pooling, const cudnnTensorStruct& x,
                const cudnnTensorStruct& y) {
  Position expected = x.extents;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    expected[axis + 2] = 1 + (x.extents[axis + 2] + 2 * pooling.pad[axis] - pooling.kernel[axis]) /
                                 pooling.stride[axis];
  }
  return x.rank == pooling.rank + 2 && y.rank == x.rank && y.extents == expected;
}

// The elements of x that an element of y is made of, each with its weight.
std::vector<std::pair<std::int64_t, double>> terms_of(const cudnnPoolingStruct& pooling,
                                                      const cudnnTensorStruct& tensor,
                                                      const void* x, const Position& output) {
  const cudnnTensorStruct window{
      5, {1, 1, pooling.kernel[0], pooling.kernel[1], pooling.kernel[2]}, {}};
  const std::vector<Position> steps = window.positions();
  std::vector<std::pair<std::int64_t, double>> terms;
  for (const Position& step : steps) {
    Position input = output;
    bool is_data = true;
    for (std::size_t axis = 2; axis < 5; ++axis) {
      input[axis] = output[axis] * pooling.stride[axis - 2] - pooling.pad[axis - 2] + step[axis];
      is_data = is_data && input[axis] >= 0 && input[axis] < tensor.extents[axis];
    }
    if (is_data) terms.emplace_back(tensor.offset(input), 1);
  }
  if (pooling.mode == CUDNN_POOLING_MAX) {
    return {*std::max_element(terms.begin(), terms.end(), [&](auto left, auto right) {
      return load(x, left.first) < load(x, right.first);
    })};
  }
  const std::size_t divisor =
      pooling.mode == CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING ? steps.size() : terms.size();
  for (auto& term : terms) term.second /= static_cast<double>(divisor);
  return terms;
}

}  // namespace

cudnnStatus_t cudnnCreatePoolingDescriptor(cudnnPoolingDescriptor_t* pooling) {
  *pooling = new cudnnPoolingStruct;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroyPoolingDescriptor(cudnnPoolingDescriptor_t pooling) {
  delete pooling;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetPoolingNdDescriptor(cudnnPoolingDescriptor_t pooling, cudnnPoolingMode_t mode,
                                          cudnnNanPropagation_t /*nans*/, int rank,
                                          const int* kernel, const int* pad, const int* stride) {
  if (rank < 2 || rank > 3) return CUDNN_STATUS_BAD_PARAM;
  *pooling = {mode, rank};
  for (int axis = 0; axis < rank; ++axis) {
    if (kernel[axis] < 1 || stride[axis] < 1 || pad[axis] < 0 || pad[axis] >= kernel[axis])
      return CUDNN_STATUS_BAD_PARAM;
    pooling->kernel.at(axis + 3 - rank) = kernel[axis];
    pooling->pad.at(axis + 3 - rank) = pad[axis];
    pooling->stride.at(axis + 3 - rank) = stride[axis];
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnPoolingForward(cudnnHandle_t handle, cudnnPoolingDescriptor_t described,
                                  const void* alpha, cudnnTensorDescriptor_t x_tensor,
                                  const void* x, const void* beta, cudnnTensorDescriptor_t y_tensor,
                                  void* y) {
  return standin::submit(handle, shapes_fit(*described, *x_tensor, *y_tensor),
                         {{x_tensor, x}, {y_tensor, y}}, "pooling",
                         [=, pooling = *described, from = *x_tensor, to = *y_tensor,
                          blend = standin::Blend(x_tensor, alpha, beta)] {
                           for (const Position& output : to.positions()) {
                             double sum = 0;
                             for (const auto& [at, weight] : terms_of(pooling, from, x, output))
                               sum += weight * load(x, at);
                             blend.store(y, to.offset(output), sum);
                           }
                         });
}

cudnnStatus_t cudnnPoolingBackward(cudnnHandle_t handle, cudnnPoolingDescriptor_t described,
                                   const void* alpha, cudnnTensorDescriptor_t y_tensor,
                                   const void* y, cudnnTensorDescriptor_t dy_tensor, const void* dy,
                                   cudnnTensorDescriptor_t x_tensor, const void* x,
                                   const void* beta, cudnnTensorDescriptor_t dx_tensor, void* dx) {
  const auto scatter = [=, pooling = *described, from = *x_tensor, to = *y_tensor,
                        blend = standin::Blend(x_tensor, alpha, beta)] {
    std::map<std::int64_t, double> sums;
    for (const Position& output : to.positions()) {
      for (const auto& [at, weight] : terms_of(pooling, from, x, output)) {
        // The maximum is found again by comparing with the forward result.
        if (pooling.mode == CUDNN_POOLING_MAX && load(x, at) != load(y, to.offset(output)))
          continue;
        sums[at] += weight * load(dy, to.offset(output));
      }
    }
    for (const Position& input : from.positions())
      blend.store(dx, from.offset(input), sums[from.offset(input)]);
  };
  return standin::submit(handle,
                         shapes_fit(*described, *x_tensor, *y_tensor) && *y_tensor == *dy_tensor &&
                             *x_tensor == *dx_tensor,
                         {{y_tensor, y}, {dy_tensor, dy}, {x_tensor, x}, {dx_tensor, dx}},
                         "pooling", scatter);
}
