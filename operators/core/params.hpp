#pragma once

// An operator declares each of its parameters with a ParamSpec, and a case holds their values in
// Params. Values are kept as text in one canonical spelling, so that equal cases have equal names.

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "operators/core/shape.hpp"

namespace opdiff {

using NamedTexts = std::vector<std::pair<std::string, std::string>>;

enum class ParamKind {
  tensor,   // an input's shape: every extent is 1 or more
  extents,  // a number for each spatial axis, such as a padding
  axes,     // some of a tensor's axes; a negative one counts from the end
  integer,
  real,
  boolean,
  choice,
  text,  // the operator reads and respells it; `choices` holds examples
};

enum class Presence {
  required,
  optional,  // takes `fallback` when left out, or stays unset if that is empty
  derived,   // follows from the others; if given, it must agree with them
};

struct ParamSpec {
  std::string name;
  ParamKind kind = ParamKind::tensor;
  Presence presence = Presence::required;
  std::string fallback = {};
  std::vector<std::string> choices = {};
  // An attribute is unset by default. A case that sets one goes only to a worker that declares it.
  bool is_attribute = false;
};

inline ParamSpec attribute(std::string name, ParamKind kind,
                           std::vector<std::string> choices = {}) {
  return {std::move(name), kind, Presence::optional, "", std::move(choices), true};
}

// The one spelling of a value that a user may have typed in several ways. Throws ParamError.
std::string canonical_value(const ParamSpec& spec, std::string_view text);

// Parameter values in their canonical spelling. The getters throw ParamError for an unset name.
class Params {
 public:
  Params() = default;
  explicit Params(NamedTexts values) : values_(std::move(values)) {}

  bool has(std::string_view name) const;
  const std::string& text(std::string_view name) const;
  Shape shape(std::string_view name) const;
  std::int64_t integer(std::string_view name) const;
  double real(std::string_view name) const;
  bool flag(std::string_view name) const;
  bool is(std::string_view name, std::string_view value) const {
    return has(name) && text(name) == value;
  }
  const NamedTexts& all() const { return values_; }

  void set(const std::string& name, std::string text);
  void unset(std::string_view name);

  // Sets a shape that follows from the other parameters, unless a different one was given.
  void derive(const std::string& name, const Shape& shape);

 private:
  NamedTexts values_;
};

}  // namespace opdiff
