#include "operators/core/fill.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "operators/core/elements.hpp"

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

// bf16 has only 128 numbers in each power of two, so these values span sixteen powers. They repeat
// after 4093 elements: a prime, so that no usual stride brings equal values into one window.
double distinct_16_bit_value(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = (index + seed % 4093) % 4093;
  for (const std::uint64_t odd : {0x779U, 0xBCBU, 0x2AFU}) {
    bits = (bits * odd) & 0xFFFU;
    bits ^= bits >> 6U;
  }
  const double size =
      std::ldexp(static_cast<double>(128 + bits % 128), static_cast<int>(bits / 128 % 16) - 20);
  return bits < 2048 ? size : -size;
}

double middle_of(ElementType type) {
  return is_integer(type) && lowest_of(type) == 0 ? (limits_of(type).largest + 1) / 2 : 0;
}

// Even the farthest normal value, at 3.5 deviations, then stays in range.
double deviation_of(ElementType type) {
  return is_integer(type) ? std::min(32.0, (limits_of(type).largest - lowest_of(type) + 1) / 8) : 1;
}

template <typename Value>
void write_each(const TensorSpec& tensor, std::uint64_t first, std::span<std::byte> elements,
                Value value_at) {
  const ElementType type = tensor.type;
  const std::size_t count = elements.size() / element_bytes(type);
  if (type == ElementType::f32) {
    auto* floats = reinterpret_cast<float*>(elements.data());
    const auto magnitude = static_cast<float>(tensor.magnitude);
    for (std::size_t i = 0; i < count; ++i)
      floats[i] = magnitude * static_cast<float>(value_at(first + i));
  } else {
    const bool spreads = tensor.fill != Fill::label;
    const double middle = spreads ? middle_of(type) : 0;
    const double factor = tensor.magnitude * (spreads ? deviation_of(type) : 1);
    for (std::size_t i = 0; i < count; ++i)
      store_element(type, elements.data(), i, middle + factor * value_at(first + i));
  }
  apply_last_bit(tensor, elements);
}

}  // namespace

void apply_last_bit(const TensorSpec& tensor, std::span<std::byte> elements) {
  static_assert(std::endian::native == std::endian::little);
  if (tensor.last_bit == LastBit::any) return;
  for (std::size_t at = 0; at < elements.size(); at += element_bytes(tensor.type))
    elements[at] =
        (elements[at] & std::byte{0xFE}) | static_cast<std::byte>(tensor.last_bit == LastBit::set);
}

double typical_size(const TensorSpec& tensor) {
  return std::hypot(middle_of(tensor.type), tensor.magnitude * deviation_of(tensor.type));
}

void fill_elements(const TensorSpec& tensor, std::uint64_t seed, std::size_t first,
                   std::span<std::byte> elements) {
  const auto write = [&](auto value_at) { write_each(tensor, first, elements, value_at); };
  const auto bits = [seed](std::uint64_t index) { return random_bits(seed, index); };
  const TypeLimits limits = limits_of(tensor.type);
  const bool is_reduced = is_reduced_precision(tensor.type);
  switch (tensor.fill) {
    case Fill::normal:
      return write([&](auto index) { return normal_value(bits(index)); });
    case Fill::positive:
      return write([&](auto index) { return positive_value(bits(index)); });
    case Fill::distinct:
      if (is_reduced) return write([&](auto index) { return distinct_16_bit_value(seed, index); });
      return write([&](auto index) { return distinct_value(seed, index); });
    case Fill::label:
      return write([&](auto index) {
        return static_cast<double>(bits(index) % static_cast<std::uint64_t>(tensor.classes));
      });
    case Fill::uniform:
      return write([&](auto index) { return positive_value(bits(index)) - 0.5F; });
    case Fill::arange: {
      const auto period =
          static_cast<std::uint64_t>(is_reduced ? 2 / limits.epsilon : kMaxElements);
      return write([&](auto index) { return static_cast<double>(index % period); });
    }
    case Fill::subnormal:
      return write([&](auto index) {
        return (bits(index) % 2 == 0 ? 0.5 : -0.5) * positive_value(bits(index)) *
               limits.least_normal;
      });
  }
}

std::vector<float> filled_values(const TensorSpec& tensor, std::uint64_t seed) {
  std::vector<float> values(element_count(tensor));
  fill_elements(tensor, seed, 0, std::as_writable_bytes(std::span(values)));
  return values;
}

}  // namespace opdiff
