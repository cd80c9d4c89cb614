#pragma once

// A TensorSpec describes one tensor of a call without holding its data: its shape, element type and
// memory order, whether it is read or written, and how its initial values are made.

#include <cstddef>
#include <string>
#include <vector>

#include "operators/core/element_type.hpp"
#include "operators/core/shape.hpp"

namespace opdiff {

enum class Role {
  input,   // read-only
  output,  // every element must be written
  state,   // has initial values, may be changed, and has no gradient
};
inline std::vector<std::string> names_of(Role /*tag*/) {
  return {"input", "output", "state"};
}

// TypeRule says how a case's `precision` sets a tensor's element type.
enum class TypeRule {
  precision,    // the tensor has that type
  accumulator,  // it has that type's accumulator, as statistics do: f32 beside 16-bit data
  fixed,        // it keeps the type that its operator declared
};

// The initial values of an input or state.
enum class Fill {
  normal,    // mean 0, variance 1; an integer type spreads around the middle of its range
  positive,  // 0.5 to 1.5
  distinct,  // -2 to 2, without ties
  label,     // a whole number from 0 to below `classes`
  uniform,   // 0 to 1
  arange,    // 0, 1, 2 and so on; 16-bit types start again after their last exact whole number
  subnormal,
};
inline std::vector<std::string> names_of(Fill /*tag*/) {
  return {"normal", "positive", "distinct", "label", "uniform", "arange", "subnormal"};
}

// What the lowest bit of each of an input's elements is made.
enum class LastBit {
  any,
  clear,  // a library that halves integer weights then loses nothing
  set,    // no element then equals a round number, at which a slope may jump
};

// Tensors are dense, and row-major unless `channels_last` makes axis 1 the innermost.
struct TensorSpec {
  std::string name;
  Shape shape;
  Role role = Role::input;
  Fill fill = Fill::normal;
  ElementType type = ElementType::f32;
  std::int64_t classes = 1;
  bool channels_last = false;
  bool needs_f32 = false;  // deprecated: it means TypeRule::accumulator in older workers
  TypeRule type_rule = TypeRule::precision;
  // The rest concerns only the coordinator, and is not sent to a worker.
  bool has_gradient = true;  // if it is an input
  double magnitude = 1;      // multiplies the fill's values
  LastBit last_bit = LastBit::any;
};

// Gives the stride of each axis of the tensor's shape, in elements.
inline Shape strides_of(const TensorSpec& tensor) {
  return tensor.channels_last ? channels_last_strides(tensor.shape)
                              : row_major_strides(tensor.shape);
}

inline std::size_t element_count(const TensorSpec& tensor) {
  return static_cast<std::size_t>(element_count(tensor.shape));
}

inline std::size_t size_bytes(const TensorSpec& tensor) {
  return element_count(tensor) * element_bytes(tensor.type);
}

enum class Pass { forward, backward };
inline std::vector<std::string> names_of(Pass /*tag*/) {
  return {"forward", "backward"};
}

}  // namespace opdiff
