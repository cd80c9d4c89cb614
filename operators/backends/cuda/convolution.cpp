#include <array>

#include "operators/backends/cuda/descriptors.hpp"
#include "operators/backends/cuda/site.hpp"

namespace opdiff::cuda {
namespace {

constexpr int kCandidates = 16;
constexpr std::size_t kMostWorkspaceBytes = std::size_t{1} << 30;  // MXNet's limit

template <typename Algorithm>
struct Choice {
  Algorithm algorithm;
  void* workspace;
  std::size_t workspace_bytes;
};

// The heuristic's first that may be used, as for the products. cuDNN would use TF32 unasked.
template <typename Candidate, typename Left, typename Right, typename Result, typename Algorithm>
Choice<Algorithm> choose(const Site& site, cudnnConvolutionDescriptor_t convolution,
                         cudnnStatus_t (*rank)(cudnnHandle_t, Left, Right,
                                               cudnnConvolutionDescriptor_t, Result, int, int*,
                                               Candidate*),
                         cudnnStatus_t (*size)(cudnnHandle_t, Left, Right,
                                               cudnnConvolutionDescriptor_t, Result, Algorithm,
                                               std::size_t*),
                         Left left, Right right, Result result) {
  const bool allows_tensor_cores = site.allows_tf32() || element_bytes(site.call.type()) == 2;
  check(cudnnSetConvolutionMathType(convolution,
                                    allows_tensor_cores ? CUDNN_TENSOR_OP_MATH : CUDNN_FMA_MATH),
        "choose the arithmetic");
  std::array<Candidate, kCandidates> candidates{};
  int count = 0;
  check(rank(site.device.cudnn(), left, right, convolution, result, kCandidates, &count,
             candidates.data()),
        "choose an algorithm");
  for (const Candidate& candidate : std::span(candidates).first(count)) {
    const bool is_f32 = candidate.mathType != CUDNN_TENSOR_OP_MATH &&
                        candidate.mathType != CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION;
    std::size_t bytes = 0;
    if (candidate.status != CUDNN_STATUS_SUCCESS || (!is_f32 && !allows_tensor_cores) ||
        size(site.device.cudnn(), left, right, convolution, result, candidate.algo, &bytes) !=
            CUDNN_STATUS_SUCCESS ||
        bytes > kMostWorkspaceBytes)
      continue;
    return {candidate.algo,
            bytes <= kWorkspaceBytes ? site.device.workspace()
                                     : site.scratch<char>(static_cast<std::int64_t>(bytes)),
            bytes};
  }
  throw Unsupported("cuDNN has no algorithm for this convolution");
}

void add_convolution_forward(const Site& site, const ConvolutionDescriptors& of) {
  const auto choice = choose(site, of.convolution.get(), cudnnGetConvolutionForwardAlgorithm_v7,
                             cudnnGetConvolutionForwardWorkspaceSize, of.data.get(),
                             of.weight.get(), of.output.get());
  cudnnHandle_t cudnn = site.device.cudnn();
  float* output = site.output(0);
  site.add("cudnnConvolutionForward:algo" + std::to_string(choice.algorithm),
           [=, one = site.one(), data = site.input(0), weight = site.input(1)] {
             check(cudnnConvolutionForward(cudnn, one, of.data.get(), data, of.weight.get(), weight,
                                           of.convolution.get(), choice.algorithm, choice.workspace,
                                           choice.workspace_bytes, &kZero, of.output.get(), output),
                   "run Convolution");
           });
  if (site.call.params.flag("no_bias")) return;
  site.add("cudnnAddTensor", [=, one = site.one(), bias = site.input(2)] {
    check(cudnnAddTensor(cudnn, one, of.bias.get(), bias, one, of.output.get(), output),
          "add the bias");
  });
}

void add_convolution_backward(const Site& site, const ConvolutionDescriptors& of) {
  const auto for_data =
      choose(site, of.convolution.get(), cudnnGetConvolutionBackwardDataAlgorithm_v7,
             cudnnGetConvolutionBackwardDataWorkspaceSize, of.weight.get(), of.output.get(),
             of.data.get());
  const auto for_weight =
      choose(site, of.convolution.get(), cudnnGetConvolutionBackwardFilterAlgorithm_v7,
             cudnnGetConvolutionBackwardFilterWorkspaceSize, of.data.get(), of.output.get(),
             of.weight.get());
  cudnnHandle_t cudnn = site.device.cudnn();
  const float* grad_output = site.grad_output();
  site.add("cudnnConvolutionBackwardData:algo" + std::to_string(for_data.algorithm),
           [=, one = site.one(), weight = site.input(1), gradient = site.output(0)] {
             check(cudnnConvolutionBackwardData(
                       cudnn, one, of.weight.get(), weight, of.output.get(), grad_output,
                       of.convolution.get(), for_data.algorithm, for_data.workspace,
                       for_data.workspace_bytes, &kZero, of.data.get(), gradient),
                   "run Convolution backward");
           });
  site.add("cudnnConvolutionBackwardFilter:algo" + std::to_string(for_weight.algorithm),
           [=, one = site.one(), data = site.input(0), gradient = site.output(1)] {
             check(cudnnConvolutionBackwardFilter(
                       cudnn, one, of.data.get(), data, of.output.get(), grad_output,
                       of.convolution.get(), for_weight.algorithm, for_weight.workspace,
                       for_weight.workspace_bytes, &kZero, of.weight.get(), gradient),
                   "run Convolution backward");
           });
  if (site.call.params.flag("no_bias")) return;
  site.add("cudnnConvolutionBackwardBias", [=, one = site.one(), gradient = site.output(2)] {
    check(cudnnConvolutionBackwardBias(cudnn, one, of.output.get(), grad_output, &kZero,
                                       of.bias.get(), gradient),
          "run Convolution backward");
  });
}

void build_convolution(const Site& site) {
  const ConvolutionDescriptors described = describe_convolution(site.call.params);
  site.call.pass == Pass::forward ? add_convolution_forward(site, described)
                                  : add_convolution_backward(site, described);
}

const Implementation kConvolution("Convolution", build_convolution);

}  // namespace
}  // namespace opdiff::cuda
