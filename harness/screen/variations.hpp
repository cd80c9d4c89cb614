#pragma once

// Makes the cases around a case, from its text alone, so that it serves every operator, whether the
// registry or only a worker knows it. The caller says which of the results are valid.

#include <functional>
#include <optional>
#include <random>

#include "operators/core/case.hpp"

namespace opdiff {

using Random = std::mt19937_64;
using Accepts = std::function<bool(const CaseRequest&)>;

inline bool happens(Random& random, double chance) {
  return std::bernoulli_distribution(chance)(random);
}

template <typename List>
auto pick(Random& random, const List& list) {
  return list[random() % std::size(list)];
}

// draw_extent likes the edges: 1, primes, and powers of two and their neighbours.
std::int64_t draw_extent(Random& random, std::int64_t most);

// An extent of a shape, or a count such as num_filter.
struct Size {
  std::size_t param = 0;
  std::size_t offset = 0;  // in the parameter's text
  std::int64_t value = 0;
  std::string name = {};  // "lhs[1]"
};
std::vector<Size> sizes_of(const CaseRequest& request);

// Sizes that can change only together, as the inner ones of a product do.
using Dimension = std::vector<Size>;

// The fewest sizes that must change with this one. It is empty if no choice is accepted.
Dimension dimension_of(const CaseRequest& request, const Size& size, const Accepts& accepts);
std::vector<Dimension> dimensions_of(const CaseRequest& request, const Accepts& accepts);

CaseRequest resized(CaseRequest request, const Dimension& dimension, std::int64_t value);

// An empty value leaves the parameter out.
CaseRequest with_param(CaseRequest request, const std::string& name, const std::string& value);

// The parameters that are a choice or a flag, each with its values and its default.
std::vector<ParamSpec> choices_of(const std::string& op);

// The cases with one parameter, one attribute of a tensor or one axis of extent 1 less.
std::vector<CaseRequest> simplifications_of(const CaseRequest& request);

// A neighbour differs in one size or one choice.
std::optional<CaseRequest> draw_neighbour(const CaseRequest& request, Random& random,
                                          const Accepts& accepts);

}  // namespace opdiff
