#include <cuda_runtime.h>

#include <cfloat>
#include <cmath>

#include "operators/backends/cuda/kernels.hpp"

namespace opdiff::cuda {
namespace {

constexpr std::uint32_t kBlockThreads = 256;

// StreamBlocker gives up after about a tenth of a second. Otherwise a library call that waits for
// the stream would wait for ever.
constexpr long long kGatePatienceCycles = 200'000'000;

struct Offsets {
  std::uint32_t first = 0;
  std::uint32_t second = 0;
};

__device__ Offsets offsets_at(const Indexing& indexing, std::uint32_t position) {
  Offsets offsets;
  // Unrolled, the arrays stay among the kernel's parameters rather than going to local memory.
#pragma unroll
  for (int axis = kMostAxes - 1; axis >= 0; --axis) {
    if (axis >= indexing.rank) continue;
    const std::uint32_t outer = axis == 0 ? 0 : position / indexing.extents[axis];
    const std::uint32_t index = position - outer * indexing.extents[axis];
    offsets.first += index * indexing.strides[axis][0];
    offsets.second += index * indexing.strides[axis][1];
    position = outer;
  }
  return offsets;
}

// Four elements from here, or four times this one where the tensor is stretched.
__device__ float4 load_four(const float* values, bool is_stretched) {
  if (is_stretched) return {*values, *values, *values, *values};
  return *reinterpret_cast<const float4*>(values);
}

__device__ void compute(const Multiplication& work, std::uint32_t item) {
  const Offsets at = offsets_at(work.indexing, item * work.width);
  if (work.width == 1) {
    work.result[item] =
        work.first[at.first] * (work.second == nullptr ? 1 : work.second[at.second]) * work.factor;
    return;
  }
  const Offsets steps = offsets_at(work.indexing, 1);
  const float4 a = load_four(work.first + at.first, steps.first == 0);
  const float4 b = work.second == nullptr ? float4{1, 1, 1, 1}
                                          : load_four(work.second + at.second, steps.second == 0);
  const float factor = work.factor;
  reinterpret_cast<float4*>(work.result)[item] = {a.x * b.x * factor, a.y * b.y * factor,
                                                  a.z * b.z * factor, a.w * b.w * factor};
}

__device__ void compute(const PartialSums& work, std::uint32_t item) {
  const std::uint32_t results = work.items / work.parts;
  const std::uint32_t part = work.parts_are_last ? item % work.parts : item / results;
  const Offsets origin =
      offsets_at(work.kept, work.parts_are_last ? item / work.parts : item % results);
  float sum = 0;
  for (std::uint32_t term = part; term < work.terms; term += work.parts) {
    const Offsets at = offsets_at(work.summed, term);
    sum += work.first[origin.first + at.first] *
           (work.second == nullptr ? 1 : work.second[origin.second + at.second]);
  }
  work.sums[item] = sum;
}

__device__ int at_most(int value, int limit) {
  return value < limit ? value : limit;
}
__device__ int at_least(int value, int limit) {
  return value > limit ? value : limit;
}

struct Span {
  int begin;
  int end;
};

// The data under a window.
__device__ Span window_span(const PoolAxis& axis, int position) {
  const int start = position * axis.stride - axis.pad;
  return {at_least(start, 0), at_most(start + axis.kernel, axis.input)};
}

// The windows over an element.
__device__ Span covering_span(const PoolAxis& axis, int position) {
  const int padded = position + axis.pad;
  return {padded < axis.kernel ? 0 : (padded - axis.kernel) / axis.stride + 1,
          at_most(padded / axis.stride + 1, axis.output)};
}

// An overhang beyond the padding never counts.
__device__ float divisor_along(const PoolAxis& axis, PoolKind kind, int position) {
  if (kind == PoolKind::power_sum) return 1;
  const Span span = window_span(axis, position);
  const int start = position * axis.stride - axis.pad;
  return static_cast<float>(kind == PoolKind::average_of_data
                                ? span.end - span.begin
                                : at_most(axis.kernel, axis.input + axis.pad - start));
}

__device__ float divisor_at(const PoolWindows& windows, int d, int h, int w) {
  return divisor_along(windows.axes[0], windows.kind, d) *
         divisor_along(windows.axes[1], windows.kind, h) *
         divisor_along(windows.axes[2], windows.kind, w);
}

__device__ float raised(float value, int power) {
  return power == 1 ? value : power == 2 ? value * value : value * value * value;
}

struct Place {
  int plane;
  int d;
  int h;
  int w;
};

__device__ Place place_of(std::uint32_t item, int depth, int height, int width) {
  const int line = static_cast<int>(item) / width;
  return {line / height / depth, line / height % depth, line % height,
          static_cast<int>(item) % width};
}

__device__ void compute(const Pooling& work, std::uint32_t item) {
  const PoolWindows& windows = work.windows;
  const PoolAxis* axes = windows.axes;
  const Place place = place_of(item, axes[0].output, axes[1].output, axes[2].output);
  const float* plane = work.data + place.plane * axes[0].input * axes[1].input * axes[2].input;
  const Span ds = window_span(axes[0], place.d);
  const Span hs = window_span(axes[1], place.h);
  const Span ws = window_span(axes[2], place.w);
  float value = windows.kind == PoolKind::max ? -FLT_MAX : 0;
  int winner = -1;
  for (int d = ds.begin; d < ds.end; ++d) {
    for (int h = hs.begin; h < hs.end; ++h) {
      for (int w = ws.begin; w < ws.end; ++w) {
        const int at = (d * axes[1].input + h) * axes[2].input + w;
        if (windows.kind != PoolKind::max) {
          value += raised(plane[at], windows.power);
        } else if (plane[at] > value) {
          value = plane[at];
          winner = at;
        }
      }
    }
  }
  if (work.winners != nullptr) work.winners[item] = winner;
  if (windows.kind != PoolKind::max) value /= divisor_at(windows, place.d, place.h, place.w);
  work.output[item] = windows.power == 1 ? value : windows.power == 2 ? sqrtf(value) : cbrtf(value);
}

__device__ void compute(const PoolingGradient& work, std::uint32_t item) {
  const PoolWindows& windows = work.windows;
  const PoolAxis* axes = windows.axes;
  const Place place = place_of(item, axes[0].input, axes[1].input, axes[2].input);
  const int in_plane = (place.d * axes[1].input + place.h) * axes[2].input + place.w;
  const Span ds = covering_span(axes[0], place.d);
  const Span hs = covering_span(axes[1], place.h);
  const Span ws = covering_span(axes[2], place.w);
  float sum = 0;
  for (int d = ds.begin; d < ds.end; ++d) {
    for (int h = hs.begin; h < hs.end; ++h) {
      for (int w = ws.begin; w < ws.end; ++w) {
        const int at =
            ((place.plane * axes[0].output + d) * axes[1].output + h) * axes[2].output + w;
        if (windows.kind == PoolKind::max) {
          if (work.winners[at] == in_plane) sum += work.grad_output[at];
        } else if (windows.power == 1) {
          sum += work.grad_output[at] / divisor_at(windows, d, h, w);
        } else {
          sum +=
              work.grad_output[at] * raised(work.data[item] / work.output[at], windows.power - 1);
        }
      }
    }
  }
  work.grad_data[item] = sum;
}

__device__ void compute(const ChannelGains& work, std::uint32_t item) {
  work.gains[item] =
      (work.gamma == nullptr ? 1 : work.gamma[item]) / sqrtf(work.variance[item] + work.eps);
}

__device__ void compute(const GammaGradient& work, std::uint32_t item) {
  work.sums[item] = (work.sums[item] - work.mean[item] * work.grad_beta[item]) /
                    sqrtf(work.variance[item] + work.eps);
}

__device__ void compute(const Sine& work, std::uint32_t item) {
  const float value = work.data[item];
  work.result[item] =
      work.grad_output == nullptr ? sinf(value) : work.grad_output[item] * cosf(value);
}

__device__ void compute(const Addition& work, std::uint32_t item) {
  float sum = 0;
#pragma unroll
  for (int term = 0; term < kMostTerms; ++term) {
    if (term == work.count) break;
    sum += work.terms[term][item];
  }
  work.result[item] = sum;
}

__device__ void compute(const Update& work, std::uint32_t item) {
  const float step = fminf(fmaxf(work.rescale * work.grad[item], -work.limit), work.limit);
  work.result[item] = work.kept * work.weight[item] - work.rate * step;
}

__device__ void compute(const LabelLosses& work, std::uint32_t item) {
  work.losses[item] =
      -work.logs[item * work.classes + static_cast<std::uint32_t>(work.labels[item])];
}

__device__ void compute(const LossGradient& work, std::uint32_t item) {
  const bool is_label =
      item % work.classes == static_cast<std::uint32_t>(work.labels[item / work.classes]);
  work.grad_data[item] = *work.grad_output * (expf(work.logs[item]) - (is_label ? 1.0F : 0.0F));
}

__device__ void compute(const StreamBlocker& work, std::uint32_t /*item*/) {
  const long long start = clock64();
  while (*work.is_open == 0 && clock64() - start < kGatePatienceCycles) {
  }
  *work.has_timed_out = *work.is_open == 0 ? 1 : 0;
}

template <typename Work>
__global__ void compute_each(const Work work) {
  const std::uint32_t item = blockIdx.x * blockDim.x + threadIdx.x;
  if (item < work.items) compute(work, item);
}

}  // namespace

template <typename Work>
cudaError_t launch(cudaStream_t stream, const Work& work) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3((work.items + kBlockThreads - 1) / kBlockThreads);
  config.blockDim = dim3(kBlockThreads);
  config.stream = stream;
  return cudaLaunchKernelEx(&config, compute_each<Work>, work);
}

template cudaError_t launch(cudaStream_t, const Multiplication&);
template cudaError_t launch(cudaStream_t, const PartialSums&);
template cudaError_t launch(cudaStream_t, const Pooling&);
template cudaError_t launch(cudaStream_t, const PoolingGradient&);
template cudaError_t launch(cudaStream_t, const ChannelGains&);
template cudaError_t launch(cudaStream_t, const GammaGradient&);
template cudaError_t launch(cudaStream_t, const Sine&);
template cudaError_t launch(cudaStream_t, const Addition&);
template cudaError_t launch(cudaStream_t, const Update&);
template cudaError_t launch(cudaStream_t, const LabelLosses&);
template cudaError_t launch(cudaStream_t, const LossGradient&);
template cudaError_t launch(cudaStream_t, const StreamBlocker&);

}  // namespace opdiff::cuda
