#include "operators/core/params.hpp"

#include <algorithm>

#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

std::string canonical_boolean(std::string_view text) {
  const std::string word = lower_case(trim(text));
  if (word == "true" || word == "1" || word == "yes" || word == "on") return "true";
  if (word == "false" || word == "0" || word == "no" || word == "off") return "false";
  throw InputError(in_quotes(text) + " is not a boolean; write true or false");
}

std::string canonical_tensor(std::string_view text) {
  const Shape shape = parse_shape(text);
  if (element_count(shape) == 0) {
    throw InputError(in_quotes(text) + " has no elements; make every extent 1 or more");
  }
  return format_shape(shape);
}

std::string canonical_axes(std::string_view text) {
  std::string list = lower_case(text);
  std::erase_if(list, [](char letter) {
    return std::string_view("()[] ").find(letter) != std::string_view::npos;
  });
  std::replace(list.begin(), list.end(), ',', 'x');
  if (list.ends_with('x')) list.pop_back();
  const std::vector<std::string> axes = split(list, 'x');
  if (!axes.empty() && std::all_of(axes.begin(), axes.end(),
                                   [](auto& axis) { return parse_integer(axis).has_value(); }))
    return list;
  throw InputError(in_quotes(text) + " is not a list of axes; write one such as -1 or 0x2");
}

std::string canonical_text(const ParamSpec& spec, std::string_view text) {
  switch (spec.kind) {
    case ParamKind::tensor:
      return canonical_tensor(text);
    case ParamKind::extents:
      return format_shape(parse_shape(text));
    case ParamKind::axes:
      return canonical_axes(text);
    case ParamKind::integer:
      if (const auto value = parse_integer(text)) return std::to_string(*value);
      throw InputError(in_quotes(text) + " is not a whole number; write one such as 64");
    case ParamKind::real:
      if (const auto value = parse_real(text)) return format_real(*value);
      if (text.starts_with('['))
        throw InputError(
            "a list is a shape; in a suite, write a sweep as {each: " + std::string(text) + "}");
      throw InputError(in_quotes(text) + " is not a number; write one such as 0.5 or 1e-3");
    case ParamKind::boolean:
      return canonical_boolean(text);
    case ParamKind::text:
      if (!trim(text).empty()) return lower_case(trim(text));
      throw InputError("it has no value; write one such as " + spec.choices.at(0));
    case ParamKind::choice:
      break;
  }
  std::string word(trim(text));
  std::replace(word.begin(), word.end(), '-', '_');
  for (const std::string& choice : spec.choices) {
    if (equal_ignoring_case(choice, trim(text)) || equal_ignoring_case(choice, word)) return choice;
  }
  throw InputError("unknown value " + in_quotes(text) + "; " +
                   (spec.choices.size() == 1 ? "the only one is " + spec.choices.front()
                                             : suggest(text, spec.choices)));
}

}  // namespace

std::string canonical_value(const ParamSpec& spec, std::string_view text) {
  try {
    return canonical_text(spec, text);
  } catch (const InputError& error) {
    throw ParamError(spec.name, spec.name + ": " + error.what());
  }
}

bool Params::has(std::string_view name) const {
  return std::any_of(values_.begin(), values_.end(),
                     [&](const auto& entry) { return entry.first == name; });
}

const std::string& Params::text(std::string_view name) const {
  for (const auto& entry : values_) {
    if (entry.first == name) return entry.second;
  }
  const std::string missing(name);
  throw ParamError(missing, missing + " is missing; add " + missing + "=...");
}

Shape Params::shape(std::string_view name) const {
  return parse_shape(text(name));
}

std::int64_t Params::integer(std::string_view name) const {
  return parse_integer(text(name)).value();
}

double Params::real(std::string_view name) const {
  return parse_real(text(name)).value();
}

bool Params::flag(std::string_view name) const {
  return text(name) == "true";
}

void Params::set(const std::string& name, std::string text) {
  unset(name);
  values_.emplace_back(name, std::move(text));
}

void Params::unset(std::string_view name) {
  std::erase_if(values_, [&](const auto& entry) { return entry.first == name; });
}

void Params::derive(const std::string& name, const Shape& shape) {
  const std::string implied = format_shape(shape);
  if (has(name) && text(name) != implied) {
    throw ParamError(name, name + " is " + text(name) + " but the other parameters make it " +
                               implied + "; correct it or leave it out");
  }
  set(name, implied);
}

}  // namespace opdiff
