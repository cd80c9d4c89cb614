#include <bit>

#include "tests/cuda/standin/cudnn.hpp"

using standin::load;
using Position = cudnnTensorStruct::Position;

struct cudnnFilterStruct : cudnnTensorStruct {};

// Spatial axes as D, H, W, in the places that a tensor's have.
struct cudnnConvolutionStruct {
  int rank = 0;
  Position pad = {};
  Position stride = {1, 1, 1, 1, 1};
  Position dilation = {1, 1, 1, 1, 1};
  int groups = 1;
  cudnnMathType_t math = CUDNN_DEFAULT_MATH;
  bool is_wide = false;
};

namespace {

constexpr int kDirectAlgorithm = 1;
constexpr int kWinogradAlgorithm = 5;  // or, forward, the FFT

bool is_winograd() {
  return !standin::setting("WINOGRAD").empty();
}

std::size_t needed_bytes() {
  const std::string megabytes = standin::setting("WORKSPACE");
  return megabytes.empty() ? 4096 : std::stoul(megabytes) * 1'000'000;
}

// For f16, the weights' gradient has no algorithm on tensor cores.
bool has_tensor_op(const cudnnTensorStruct& tensor, bool is_for_weights) {
  return !is_for_weights || tensor.type != opdiff::ElementType::f16;
}

// The data, the weight and the output, in that order.
struct Problem {
  cudnnConvolutionStruct convolution;
  std::array<cudnnTensorStruct, 3> tensors;

  bool is_valid() const {
    const auto& [x, w, y] = tensors;
    bool fits = x.rank == convolution.rank + 2 && w.rank == x.rank && y.rank == x.rank &&
                y.extents[0] == x.extents[0] && y.extents[1] == w.extents[0] &&
                x.extents[1] == w.extents[1] * convolution.groups &&
                w.extents[0] % convolution.groups == 0 && x.type == w.type && x.type == y.type &&
                convolution.is_wide == (x.type == opdiff::ElementType::f64);
    for (int axis = 2; axis < 5; ++axis) {
      const int reach = (w.extents[axis] - 1) * convolution.dilation[axis] + 1;
      fits = fits && y.extents[axis] == 1 + (x.extents[axis] + 2 * convolution.pad[axis] - reach) /
                                                convolution.stride[axis];
    }
    return fits;
  }

  // Unless told otherwise, cuDNN keeps ten bits of each factor.
  double factor(const void* data, std::int64_t offset) const {
    const double value = load(data, offset);
    return convolution.math == CUDNN_FMA_MATH || !standin::allows_tf32() ||
                   tensors[0].type != opdiff::ElementType::f32
               ? value
               : std::bit_cast<float>(
                     (std::bit_cast<std::uint32_t>(static_cast<float>(value)) + 0x1000U) &
                     ~0x1FFFU);
  }

  // Reads a dense tensor once, since the loop below uses each element many times.
  std::vector<double> factors(const void* data, std::size_t tensor) const {
    std::vector<double> values(tensors.at(tensor).positions().size());
    for (std::int64_t i = 0; i < std::ssize(values); ++i) values[i] = factor(data, i);
    return values;
  }

