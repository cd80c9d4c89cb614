#include <array>

#include "operators/backends/cuda/call_builder.hpp"
#include "operators/backends/cuda/descriptors.hpp"

namespace opdiff::cuda {
namespace {

constexpr int kCandidates = 16;
constexpr std::size_t kMostWorkspaceBytes = std::size_t{1} << 30;  // MXNet's limit

// Winograd's algorithm and the FFT magnify rounding errors: F(4x4, 3x3) in tf32 about fourfold.
constexpr double kTransformErrorGrowth = 8;

bool transforms_its_inputs(cudnnConvolutionFwdAlgo_t algorithm) {
  return algorithm >= CUDNN_CONVOLUTION_FWD_ALGO_FFT;
}
bool transforms_its_inputs(cudnnConvolutionBwdDataAlgo_t algorithm) {
  return algorithm >= CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT;
}
bool transforms_its_inputs(cudnnConvolutionBwdFilterAlgo_t algorithm) {
  return algorithm >= CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT &&
         algorithm != CUDNN_CONVOLUTION_BWD_FILTER_ALGO_3;
}

template <typename Algorithm>
struct Choice {
  Algorithm algorithm;
  // An algorithm goes with one kind of arithmetic, so each choice has a descriptor of its own.
  Owned<cudnnConvolutionDescriptor_t> convolution;
  Workspace workspace;
  std::string name;
};

// Takes the first usable algorithm that cuDNN's heuristic suggests. Those on tensor cores are
// skipped for plain f32, since they would round the factors to TF32.
template <typename Candidate, typename Left, typename Right, typename Result, typename Algorithm>
Choice<Algorithm> choose(const CallBuilder& builder,
                         cudnnStatus_t (*rank)(cudnnHandle_t, Left, Right,
                                               cudnnConvolutionDescriptor_t, Result, int, int*,
                                               Candidate*),
                         cudnnStatus_t (*size)(cudnnHandle_t, Left, Right,
                                               cudnnConvolutionDescriptor_t, Result, Algorithm,
                                               std::size_t*),
                         Left left, Right right, Result result) {
  const auto convolution = describe_convolution(builder.call.params).convolution;
  const bool allows_tensor_cores =
      builder.allows_tf32() || is_reduced_precision(builder.input_type(0));
  const auto set_arithmetic = [&](cudnnMathType_t math) {
    check(
        cudnnSetConvolutionMathType(convolution.get(), allows_tensor_cores ? math : CUDNN_FMA_MATH),
        "choose the arithmetic");
  };
  set_arithmetic(CUDNN_TENSOR_OP_MATH);
  std::array<Candidate, kCandidates> all{};
  int count = 0;
  check(rank(builder.device.cudnn(), left, right, convolution.get(), result, kCandidates, &count,
             all.data()),
        "choose an algorithm");
  const auto candidates = std::span(all).first(count);
  for (const Candidate& candidate : candidates) {
    const bool uses_tensor_cores = candidate.mathType == CUDNN_TENSOR_OP_MATH ||
                                   candidate.mathType == CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION;
    if (candidate.status != CUDNN_STATUS_SUCCESS || (uses_tensor_cores && !allows_tensor_cores))
      continue;
    set_arithmetic(candidate.mathType);
    std::size_t bytes = 0;
    const cudnnStatus_t status = size(builder.device.cudnn(), left, right, convolution.get(),
                                      result, candidate.algo, &bytes);
    if (is_broken_installation(status)) check(status, "size a workspace");
    if (status != CUDNN_STATUS_SUCCESS || bytes > kMostWorkspaceBytes) continue;
    if (transforms_its_inputs(candidate.algo)) builder.plan.set_error_growth(kTransformErrorGrowth);
    return {candidate.algo, convolution, builder.workspace(bytes),
            ":algo" + std::to_string(candidate.algo) + (uses_tensor_cores ? ":tensor_op" : "")};
  }
  for (const Candidate& candidate : candidates) {
    if (is_broken_installation(candidate.status)) check(candidate.status, "choose an algorithm");
  }
  throw Unsupported("cuDNN has no algorithm for this convolution");
}

void add_convolution_forward(const CallBuilder& builder, const ConvolutionDescriptors& of) {
  const auto choice = choose(builder, cudnnGetConvolutionForwardAlgorithm_v7,
                             cudnnGetConvolutionForwardWorkspaceSize, of.data.get(),
                             of.weight.get(), of.output.get());
  cudnnHandle_t cudnn = builder.device.cudnn();
  float* output = builder.output(0);
  builder.add("cudnnConvolutionForward" + choice.name,
              [=, one = builder.one(), data = builder.input(0), weight = builder.input(1)] {
                check(cudnnConvolutionForward(
                          cudnn, one.get(), of.data.get(), data, of.weight.get(), weight,
                          choice.convolution.get(), choice.algorithm, choice.workspace.data,
                          choice.workspace.bytes, &kZero, of.output.get(), output),
                      "run Convolution");
              });
  if (builder.call.params.flag("no_bias")) return;
  builder.add("cudnnAddTensor", [=, one = builder.one(), bias = builder.input(2)] {
    check(cudnnAddTensor(cudnn, one.get(), of.bias.get(), bias, one.get(), of.output.get(), output),
          "add the bias");
  });
}

void add_convolution_backward(const CallBuilder& builder, const ConvolutionDescriptors& of) {
  const auto for_data = choose(builder, cudnnGetConvolutionBackwardDataAlgorithm_v7,
                               cudnnGetConvolutionBackwardDataWorkspaceSize, of.weight.get(),
                               of.output.get(), of.data.get());
  const auto for_weight = choose(builder, cudnnGetConvolutionBackwardFilterAlgorithm_v7,
                                 cudnnGetConvolutionBackwardFilterWorkspaceSize, of.data.get(),
                                 of.output.get(), of.weight.get());
  cudnnHandle_t cudnn = builder.device.cudnn();
  const float* grad_output = builder.grad_output();
  builder.add("cudnnConvolutionBackwardData" + for_data.name,
              [=, one = builder.one(), weight = builder.input(1), gradient = builder.output(0)] {
                check(cudnnConvolutionBackwardData(
                          cudnn, one.get(), of.weight.get(), weight, of.output.get(), grad_output,
                          for_data.convolution.get(), for_data.algorithm, for_data.workspace.data,
                          for_data.workspace.bytes, &kZero, of.data.get(), gradient),
                      "run Convolution backward");
              });
  builder.add(
      "cudnnConvolutionBackwardFilter" + for_weight.name,
      [=, one = builder.one(), data = builder.input(0), gradient = builder.output(1)] {
        check(cudnnConvolutionBackwardFilter(
                  cudnn, one.get(), of.data.get(), data, of.output.get(), grad_output,
                  for_weight.convolution.get(), for_weight.algorithm, for_weight.workspace.data,
                  for_weight.workspace.bytes, &kZero, of.weight.get(), gradient),
              "run Convolution backward");
      });
  if (builder.call.params.flag("no_bias")) return;
  builder.add("cudnnConvolutionBackwardBias",
              [=, one = builder.one(), gradient = builder.output(2)] {
                check(cudnnConvolutionBackwardBias(cudnn, one.get(), of.output.get(), grad_output,
                                                   &kZero, of.bias.get(), gradient),
                      "run Convolution backward");
              });
}

void build_convolution(const CallBuilder& builder) {
  const ConvolutionDescriptors described = describe_convolution(builder.call.params);
  builder.call.pass == Pass::forward ? add_convolution_forward(builder, described)
                                     : add_convolution_backward(builder, described);
}

const Implementation kConvolution("Convolution", build_convolution);

}  // namespace
}  // namespace opdiff::cuda
