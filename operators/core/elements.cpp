#include "operators/core/elements.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>

namespace opdiff {
namespace {

// Float16Format is how a 16-bit type divides its bits between the exponent and the fraction.
struct Float16Format {
  int fraction_bits;
  int least_exponent;  // of a normal number

  unsigned infinity() const { return 0x7FFFU & ~((1U << fraction_bits) - 1); }
};

constexpr Float16Format kBf16Format{7, -126};
constexpr Float16Format kF16Format{10, -14};

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52U);
}

// Consecutive numbers have consecutive codes, from 0 through the subnormal numbers to infinity.
double decode_16_bits(const Float16Format& format, unsigned code) {
  const unsigned size = code & 0x7FFFU;
  if (size > format.infinity()) return std::numeric_limits<double>::quiet_NaN();
  const unsigned binade = std::max(size >> format.fraction_bits, 1U) - 1;
  const double value = size == format.infinity()
                           ? std::numeric_limits<double>::infinity()
                           : (size - (binade << format.fraction_bits)) *
                                 power_of_two(static_cast<int>(binade) + format.least_exponent -
                                              format.fraction_bits);
  return size == code ? value : -value;
}

std::uint16_t encode_16_bits(const Float16Format& format, double value) {
  if (std::isnan(value)) return 0x7FFF;
  const double size = std::min(std::abs(value), power_of_two(2 - format.least_exponent));
  const int exponent = std::max(static_cast<int>(std::bit_cast<std::uint64_t>(size) >> 52U) - 1023,
                                format.least_exponent);
  const auto steps =
      static_cast<unsigned>(std::lrint(size * power_of_two(format.fraction_bits - exponent)));
  const unsigned code =
      (static_cast<unsigned>(exponent - format.least_exponent) << format.fraction_bits) + steps;
  return static_cast<std::uint16_t>(code | (std::signbit(value) ? 0x8000U : 0));
}

// Calls callback(row-major index, stored index) for each element of a channels-last tensor.
template <typename Callback>
void for_each_channels_last(const TensorSpec& tensor, Callback callback) {
  const auto [batch, channels, places] = split_at_axis(tensor.shape, 1);
  std::size_t stored = 0;
  for (std::int64_t item = 0; item < batch; ++item) {
    for (std::int64_t place = 0; place < places; ++place) {
      for (std::int64_t channel = 0; channel < channels; ++channel)
        callback(static_cast<std::size_t>((item * channels + channel) * places + place), stored++);
    }
  }
}

}  // namespace

double load_element(ElementType type, const void* data, std::size_t index) {
  switch (type) {
    case ElementType::f32:
      return static_cast<const float*>(data)[index];
    case ElementType::f64:
      return static_cast<const double*>(data)[index];
    case ElementType::bf16:
      return decode_16_bits(kBf16Format, static_cast<const std::uint16_t*>(data)[index]);
    case ElementType::f16:
      return decode_16_bits(kF16Format, static_cast<const std::uint16_t*>(data)[index]);
    case ElementType::s8:
    case ElementType::s4:
      return static_cast<const std::int8_t*>(data)[index];
    case ElementType::u8:
    case ElementType::u4:
      return static_cast<const std::uint8_t*>(data)[index];
    case ElementType::s32:
      return static_cast<const std::int32_t*>(data)[index];
  }
  std::abort();
}

void store_element(ElementType type, void* data, std::size_t index, double value) {
  const auto put = [&]<typename Stored>(Stored stored) {
    static_cast<Stored*>(data)[index] = stored;
  };
  const auto saturated = [&] {
    return std::lrint(std::clamp(value, lowest_of(type), limits_of(type).largest));
  };
  switch (type) {
    case ElementType::s8:
    case ElementType::s4:
      return put(static_cast<std::int8_t>(saturated()));
    case ElementType::u8:
    case ElementType::u4:
      return put(static_cast<std::uint8_t>(saturated()));
    case ElementType::s32:
      return put(static_cast<std::int32_t>(saturated()));
    case ElementType::f32:
      return put(static_cast<float>(value));
    case ElementType::f64:
      return put(value);
    case ElementType::bf16:
      return put(encode_16_bits(kBf16Format, value));
    case ElementType::f16:
      return put(encode_16_bits(kF16Format, value));
  }
}

Elements::Elements(const TensorSpec& tensor, const void* data)
    : Elements(tensor.type, data, element_count(tensor)) {
  if (!tensor.channels_last) return;
  copy_ = std::make_shared<std::vector<std::byte>>(size_bytes(tensor));
  const std::size_t width = element_bytes(type_);
  for_each_channels_last(tensor, [&](std::size_t index, std::size_t stored) {
    std::memcpy(copy_->data() + index * width, data_ + stored * width, width);
  });
  data_ = copy_->data();
}

void Elements::read(std::size_t first, std::span<double> values) const {
  if (type_ == ElementType::f32) {
    std::copy_n(reinterpret_cast<const float*>(data_) + first, values.size(), values.begin());
    return;
  }
  for (double& value : values) value = load_element(type_, data_, first++);
}

std::vector<double> Elements::widened() const {
  std::vector<double> values(size_);
  read(0, values);
  return values;
}

Elements Elements::copied() const {
  Elements copy = *this;
  if (copy_) return copy;
  copy.copy_ = std::make_shared<std::vector<std::byte>>(bytes().begin(), bytes().end());
  copy.data_ = copy.copy_->data();
  return copy;
}

void store_values(const TensorSpec& tensor, void* data, const std::vector<double>& values) {
  const auto store = [&](std::size_t index, std::size_t stored) {
    store_element(tensor.type, data, stored, values[index]);
  };
  if (tensor.channels_last) return for_each_channels_last(tensor, store);
  for (std::size_t index = 0; index < values.size(); ++index) store(index, index);
}

}  // namespace opdiff
