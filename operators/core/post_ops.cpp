#include "operators/core/post_ops.hpp"

#include <algorithm>
#include <cmath>

#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kMostPostOps = 32;  // as in oneDNN

std::uint32_t long_axes_of(const Shape& shape) {
  std::uint32_t mask = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) mask |= shape[axis] > 1 ? 1U << axis : 0;
  return mask;
}

// What follows a post-operation's name may come in any order, since each kind looks different.
struct PostOpFields {
  std::vector<double> numbers;
  std::optional<ElementType> type;
  std::optional<std::uint32_t> mask;

  std::optional<double> number(std::size_t index) const {
    return index < numbers.size() ? std::optional(numbers[index]) : std::nullopt;
  }
};

PostOpFields read_post_op_fields(const std::vector<std::string>& words, const Shape& output) {
  const std::vector<std::string> types = {"f32", "bf16", "f16", "s8", "u8", "s32"};
  PostOpFields fields;
  for (const std::string& word : std::span(words).subspan(1)) {
    if (const auto number = parse_real(word); number && std::abs(*number) <= 1e6) {
      fields.numbers.push_back(*number);
    } else if (std::ranges::count(types, word) > 0 && !fields.type) {
      fields.type = parse_name<ElementType>(word, "type");
    } else if (!fields.mask && !number) {
      fields.mask = parse_mask(word, output);
    } else {
      throw InputError(in_quotes(word) + " does not belong after " + words[0] + "; leave it out");
    }
  }
  return fields;
}

PostOp parse_post_op(const std::string& text, const Shape& output, ElementType type) {
  const std::vector<std::string> words = split(text, '/');
  const std::vector<std::string> binaries = names_of(BinaryKind());
  std::vector<std::string> names = activation_names();
  names.insert(names.end(), binaries.begin(), binaries.end());
  names.emplace_back("sum");
  const std::string name = words.empty() ? "" : words[0];
  if (std::ranges::count(names, name) == 0)
    throw InputError("unknown post-operation " + in_quotes(name) + "; " + suggest(name, names));
  const PostOpFields fields = read_post_op_fields(words, output);
  const auto require = [&](bool holds, const std::string& example) {
    if (!holds) throw InputError(in_quotes(text) + " cannot be read; write it as in " + example);
  };
  if (std::ranges::count(binaries, name) > 0) {
    require(fields.numbers.empty(), name + "/axes1/bf16");
    return BinaryOp{parse_name<BinaryKind>(name, ""), fields.mask.value_or(long_axes_of(output)),
                    fields.type.value_or(ElementType::f32)};
  }
  if (name != "sum") {
    require(fields.numbers.size() <= 2 && !fields.mask && !fields.type, "clip/0/6");
    return make_activation(name, fields.number(0), fields.number(1));
  }
  const double zero_point = fields.number(1).value_or(0);
  require(fields.numbers.size() <= 2 && !fields.mask && zero_point == std::floor(zero_point),
          "sum/0.5/3/u8, with a scale, a whole zero point and a type");
  const SumOp sum{fields.number(0).value_or(1), std::lround(zero_point),
                  fields.type.value_or(type)};
  if (element_bytes(sum.type) != element_bytes(type))
    throw InputError("sum reads the output's own memory, so its type must be as wide as " +
                     name_of(type));
  return sum;
}

// A number has no plus sign in its exponent, which would start the next post-operation.
std::string post_op_numbers(std::vector<double> numbers, const std::vector<double>& defaults) {
  while (!numbers.empty() && numbers.back() == defaults.at(numbers.size() - 1)) numbers.pop_back();
  std::string text;
  for (const double number : numbers) text += "/" + format_real(number);
  std::erase(text, '+');
  return text;
}

std::string format_post_op(const PostOp& post_op, const Shape& output, ElementType type) {
  if (const auto* activation = std::get_if<Activation>(&post_op)) {
    const ActivationKind& kind = *activation->kind;
    return kind.name + post_op_numbers({activation->alpha, activation->beta},
                                       {kind.alpha.value_or(0), kind.beta.value_or(0)});
  }
  if (const auto* sum = std::get_if<SumOp>(&post_op)) {
    return "sum" + post_op_numbers({sum->scale, static_cast<double>(sum->zero_point)}, {1, 0}) +
           (sum->type == type ? "" : "/" + name_of(sum->type));
  }
  const auto& binary = std::get<BinaryOp>(post_op);
  return name_of(binary.kind) +
         (binary.mask == long_axes_of(output) ? "" : "/" + format_mask(binary.mask, output)) +
         (binary.type == ElementType::f32 ? "" : "/" + name_of(binary.type));
}

}  // namespace

std::uint32_t parse_mask(const std::string& text, const Shape& shape) {
  if (text == "common") return 0;
  if (text == "full") return long_axes_of(shape);
  const auto refuse = [&] {
    throw InputError(in_quotes(text) + " names no axes of " + format_shape(shape) +
                     "; write common, full, or some as in axes1 or axes0x1");
  };
  if (!text.starts_with("axes") || text.size() == 4) refuse();
  std::uint32_t mask = 0;
  for (const std::string& number : split(text.substr(4), 'x')) {
    const std::int64_t axis = parse_integer(number).value_or(kMaxRank);
    if (axis < -std::ssize(shape) || axis >= std::ssize(shape)) refuse();
    mask |= 1U << axis_index(shape, axis);
  }
  return mask & long_axes_of(shape);
}

std::string format_mask(std::uint32_t mask, const Shape& shape) {
  mask &= long_axes_of(shape);
  if (mask == 0) return "common";
  if (mask == long_axes_of(shape)) return "full";
  Shape axes;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if ((mask >> axis & 1U) != 0) axes.push_back(axis);
  }
  return "axes" + format_shape(axes);
}

Shape masked_shape(std::uint32_t mask, Shape shape) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if ((mask >> axis & 1U) == 0) shape[axis] = 1;
  }
  return shape;
}

std::vector<PostOp> parse_post_ops(const std::string& text, const Shape& output, ElementType type) {
  const std::vector<std::string> members = split(text, '+');
  if (members.size() > kMostPostOps)
    throw InputError("there are more than 32 post-operations; leave some out");
  std::vector<PostOp> post_ops;
  post_ops.reserve(members.size());
  for (const std::string& member : members) post_ops.push_back(parse_post_op(member, output, type));
  if (std::ranges::count_if(post_ops,
                            [](auto& each) { return std::holds_alternative<SumOp>(each); }) > 1)
    throw InputError("sum can be fused only once; keep one");
  return post_ops;
}

std::string format_post_ops(const std::vector<PostOp>& post_ops, const Shape& output,
                            ElementType type) {
  std::vector<std::string> members;
  members.reserve(post_ops.size());
  for (const PostOp& post_op : post_ops) members.push_back(format_post_op(post_op, output, type));
  return join(members, "+");
}

}  // namespace opdiff
