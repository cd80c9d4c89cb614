#include "operators/core/layout.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kMostBlocks = 8;
constexpr std::int64_t kLargestBlock = 4096;

using AxisOrder = std::vector<std::size_t>;  // the outermost axis first

// Turns a name's letters, such as those of nhwc, into a, b, c and so on.
std::string with_plain_letters(std::string tag) {
  if (tag == "x" || tag.find('a') != std::string::npos) return tag;
  std::string order = tag.find('o') != std::string::npos   ? "goidhw"
                      : tag.find('t') != std::string::npos ? "tnc"
                                                           : "ncdhw";
  std::erase_if(order, [&](char letter) { return tag.find(letter) == std::string::npos; });
  for (char& letter : tag) {
    if (const auto at = order.find(letter); at != std::string::npos)
      letter = static_cast<char>('a' + at);
  }
  return tag;
}

// An x stands for all the axes after those that are named, and makes the tag fit any rank.
std::string outer_letters(std::string letters, std::size_t rank) {
  const std::size_t rest = letters.find('x');
  if (rest == std::string::npos) return letters;
  std::string others;
  for (std::size_t axis = letters.size() - 1; axis < rank; ++axis)
    others += static_cast<char>('a' + axis);
  letters.replace(rest, 1, others);
  std::erase_if(letters, [&](char letter) {
    return letter >= 'a' + static_cast<int>(rank) && letter <= 'l';
  });
  return letters;
}

Layout dense_layout(const AxisOrder& order, std::vector<Block> blocks, const Shape& shape) {
  Layout layout{"", shape, Shape(shape.size()), std::move(blocks)};
  Shape per_block(shape.size(), 1);
  Shape inner;
  std::string suffix;
  for (const Block& block : layout.blocks) {
    per_block[block.axis] = element_count(Shape{per_block[block.axis], block.size});
    inner.push_back(block.size);
    suffix += std::to_string(block.size) + static_cast<char>('a' + block.axis);
  }
  for (const std::size_t axis : std::vector(order.rbegin(), order.rend())) {
    layout.strides[axis] = element_count(inner);
    inner.push_back((shape[axis] + per_block[axis] - 1) / per_block[axis]);
    layout.padded[axis] = inner.back() * per_block[axis];
  }
  element_count(inner);  // refuses a padded tensor past the size limit
  for (const std::size_t axis : order)
    layout.text += static_cast<char>((per_block[axis] > 1 ? 'A' : 'a') + axis);
  layout.text += suffix;
  return layout;
}

Layout tagged_layout(const std::string& text, const Shape& shape) {
  const auto refuse = [&] {
    throw InputError(in_quotes(text) + " is no layout of " + format_shape(shape) +
                     "; write any, a tag with a letter for each axis such as acdb or aBcd8b, or "
                     "strides such as strides" +
                     format_shape(row_major_strides(shape)));
  };
  const std::string tag = with_plain_letters(lower_case(text));
  const auto axis_of = [&](char letter) {
    if (letter < 'a' || letter >= 'a' + std::ssize(shape)) refuse();
    return static_cast<std::size_t>(letter - 'a');
  };
  std::size_t at = std::min(tag.find_first_of("0123456789"), tag.size());
  AxisOrder order;
  for (const char letter : outer_letters(tag.substr(0, at), shape.size()))
    order.push_back(axis_of(letter));
  AxisOrder all(shape.size());
  std::iota(all.begin(), all.end(), 0);
  if (!std::ranges::is_permutation(order, all)) refuse();
  std::vector<Block> blocks;
  while (at < tag.size()) {
    const std::size_t letter = tag.find_first_not_of("0123456789", at);
    const std::int64_t size = parse_integer(tag.substr(at, letter - at)).value_or(0);
    if (letter == std::string::npos || size < 2 || size > kLargestBlock ||
        blocks.size() == kMostBlocks)
      refuse();
    blocks.push_back({axis_of(tag[letter]), size});
    at = letter + 1;
  }
  return dense_layout(order, std::move(blocks), shape);
}

// Strides that leave no gap are spelled as their tag.
Layout strided_layout(const Shape& strides, const Shape& shape) {
  Layout layout{"strides" + format_shape(strides), shape, strides};
  if (strides.size() != shape.size() || std::ranges::min(strides) < 1)
    throw InputError(layout.text + " does not fit " + format_shape(shape) +
                     "; give a stride of 1 or more for each axis");
  AxisOrder order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t axis) { return std::pair(strides[axis], shape[axis]); });
  std::int64_t least = 1;
  for (const std::size_t axis : std::vector(order.rbegin(), order.rend())) {
    if (shape[axis] == 1) continue;
    if (strides[axis] < least)
      throw InputError("with " + layout.text + ", elements of " + format_shape(shape) +
                       " overlap; make the strides larger");
    least = element_count(Shape{strides[axis], shape[axis]});
  }
  Layout dense = dense_layout(order, {}, shape);
  return is_same_layout(dense, layout) ? dense : layout;
}

}  // namespace

Layout parse_layout(const std::string& text, const Shape& shape) {
  constexpr std::string_view kStrides = "strides";
  if (text == "any") return {text};
  return text.starts_with(kStrides)
             ? strided_layout(parse_shape(text.substr(kStrides.size())), shape)
             : tagged_layout(text, shape);
}

bool is_same_layout(const Layout& left, const Layout& right) {
  if (left.is_any() || right.is_any() || !left.blocks.empty() || !right.blocks.empty())
    return left.text == right.text;
  for (std::size_t axis = 0; axis < left.padded.size(); ++axis) {
    if (left.padded[axis] > 1 && left.strides[axis] != right.strides[axis]) return false;
  }
  return true;
}

std::int64_t stored_count(const Layout& layout) {
  if (!layout.blocks.empty()) return element_count(layout.padded);
  std::int64_t last = 0;
  for (std::size_t axis = 0; axis < layout.strides.size(); ++axis)
    last += (layout.padded[axis] - 1) * layout.strides[axis];
  return last + 1;
}

std::vector<std::int64_t> element_offsets(const Layout& layout, const Shape& shape) {
  std::vector<std::int64_t> offsets = {0};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Shape along(shape[axis]);
    for (std::int64_t index = 0; index < shape[axis]; ++index) {
      std::int64_t rest = index;
      std::int64_t step = 1;
      for (auto block = layout.blocks.rbegin(); block != layout.blocks.rend();
           step *= block++->size) {
        if (block->axis != axis) continue;
        along[index] += rest % block->size * step;
        rest /= block->size;
      }
      along[index] += rest * layout.strides[axis];
    }
    for (const std::int64_t outer : std::exchange(offsets, {})) {
      for (const std::int64_t inner : along) offsets.push_back(outer + inner);
    }
  }
  return offsets;
}

}  // namespace opdiff
