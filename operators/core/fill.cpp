#include "operators/core/fill.hpp"

namespace opdiff {
namespace {

// SplitMix64's output function.
std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = seed + index * 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31U);
}

// The sum of four uniform numbers is bell-shaped enough, and ten times cheaper than Box-Muller.
float normal_value(std::uint64_t bits) {
  const std::uint64_t pairs = (bits & 0x0000FFFF0000FFFFU) + ((bits >> 16U) & 0x0000FFFF0000FFFFU);
  const auto sum = static_cast<std::int32_t>(pairs + (pairs >> 32U));
  constexpr float kMean = 2 * 65535.0F + 0.5F;  // the half keeps exact zeros out
  constexpr float kInverseDeviation = 1.7320508F / 65536;
  return (static_cast<float>(sum) - kMean) * kInverseDeviation;
}

float positive_value(std::uint64_t bits) {
  return 0.5F + static_cast<float>(static_cast<std::int32_t>(bits >> 41U)) * 0x1p-23F;
}

// Each step permutes the 24-bit numbers, so no value recurs within 16 million elements.
float distinct_value(std::uint64_t seed, std::uint64_t index) {
  constexpr std::uint64_t kMask = (1U << 24U) - 1;
  std::uint64_t bits = index + seed;
  for (const std::uint64_t odd : {0x9E3779U, 0x85EBCBU, 0xC2B2AFU}) {
    bits = (bits * odd) & kMask;
    bits ^= bits >> 12U;
  }
  return static_cast<float>(static_cast<std::int32_t>(bits)) * 0x1p-22F - 2;
}

}  // namespace

void fill_values(const TensorSpec& tensor, std::uint64_t seed, std::size_t first,
                 std::span<float> values) {
  std::uint64_t index = first;
  switch (tensor.fill) {
    case Fill::normal:
      for (float& value : values) value = normal_value(random_bits(seed, index++));
      break;
    case Fill::positive:
      for (float& value : values) value = positive_value(random_bits(seed, index++));
      break;
    case Fill::distinct:
      for (float& value : values) value = distinct_value(seed, index++);
      break;
    case Fill::label:
      for (float& value : values)
        value = static_cast<float>(random_bits(seed, index++) %
                                   static_cast<std::uint64_t>(tensor.classes));
      break;
  }
}

}  // namespace opdiff
