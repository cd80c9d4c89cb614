#pragma once

// Each struct here holds the arguments of one of our own kernels, which do what cuDNN and cuBLAS
// lack. A kernel runs one thread for each of `items`, and no thread talks to another, so the tests
// can run the same code on a CPU.

#include <cuda_runtime_api.h>

#include <cstdint>

namespace opdiff::cuda {

constexpr int kMostAxes = 8;

// From a row-major position among `extents` to an offset in each of two tensors. Indices are of 32
// bits, whose division is several times quicker than that of 64.
struct Indexing {
  int rank = 0;
  std::uint32_t extents[kMostAxes] = {};
  std::uint32_t strides[kMostAxes][2] = {};
};

// result = first * second * factor. A null `second` is all ones.
struct Multiplication {
  std::uint32_t items;
  std::uint32_t width;  // 4 where the last axis allows loads of 16 bytes, else 1
  Indexing indexing;
  const float* first;
  const float* second;
  float factor;
  float* result;
};

// One pass of a sum of first * second: each result's terms are dealt out among `parts` sums.
struct PartialSums {
  std::uint32_t items;  // results times parts
  std::uint32_t parts;
  std::uint32_t terms;  // of a result
  bool parts_are_last;  // in `sums`; chosen so that neighbouring threads read neighbouring terms
  Indexing kept;
  Indexing summed;
  const float* first;
  const float* second;
  float* sums;
};

struct PoolAxis {
  int input = 1;
  int output = 1;
  int kernel = 1;
  int stride = 1;
  int pad = 0;
};

enum class PoolKind { max, average_with_padding, average_of_data, power_sum };

struct PoolWindows {
  PoolAxis axes[3];
  PoolKind kind = PoolKind::max;
  int power = 1;
};

struct Pooling {
  std::uint32_t items;  // of the output
  PoolWindows windows;
  const float* data;
  float* output;
  int* winners;  // where each maximum lay in its plane; may be null
};

// Gathers for each element of the data, so it needs no atomics.
struct PoolingGradient {
  std::uint32_t items;  // of the data
  PoolWindows windows;
  const float* data;
  const float* output;
  const int* winners;
  const float* grad_output;
  float* grad_data;
};

// gains = gamma / sqrt(variance + eps). A null `gamma` is all ones.
struct ChannelGains {
  std::uint32_t items;
  const float* gamma;
  const float* variance;
  float eps;
  float* gains;
};

// Turns the sums of grad_output * data into BatchNorm's gradient of gamma, in place.
struct GammaGradient {
  std::uint32_t items;
  const float* mean;
  const float* variance;
  float eps;
  const float* grad_beta;
  float* sums;
};

// result = sin(data), or with a gradient, that times cos(data).
struct Sine {
  std::uint32_t items;
  const float* data;
  const float* grad_output;
  float* result;
};

constexpr int kMostTerms = 64;

struct Addition {
  std::uint32_t items;
  int count;
  const float* terms[kMostTerms];
  float* result;
};

// result = kept * weight - rate * clamp(rescale * grad)
struct Update {
  std::uint32_t items;
  const float* weight;
  const float* grad;
  float kept;
  float rate;
  float rescale;
  float limit;
  float* result;
};

// Each row's negated value at its label.
struct LabelLosses {
  std::uint32_t items;
  std::uint32_t classes;
  const float* logs;
  const float* labels;
  float* losses;
};

struct LossGradient {
  std::uint32_t items;
  std::uint32_t classes;
  const float* logs;
  const float* labels;
  const float* grad_output;
  float* grad_data;
};

// Holds the stream until the host sets the flag, so that what is queued behind runs without gaps.
struct StreamBlocker {
  std::uint32_t items;
  const volatile int* is_open;
  volatile int* has_timed_out;
};

// Defined for the structs above.
template <typename Work>
cudaError_t launch(cudaStream_t stream, const Work& work);

}  // namespace opdiff::cuda