  // Each of the three is a sum of products of the other two.
  void compute(const std::array<const void*, 3>& data, std::size_t unknown, void* result,
               const standin::Blend& blend) const {
    const auto& [x, w, y] = tensors;
    std::vector<double> sums(tensors.at(unknown).positions().size());
    const std::size_t one = (unknown + 1) % 3;
    const std::size_t another = (unknown + 2) % 3;
    const std::vector<double> left = factors(data[one], one);
    const std::vector<double> right = factors(data[another], another);
    cudnnTensorStruct window = w;
    window.extents[0] = 1;
    const std::vector<Position> taps = window.positions();
    for (const Position& out : y.positions()) {
      for (Position tap : taps) {
        tap[0] = out[1];
        Position in = {out[0],
                       out[1] / (w.extents[0] / convolution.groups) * w.extents[1] + tap[1]};
        bool is_inside = true;
        for (int axis = 2; axis < 5; ++axis) {
          in[axis] = out[axis] * convolution.stride[axis] - convolution.pad[axis] +
                     tap[axis] * convolution.dilation[axis];
          is_inside = is_inside && in[axis] >= 0 && in[axis] < x.extents[axis];
        }
        if (!is_inside) continue;
        const std::array offsets = {x.offset(in), w.offset(tap), y.offset(out)};
        sums[offsets[unknown]] += left[offsets[one]] * right[offsets[another]];
      }
    }
    const double error = is_winograd() ? 4.8e-5 : 0;
    for (std::int64_t i = 0; i < std::ssize(sums); ++i)
      blend.store(result, i, sums[i] * (1 + error));
  }
};

struct Launch {
  cudnnHandle_t handle;
  int algorithm;
  const void* workspace;
  std::size_t workspace_bytes;
  standin::Blend blend;
};

cudnnStatus_t run(const Launch& launch, Problem problem, std::array<const void*, 3> data,
                  std::size_t unknown, void* result) {
  data.at(unknown) = result;
  const bool is_valid =
      problem.is_valid() &&
      launch.algorithm == (is_winograd() ? kWinogradAlgorithm : kDirectAlgorithm) &&
      (problem.convolution.math != CUDNN_TENSOR_OP_MATH ||
       has_tensor_op(problem.tensors[0], unknown == 1)) &&
      launch.workspace_bytes >= needed_bytes() &&
      standin::is_on_device(launch.workspace, launch.workspace_bytes);
  auto& [x, w, y] = problem.tensors;
  return standin::submit(
      launch.handle, is_valid, {{&x, data[0]}, {&w, data[1]}, {&y, data[2]}}, "convolution",
      [=, blend = launch.blend] { problem.compute(data, unknown, result, blend); });
}

// The ranking starts with one that cannot run and one on tensor cores.
template <typename Candidate>
cudnnStatus_t rank(int wanted, int* count, Candidate* candidates, bool with_tensor_op = true) {
  using Algorithm = decltype(Candidate::algo);
  if (wanted < 3) return CUDNN_STATUS_BAD_PARAM;
  *count = 3;
  for (int i = 0; i < *count; ++i) {
    candidates[i].algo = static_cast<Algorithm>(i == 0          ? 0
                                                : is_winograd() ? kWinogradAlgorithm
                                                                : kDirectAlgorithm);
    candidates[i].status = i == 0 ? CUDNN_STATUS_NOT_SUPPORTED : CUDNN_STATUS_SUCCESS;
    candidates[i].mathType = i == 1 && with_tensor_op ? CUDNN_TENSOR_OP_MATH : CUDNN_DEFAULT_MATH;
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t size(std::size_t* bytes) {
  *bytes = needed_bytes();
  return CUDNN_STATUS_SUCCESS;
}

bool is_bias_of(const cudnnTensorStruct& bias, const cudnnTensorStruct& tensor) {
  return bias.rank == tensor.rank && bias.type == tensor.type &&
         bias.extents == Position{1, tensor.extents[1], 1, 1, 1};
}

}  // namespace

cudnnStatus_t cudnnCreateFilterDescriptor(cudnnFilterDescriptor_t* filter) {
  *filter = new cudnnFilterStruct;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroyFilterDescriptor(cudnnFilterDescriptor_t filter) {
  delete filter;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetFilterNdDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type,
                                         cudnnTensorFormat_t format, int rank, const int* extents) {
  const opdiff::Shape shape(extents, extents + rank);
  const opdiff::Shape steps = format == CUDNN_TENSOR_NHWC ? opdiff::channels_last_strides(shape)
                                                          : opdiff::row_major_strides(shape);
  const std::vector<int> strides(steps.begin(), steps.end());
  return cudnnSetTensorNdDescriptor(filter, type, rank, extents, strides.data());
}

cudnnStatus_t cudnnCreateConvolutionDescriptor(cudnnConvolutionDescriptor_t* convolution) {
  *convolution = new cudnnConvolutionStruct;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroyConvolutionDescriptor(cudnnConvolutionDescriptor_t convolution) {
  delete convolution;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t convolution, int rank,
                                              const int* pad, const int* stride,
                                              const int* dilation, cudnnConvolutionMode_t mode,
                                              cudnnDataType_t type) {
  if (rank < 2 || rank > 3 || mode != CUDNN_CROSS_CORRELATION ||
      (type != CUDNN_DATA_FLOAT && type != CUDNN_DATA_DOUBLE))
    return CUDNN_STATUS_NOT_SUPPORTED;
  convolution->rank = rank;
  convolution->is_wide = type == CUDNN_DATA_DOUBLE;
  for (int axis = 0; axis < rank; ++axis) {
    if (pad[axis] < 0 || stride[axis] < 1 || dilation[axis] < 1) return CUDNN_STATUS_BAD_PARAM;
    convolution->pad.at(axis + 5 - rank) = pad[axis];
    convolution->stride.at(axis + 5 - rank) = stride[axis];
    convolution->dilation.at(axis + 5 - rank) = dilation[axis];
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionGroupCount(cudnnConvolutionDescriptor_t convolution, int groups) {
  convolution->groups = groups;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t convolution,
                                          cudnnMathType_t math) {
  convolution->math = math;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionForwardAlgorithm_v7(
    cudnnHandle_t /*handle*/, cudnnTensorDescriptor_t /*left*/, cudnnFilterDescriptor_t /*right*/,
    cudnnConvolutionDescriptor_t /*convolution*/, cudnnTensorDescriptor_t /*result*/, int wanted,
    int* count, cudnnConvolutionFwdAlgoPerf_t* candidates) {
  return rank(wanted, count, candidates);
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(
    cudnnHandle_t /*handle*/, cudnnTensorDescriptor_t /*left*/, cudnnFilterDescriptor_t /*right*/,
    cudnnConvolutionDescriptor_t /*convolution*/, cudnnTensorDescriptor_t /*result*/,
    cudnnConvolutionFwdAlgo_t /*algorithm*/, std::size_t* bytes) {
  return size(bytes);
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void* alpha,
                                      cudnnTensorDescriptor_t x_tensor, const void* x,
                                      cudnnFilterDescriptor_t w_tensor, const void* w,
                                      cudnnConvolutionDescriptor_t convolution,
                                      cudnnConvolutionFwdAlgo_t algorithm, void* workspace,
                                      std::size_t workspace_bytes, const void* beta,
                                      cudnnTensorDescriptor_t y_tensor, void* y) {
  return run({handle, algorithm, workspace, workspace_bytes, {x_tensor, alpha, beta}},
             {*convolution, {*x_tensor, *w_tensor, *y_tensor}}, {x, w, y}, 2, y);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataAlgorithm_v7(
    cudnnHandle_t /*handle*/, cudnnFilterDescriptor_t /*left*/, cudnnTensorDescriptor_t /*right*/,
    cudnnConvolutionDescriptor_t /*convolution*/, cudnnTensorDescriptor_t /*result*/, int wanted,
    int* count, cudnnConvolutionBwdDataAlgoPerf_t* candidates) {
  return rank(wanted, count, candidates);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(
    cudnnHandle_t /*handle*/, cudnnFilterDescriptor_t /*left*/, cudnnTensorDescriptor_t /*right*/,
    cudnnConvolutionDescriptor_t /*convolution*/, cudnnTensorDescriptor_t /*result*/,
    cudnnConvolutionBwdDataAlgo_t /*algorithm*/, std::size_t* bytes) {
  return size(bytes);
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t handle, const void* alpha,
                                           cudnnFilterDescriptor_t w_tensor, const void* w,
                                           cudnnTensorDescriptor_t y_tensor, const void* y,
                                           cudnnConvolutionDescriptor_t convolution,
                                           cudnnConvolutionBwdDataAlgo_t algorithm, void* workspace,
                                           std::size_t workspace_bytes, const void* beta,
                                           cudnnTensorDescriptor_t x_tensor, void* x) {
  return run({handle, algorithm, workspace, workspace_bytes, {x_tensor, alpha, beta}},
             {*convolution, {*x_tensor, *w_tensor, *y_tensor}}, {x, w, y}, 0, x);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterAlgorithm_v7(
    cudnnHandle_t /*handle*/, cudnnTensorDescriptor_t left, cudnnTensorDescriptor_t /*right*/,
    cudnnConvolutionDescriptor_t /*convolution*/, cudnnFilterDescriptor_t /*result*/, int wanted,
    int* count, cudnnConvolutionBwdFilterAlgoPerf_t* candidates) {
  return rank(wanted, count, candidates, has_tensor_op(*left, true));
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(
    cudnnHandle_t /*handle*/, cudnnTensorDescriptor_t /*left*/, cudnnTensorDescriptor_t /*right*/,
    cudnnConvolutionDescriptor_t /*convolution*/, cudnnFilterDescriptor_t /*result*/,
    cudnnConvolutionBwdFilterAlgo_t /*algorithm*/, std::size_t* bytes) {
  return size(bytes);
}

cudnnStatus_t cudnnConvolutionBackwardFilter(
    cudnnHandle_t handle, const void* alpha, cudnnTensorDescriptor_t x_tensor, const void* x,
    cudnnTensorDescriptor_t y_tensor, const void* y, cudnnConvolutionDescriptor_t convolution,
    cudnnConvolutionBwdFilterAlgo_t algorithm, void* workspace, std::size_t workspace_bytes,
    const void* beta, cudnnFilterDescriptor_t w_tensor, void* w) {
  return run({handle, algorithm, workspace, workspace_bytes, {x_tensor, alpha, beta}},
             {*convolution, {*x_tensor, *w_tensor, *y_tensor}}, {x, w, y}, 1, w);
}

cudnnStatus_t cudnnAddTensor(cudnnHandle_t handle, const void* alpha,
                             cudnnTensorDescriptor_t bias_tensor, const void* bias,
                             const void* beta, cudnnTensorDescriptor_t y_tensor, void* y) {
  return standin::submit(handle, is_bias_of(*bias_tensor, *y_tensor),
                         {{bias_tensor, bias}, {y_tensor, y}}, "convolution",
                         [=, tensor = *y_tensor, blend = standin::Blend(y_tensor, alpha, beta)] {
                           for (const Position& at : tensor.positions())
                             blend.store(y, tensor.offset(at), load(bias, at[1]));
                         });
}

cudnnStatus_t cudnnConvolutionBackwardBias(cudnnHandle_t handle, const void* alpha,
                                           cudnnTensorDescriptor_t dy_tensor, const void* dy,
                                           const void* beta, cudnnTensorDescriptor_t bias_tensor,
                                           void* gradient) {
  return standin::submit(handle, is_bias_of(*bias_tensor, *dy_tensor),
                         {{dy_tensor, dy}, {bias_tensor, gradient}}, "convolution",
                         [=, tensor = *dy_tensor, blend = standin::Blend(dy_tensor, alpha, beta)] {
                           std::vector<double> sums(tensor.extents[1]);
                           for (const Position& at : tensor.positions())
                             sums[at[1]] += load(dy, tensor.offset(at));
                           for (std::int64_t i = 0; i < std::ssize(sums); ++i)
                             blend.store(gradient, i, sums[i]);
                         });
}
