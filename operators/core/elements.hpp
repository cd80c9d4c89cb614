#pragma once

// These functions read and write elements of any type as f64, which holds all of them exactly.
// References and the accuracy check therefore need no code for each type.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "operators/core/tensor.hpp"

namespace opdiff {

double load_element(ElementType type, const void* data, std::size_t index);

// Rounds to the nearest number of the type, with ties to even. An integer type saturates.
void store_element(ElementType type, void* data, std::size_t index, double value);

// Elements is a row-major view of a tensor. Where it had to copy the tensor, it owns the copy.
class Elements {
 public:
  Elements(ElementType type, const void* data, std::size_t size)
      : type_(type), data_(static_cast<const std::byte*>(data)), size_(size) {}
  Elements(const std::vector<float>& values)
      : Elements(ElementType::f32, values.data(), values.size()) {}

  // A channels-last tensor is copied into row-major order.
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

  // Gives a view that owns its values, and so can outlast the tensor.
  Elements copied() const;

 private:
  ElementType type_;
  const std::byte* data_;
  std::size_t size_;
  std::shared_ptr<std::vector<std::byte>> copy_;
};

// Stores row-major values into a tensor of any type and order.
void store_values(const TensorSpec& tensor, void* data, const std::vector<double>& values);

}  // namespace opdiff
