#include "harness/hunt/registry_cases.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "harness/statistics/judgement.hpp"
#include "operators/core/error.hpp"

namespace opdiff {
namespace {

constexpr int kMostDrawAttempts = 200;
constexpr double kDrawnAttributes = 7;  // of which about half are then left unset
constexpr int kMostRepairs = 4;
constexpr std::size_t kMostInputs = 16;
constexpr std::int64_t kLongestAxis = 4096;

// The extents are drawn in random order, each within what the earlier ones have left.
Shape draw_shape(Random& random, double elements) {
  Shape shape(1 + std::discrete_distribution({1, 5, 4, 4, 1})(random), 1);
  for (std::int64_t& extent : shape) {
    const bool is_last = &extent == &shape.back();
    const double most = is_last ? elements : std::min<double>(elements, kLongestAxis);
    extent = draw_extent(random, static_cast<std::int64_t>(most));
    elements /= static_cast<double>(extent);
  }
  std::ranges::shuffle(shape, random);
  // Images are mostly square.
  if (shape.size() > 3 && happens(random, 0.4))
    std::fill(shape.begin() + 2, shape.end(), *std::min_element(shape.begin() + 2, shape.end()));
  return shape;
}

// A further tensor is the first one's like: the other factor of a product, or a broadcast of it.
Shape draw_partner(Random& random, Shape shape) {
  if (shape.size() > 1 && happens(random, 0.75)) {
    shape.end()[happens(random, 0.7) ? -2 : -1] = draw_extent(random, kLongestAxis);
    if (happens(random, 0.6)) std::swap(shape.end()[-2], shape.back());
  }
  if (happens(random, 0.3)) {
    for (std::int64_t& extent : shape) extent = happens(random, 0.3) ? 1 : extent;
  }
  if (happens(random, 0.15))
    shape.erase(shape.begin(),
                shape.begin() + static_cast<std::ptrdiff_t>(random() % shape.size()));
  return shape;
}

std::string draw_window(Random& random, const Shape& first) {
  const std::array numbers = {0, 1, 1, 1, 2, 2, 3, 3, 3, 5, 7};
  Shape extents(std::max<std::size_t>(first.size(), 3) - 2, pick(random, numbers));
  if (happens(random, 0.2)) extents[random() % extents.size()] = pick(random, numbers);
  return format_shape(extents);
}

// It is empty for a parameter that is left to its default.
std::string draw_value(Random& random, const ParamSpec& spec, const Shape& first) {
  const bool is_required = spec.presence == Presence::required;
  const auto draw_axis = [&] { return std::to_string(random() % first.size()); };
  if (!is_required && happens(random, spec.kind == ParamKind::real ? 0.85 : 0.55)) return "";
  switch (spec.kind) {
    case ParamKind::tensor:
      return format_shape(draw_partner(random, first));
    case ParamKind::extents:
      return draw_window(random, first);
    case ParamKind::axes:
      return draw_axis() + (happens(random, 0.3) ? "x" + draw_axis() : "");
    case ParamKind::integer:
      if (happens(random, 0.3)) return std::to_string(pick(random, first));
      if (!spec.fallback.empty() || happens(random, 0.1)) return draw_axis();
      return std::to_string(draw_extent(random, kLongestAxis / 2));
    case ParamKind::real:
      return pick(random, std::array{"0.1", "0.5"});
    case ParamKind::boolean:
      return happens(random, 0.5) ? "true" : "false";
    case ParamKind::choice:
    case ParamKind::text:
      break;
  }
  return pick(random, spec.choices);
}

// An operator that blames one parameter gets another value of that one.
std::optional<Case> attempt_case(const Operator& op, const NamedTexts& fixed, Random& random,
                                 double cost, bool has_attributes) {
  const Shape first = draw_shape(random, cost / 16);
  CaseRequest request{op.name, {}};
  bool has_first = false;
  // Most draws have no attributes, and the others some. Libraries lack most combinations of many.
  const auto attributes =
      static_cast<double>(std::ranges::count(op.params, true, &ParamSpec::is_attribute));
  const bool is_made_of_attributes = attributes + 1 == static_cast<double>(op.params.size());
  const double attribute_chance =
      has_attributes || is_made_of_attributes ? std::min(1.0, kDrawnAttributes / attributes) : 0;
  for (const ParamSpec& spec : op.params) {
    if (spec.presence == Presence::derived ||
        (spec.is_attribute && !happens(random, attribute_chance)))
      continue;
    const bool is_first = spec.kind == ParamKind::tensor && !std::exchange(has_first, true);
    request = with_param(request, spec.name,
                         is_first ? format_shape(first) : draw_value(random, spec, first));
  }
  for (int repair = 0; repair <= kMostRepairs; ++repair) {
    try {
      for (const auto& [name, value] : fixed) request = with_param(request, name, value);
      return resolve_case(op, request.params);
    } catch (const ParamError& error) {
      const auto spec = std::ranges::find(op.params, error.parameter, &ParamSpec::name);
      if (spec == op.params.end() || spec == op.params.begin() ||
          spec->presence == Presence::derived)
        break;
      request = with_param(request, spec->name, draw_value(random, *spec, first));
    } catch (const InputError&) {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Case> draw_case(const Operator& op, const NamedTexts& fixed, Random& random) {
  const double cost = kMostDrawnCost / std::exp2(std::uniform_real_distribution(0.0, 7.0)(random));
  const bool has_attributes = happens(random, 0.35);
  for (int attempt = 0; attempt < kMostDrawAttempts; ++attempt) {
    std::optional<Case> drawn = attempt_case(op, fixed, random, cost, has_attributes);
    if (!drawn) continue;
    const PassSignature& forward = drawn->passes.front();
    if (forward.inputs.size() <= kMostInputs &&
        nominal_cost(forward.work.flops, bytes_moved(forward)) <= cost)
      return drawn;
  }
  return std::nullopt;
}

}  // namespace opdiff
