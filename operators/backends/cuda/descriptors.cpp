#include "operators/backends/cuda/descriptors.hpp"

#include "operators/core/windows.hpp"

namespace opdiff::cuda {
namespace {

// The most that cuDNN's BatchNorm takes on its first axis, in inference.
constexpr std::int64_t kLargestBatch = 65535;

TensorDescriptor empty_descriptor() {
  return make_owned("make a descriptor", cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
}

// cuDNN wants four axes or more.
TensorDescriptor describe_tensor(const Shape& shape, const Shape& strides) {
  TensorDescriptor descriptor = empty_descriptor();
  const std::vector<int> extents(shape.begin(), shape.end());
  const std::vector<int> steps(strides.begin(), strides.end());
  check(cudnnSetTensorNdDescriptor(descriptor.get(), CUDNN_DATA_FLOAT,
                                   static_cast<int>(extents.size()), extents.data(), steps.data()),
        "describe a tensor");
  return descriptor;
}

TensorDescriptor describe_tensor(const Shape& shape) {
  return describe_tensor(shape, row_major_strides(shape));
}

TensorDescriptor describe_channels_second(const Shape& shape, std::int64_t axis) {
  const AxisSplit split = split_at_axis(shape, axis);
  if (split.inner > 1) {
    const std::int64_t height = shape[axis_index(shape, axis) + 1];
    return describe_tensor({split.outer, split.length, height, split.inner / height});
  }
  // Channels last: any part of the other axes may be called the batch.
  const std::int64_t batch = split.outer > 1 && shape[0] <= kLargestBatch ? shape[0] : 1;
  const std::int64_t height = split.outer / batch;
  return describe_tensor({batch, split.length, height, 1},
                         {height * split.length, 1, split.length, split.length});
}

cudnnPoolingMode_t pooling_mode(const Params& params) {
  const std::string& type = params.text("pool_type");
  if (type == "lp") throw Unsupported("cuDNN has no lp pooling");
  if (type == "max") return CUDNN_POOLING_MAX;
  return type == "sum" || params.flag("count_include_pad")
             ? CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING
             : CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING;
}

}  // namespace

BatchNormDescriptors describe_batch_norm(const Params& params) {
  BatchNormDescriptors descriptors{
      describe_channels_second(params.shape("data"), params.integer("axis")), empty_descriptor()};
  check(cudnnDeriveBNTensorDescriptor(descriptors.channels.get(), descriptors.data.get(),
                                      CUDNN_BATCHNORM_SPATIAL),
        "describe the channels");
  return descriptors;
}

TensorDescriptor describe_softmax(const Params& params) {
  const AxisSplit split = split_at_axis(params.shape("data"), params.integer("axis"));
  return describe_tensor({split.outer, split.length, split.inner, 1});
}

PoolingDescriptors describe_pooling(const Params& params) {
  std::vector<WindowAxis> axes = window_axes(params);
  if (axes.size() == 1) axes.insert(axes.begin(), WindowAxis{});
  Shape data = params.shape("data");
  data.resize(2);
  Shape output = data;
  std::vector<int> kernel;
  std::vector<int> pad;
  std::vector<int> stride;
  PoolingDescriptors descriptors;
  for (const WindowAxis& axis : axes) {
    if (axis.pad >= axis.kernel ||
        axis.output != 1 + (axis.input + 2 * axis.pad - axis.kernel) / axis.stride) {
      throw Unsupported("cuDNN has no windows that overhang or hold only padding");
    }
    data.push_back(axis.input);
    output.push_back(axis.output);
    kernel.push_back(static_cast<int>(axis.kernel));
    pad.push_back(static_cast<int>(axis.pad));
    stride.push_back(static_cast<int>(axis.stride));
    if (params.text("pool_type") == "sum") descriptors.factor *= static_cast<float>(axis.kernel);
  }
  descriptors.pooling =
      make_owned("make a descriptor", cudnnCreatePoolingDescriptor, cudnnDestroyPoolingDescriptor);
  check(cudnnSetPoolingNdDescriptor(descriptors.pooling.get(), pooling_mode(params),
                                    CUDNN_PROPAGATE_NAN, static_cast<int>(axes.size()),
                                    kernel.data(), pad.data(), stride.data()),
        "describe the windows");
  descriptors.data = describe_tensor(data);
  descriptors.output = describe_tensor(output);
  return descriptors;
}

}  // namespace opdiff::cuda
