#pragma once

// Draws the parameters of each operator. They need not fit together, so the caller resolves them.

#include <random>

#include "operators/core/case.hpp"

namespace opdiff {

struct Dice {
  std::mt19937_64 random;
  std::int64_t largest_extent;
  bool has_unit_extents = true;

  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(random() % (most - least + 1));
  }
  bool coin() { return between(0, 1) == 1; }
  std::string flag() { return coin() ? "true" : "false"; }
  std::string pick(const std::vector<std::string>& choices) {
    return choices[between(0, std::ssize(choices) - 1)];
  }
  // Unit extents are where kernels go wrong, so they are common.
  std::int64_t extent() {
    if (!has_unit_extents) return between(2, largest_extent);
    return between(0, 4) == 0 ? 1 : between(1, largest_extent);
  }
  Shape shape(std::int64_t rank) {
    Shape extents(rank);
    for (std::int64_t& each : extents) each = extent();
    return extents;
  }
  std::string extents(std::size_t rank, std::int64_t least, std::int64_t most) {
    Shape numbers(rank);
    for (std::int64_t& each : numbers) each = between(least, most);
    return format_shape(numbers);
  }
  std::string axis(const Shape& shape) {
    return std::to_string(between(-std::ssize(shape), std::ssize(shape) - 1));
  }
};

NamedTexts draw_params(const std::string& op, Dice& dice);

void add_attributes(Dice& dice, const std::string& op, NamedTexts& params);

NamedTexts any_axes(Dice& dice);

}  // namespace opdiff
