#pragma once

#include <cstddef>
#include <string>
#include <vector>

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

enum class ElementType { f32 };
inline std::vector<std::string> names_of(ElementType /*tag*/) {
  return {"f32"};
}

// The initial values of an input or state.
enum class Fill {
  normal,    // mean 0, variance 1
  positive,  // 0.5 to 1.5
  distinct,  // -2 to 2, without ties
  label,     // a whole number from 0 to below `classes`
};
inline std::vector<std::string> names_of(Fill /*tag*/) {
  return {"normal", "positive", "distinct", "label"};
}

// Tensors are dense and row-major.
struct TensorSpec {
  std::string name;
  Shape shape;
  Role role = Role::input;
  Fill fill = Fill::normal;
  ElementType type = ElementType::f32;
  std::int64_t classes = 1;
};

inline std::size_t element_count(const TensorSpec& tensor) {
  return static_cast<std::size_t>(element_count(tensor.shape));
}

inline std::size_t size_bytes(const TensorSpec& tensor) {
  return element_count(tensor) * sizeof(float);
}

enum class Pass { forward, backward };
inline std::vector<std::string> names_of(Pass /*tag*/) {
  return {"forward", "backward"};
}

}  // namespace opdiff
