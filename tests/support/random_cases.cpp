#include "tests/support/random_cases.hpp"

#include <random>
#include <set>

#include "operators/core/error.hpp"
#include "operators/registry/registry.hpp"
#include "tests/support/random_params.hpp"

namespace opdiff {
namespace {

constexpr double kMostBytes = 1e6;

}  // namespace

Case case_of(const std::string& text) {
  const CaseRequest request = parse_case(text);
  const Operator* op = find_operator(request.op);
  if (op == nullptr) throw InputError("no operator " + request.op);
  return resolve_case(*op, request.params);
}

std::vector<Case> random_cases_of(const std::string& op, int count, std::int64_t largest_extent,
                                  std::uint64_t seed, bool with_axes) {
  const std::string key = op + " " + std::to_string(seed);
  std::seed_seq sequence(key.begin(), key.end());
  Dice dice{std::mt19937_64(sequence), largest_extent};
  std::vector<Case> cases;
  std::set<std::string> texts;
  while (std::ssize(cases) < count) {
    try {
      NamedTexts params = draw_params(op, dice);
      for (const auto& axis : with_axes ? any_axes(dice) : NamedTexts()) params.push_back(axis);
      Case candidate = resolve_case(*find_operator(op), params);
      if (bytes_moved(candidate.passes.front()) <= kMostBytes &&
          texts.insert(candidate.text).second)
        cases.push_back(std::move(candidate));
    } catch (const InputError&) {
      continue;  // parameters drawn one by one need not fit together
    }
  }
  return cases;
}

std::vector<Case> random_cases(int count, std::int64_t largest_extent, std::uint64_t seed,
                               bool with_axes) {
  std::vector<Case> cases;
  for (const Operator& op : registered_operators()) {
    for (Case& each : random_cases_of(op.name, count, largest_extent, seed, with_axes))
      cases.push_back(std::move(each));
  }
  return cases;
}

std::vector<Case> random_attribute_cases(int count, std::uint64_t seed, bool has_unit_extents) {
  const std::vector<std::string> operators = {
      "matmul",         "matmul",        "matmul",    "Convolution", "Convolution",
      "FullyConnected", "Deconvolution", "reorder",   "reorder",     "Activation",
      "LayerNorm",      "RMSNorm",       "GroupNorm", "BatchNorm",   "Pooling"};
  Dice dice{std::mt19937_64(seed), 19, has_unit_extents};
  std::vector<Case> cases;
  std::set<std::string> texts;
  while (std::ssize(cases) < count) {
    const std::string& op = operators[cases.size() % operators.size()];
    try {
      NamedTexts params = draw_params(op, dice);
      add_attributes(dice, op, params);
      Case candidate = resolve_case(*find_operator(op), params);
      if (bytes_moved(candidate.passes.front()) <= kMostBytes &&
          texts.insert(candidate.text).second)
        cases.push_back(std::move(candidate));
    } catch (const InputError&) {
      continue;
    }
  }
  return cases;
}

std::string suite_text(const std::vector<Case>& cases) {
  std::string text;
  for (const Case& each : cases) text += "- " + each.text + "\n";
  return text;
}

}  // namespace opdiff
