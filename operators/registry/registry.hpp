#pragma once

// The registry is the list of the operators that opdiff knows by itself. This file has the means to
// add to it and search it, and two helpers for describing an operator.

#include <string_view>
#include <vector>

#include "operators/core/case.hpp"

namespace opdiff {

// Each operator's file holds one of these, so adding an operator edits no list.
struct Registration {
  explicit Registration(Operator op);
};

// The operators are sorted by name.
const std::vector<Operator>& registered_operators();

// Ignores letter case, and gives null for an unknown name.
const Operator* find_operator(std::string_view name);

// find_attribute gives the attribute of that name, of this operator or else of any, or null.
const ParamSpec* find_attribute(std::string_view name, const Operator* of_operator = nullptr);

// usual_name_of gives the operator that other libraries mean by a name, as Convolution for conv2d.
// It is only for suggestions, and leaves a name that it does not know as it is.
std::string usual_name_of(std::string_view foreign_name);

// Spells one call of a composition. It inherits the whole case's precision and other common axes.
std::string part_of(const Params& whole, std::string_view op, NamedTexts params);

// The work of an operator made of these products.
Work work_of(const std::vector<Product>& products);

}  // namespace opdiff
