#pragma once

// A layout says where each element of a tensor lies in memory. A case spells one as oneDNN's format
// tag, such as acdb or aBcd8b, as strides, such as strides512x1, or as `any` for the library's
// choice.

#include <cstdint>
#include <string>
#include <vector>

#include "operators/core/shape.hpp"

namespace opdiff {

struct Block {
  std::size_t axis = 0;
  std::int64_t size = 1;
};

struct Layout {
  std::string text;    // canonical
  Shape padded = {};   // the shape, rounded up to whole blocks
  Shape strides = {};  // of each axis, from one whole block to the next; empty for `any`
  std::vector<Block> blocks = {};  // the outermost first

  bool is_any() const { return strides.empty(); }
};

// Also reads benchdnn's tags for any rank, such as axb, and names such as nhwc or OIhw8i8o. Throws
// InputError.
Layout parse_layout(const std::string& text, const Shape& shape);

// Whether both put each element in the same place. They may differ on axes of one element.
bool is_same_layout(const Layout& left, const Layout& right);

// Counts the elements from the first to the last, with the gaps and the padding.
std::int64_t stored_count(const Layout& layout);

// Gives the place of each element, in row-major order of the shape.
std::vector<std::int64_t> element_offsets(const Layout& layout, const Shape& shape);

}  // namespace opdiff
