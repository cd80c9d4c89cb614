#pragma once

#include <string_view>
#include <vector>

#include "operators/core/case.hpp"

namespace opdiff {

// Each operator's file holds one of these, so adding an operator edits no list.
struct Registration {
  explicit Registration(Operator op);
};

// Sorted by name.
const std::vector<Operator>& registered_operators();

// Ignores letter case. Null if there is none.
const Operator* find_operator(std::string_view name);

// One call of a composition, under the axes of the case that it is a part of.
std::string part_of(const Params& whole, std::string_view op, NamedTexts params);

// The work of an operator made of these products.
Work work_of(const std::vector<Product>& products);

}  // namespace opdiff
