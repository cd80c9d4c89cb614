// Our cases in cuDNN's terms. None of this needs a device, so it is tested against cuDNN itself.
#pragma once

#include "operators/backends/cuda/status.hpp"

namespace opdiff::cuda {

using TensorDescriptor = Owned<cudnnTensorDescriptor_t>;

struct BatchNormDescriptors {
  TensorDescriptor data;
  TensorDescriptor channels;
};
BatchNormDescriptors describe_batch_norm(const Params& params);

// For CUDNN_SOFTMAX_MODE_CHANNEL.
TensorDescriptor describe_softmax(ElementType type, const AxisSplit& lanes);

// For elementwise work, to which the shape is nothing.
TensorDescriptor describe_elements(ElementType type, std::int64_t count);

struct ConvolutionDescriptors {
  Owned<cudnnConvolutionDescriptor_t> convolution;
  Owned<cudnnFilterDescriptor_t> weight;
  TensorDescriptor data;
  TensorDescriptor bias;
  TensorDescriptor output;
};
ConvolutionDescriptors describe_convolution(const Params& params);

struct PoolingDescriptors {
  Owned<cudnnPoolingDescriptor_t> pooling;
  TensorDescriptor data;
  TensorDescriptor output;
  double factor = 1;  // makes a sum of an average
};

// Throws Unsupported for the windows and the kinds that cuDNN lacks.
PoolingDescriptors describe_pooling(const Params& params);

}  // namespace opdiff::cuda
