#pragma once

// The types that a tensor's elements can have, and one table of what is known about each. A new
// type is an enumerator and a line of the table; the compiler then names the switches that lack it.

#include <array>
#include <cfloat>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace opdiff {

enum class ElementType { f32, f64, bf16, f16, s8, u8, s32, s4, u4 };

struct TypeLimits {
  double epsilon = 0;  // the step from 1 to the next number
  double least_normal = 0;
  double largest = 0;
};

struct ElementInfo {
  const char* name;
  std::size_t bytes;
  TypeLimits limits;
  ElementType accumulator;  // the type in which libraries keep sums and statistics of this one
  int printed_digits;
  bool may_overflow;  // its range is so small that a correct result can be infinite
  std::optional<double> least_integer = {};  // only an integer type has one
};

// The lines are in the order of ElementType.
inline constexpr std::array kElementTypes = {
    ElementInfo{"f32", 4, {FLT_EPSILON, FLT_MIN, FLT_MAX}, ElementType::f32, 7, false},
    ElementInfo{"f64", 8, {DBL_EPSILON, DBL_MIN, DBL_MAX}, ElementType::f64, 16, false},
    ElementInfo{"bf16", 2, {0x1p-7, 0x1p-126, 0x1.FEp127}, ElementType::f32, 7, false},
    ElementInfo{"f16", 2, {0x1p-10, 0x1p-14, 65504}, ElementType::f32, 7, true},
    ElementInfo{"s8", 1, {1, 1, 127}, ElementType::s8, 5, false, -128},
    ElementInfo{"u8", 1, {1, 1, 255}, ElementType::u8, 5, false, 0},
    ElementInfo{"s32", 4, {1, 1, 0x1p31 - 1}, ElementType::s32, 10, false, -0x1p31},
    // These take a byte each in a call's tensors. A worker packs them as its library wants.
    ElementInfo{"s4", 1, {1, 1, 7}, ElementType::s4, 5, false, -8},
    ElementInfo{"u4", 1, {1, 1, 15}, ElementType::u4, 5, false, 0},
};

constexpr const ElementInfo& info_of(ElementType type) {
  return kElementTypes.at(static_cast<std::size_t>(type));
}
constexpr std::size_t element_bytes(ElementType type) {
  return info_of(type).bytes;
}
constexpr TypeLimits limits_of(ElementType type) {
  return info_of(type).limits;
}

constexpr bool is_integer(ElementType type) {
  return info_of(type).least_integer.has_value();
}

constexpr double lowest_of(ElementType type) {
  return info_of(type).least_integer.value_or(-limits_of(type).largest);
}

// A reduced-precision type only stores values. Arithmetic on them is done in a wider type.
constexpr bool is_reduced_precision(ElementType type) {
  return info_of(type).accumulator != type;
}

inline std::vector<std::string> names_of(ElementType /*tag*/) {
  std::vector<std::string> names;
  names.reserve(kElementTypes.size());
  for (const ElementInfo& info : kElementTypes) names.emplace_back(info.name);
  return names;
}

}  // namespace opdiff
