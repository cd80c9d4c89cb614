#pragma once

// Post-operations are fused into a product or a convolution, and applied in order to its result. A
// case spells them as in "post_ops=add/axes1+gelu_erf+sum/0.5".

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "operators/core/activations.hpp"
#include "operators/core/element_type.hpp"
#include "operators/core/shape.hpp"

namespace opdiff {

// A mask has bit i set if a small tensor, such as a bias, varies along axis i of a larger one. It
// is spelled "common" for no axis, "full" for all, and else as in "axes0x2". Axes of one element
// are dropped. Throws InputError.
std::uint32_t parse_mask(const std::string& text, const Shape& shape);
std::string format_mask(std::uint32_t mask, const Shape& shape);
Shape masked_shape(std::uint32_t mask, Shape shape);

// Adds scale * (what the output held before - zero_point).
struct SumOp {
  double scale = 1;
  std::int64_t zero_point = 0;
  ElementType type = ElementType::f32;
};

enum class BinaryKind { add, sub, mul, div, min, max };
inline std::vector<std::string> names_of(BinaryKind /*tag*/) {
  return {"add", "sub", "mul", "div", "min", "max"};
}

// Combines the result with a further input, which is broadcast.
struct BinaryOp {
  BinaryKind kind = BinaryKind::add;
  std::uint32_t mask = 0;
  ElementType type = ElementType::f32;
};

using PostOp = std::variant<Activation, SumOp, BinaryOp>;

// Both need the output's shape and type, which the defaults follow. Throws InputError.
std::vector<PostOp> parse_post_ops(const std::string& text, const Shape& output, ElementType type);
std::string format_post_ops(const std::vector<PostOp>& post_ops, const Shape& output,
                            ElementType type);

// The name of the input that the post-operation at this index reads, if it is no activation.
inline std::string operand_name(std::size_t index) {
  return "operand" + std::to_string(index);
}

}  // namespace opdiff
