#pragma once

// Reading and writing the elements of any type as f64, which holds them all.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "operators/core/tensor.hpp"

namespace opdiff {

struct TypeLimits {
  double epsilon = 0;  // the step from 1 to the next number
  double least_normal = 0;
  double largest = 0;
};
TypeLimits limits_of(ElementType type);

double load_element(ElementType type, const void* data, std::size_t index);

// Rounds to the nearest number of the type, and to the even one of two.
void store_element(ElementType type, void* data, std::size_t index, double value);

// A row-major view, which keeps any copy that it is of alive.
class Elements {
 public:
  Elements(ElementType type, const void* data, std::size_t size)
      : type_(type), data_(static_cast<const std::byte*>(data)), size_(size) {}
  Elements(const std::vector<float>& values)
      : Elements(ElementType::f32, values.data(), values.size()) {}

  // Of a tensor as it is stored. That takes a copy if its channels are last.
  Elements(const TensorSpec& tensor, const void* data);

  ElementType type() const { return type_; }
  std::size_t size() const { return size_; }
  std::span<const std::byte> bytes() const { return {data_, size_ * element_bytes(type_)}; }

  double operator[](std::size_t index) const {
    return type_ == ElementType::f32 ? reinterpret_cast<const float*>(data_)[index]
                                     : load_element(type_, data_, index);
  }
  void read(std::size_t first, std::span<double> values) const;
  std::vector<double> widened() const;

  // For values that must outlast their tensor.
  Elements copied() const;

 private:
  ElementType type_;
  const std::byte* data_;
  std::size_t size_;
  std::shared_ptr<std::vector<std::byte>> copy_;
};

// Row-major values into a tensor of any type and order.
void store_values(const TensorSpec& tensor, void* data, const std::vector<double>& values);

}  // namespace opdiff
