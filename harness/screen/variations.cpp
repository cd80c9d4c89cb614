#include "harness/screen/variations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <set>

#include "operators/core/text.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kMostTiesTried = 24;
// A lone number from here on is taken for a size, and a smaller one for a setting.
constexpr std::int64_t kLeastLoneSize = 8;
constexpr std::int64_t kLargestSize = std::int64_t{1} << 40;

bool is_prime(std::int64_t number) {
  for (std::int64_t divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return false;
  }
  return true;
}

bool names_axes(const std::string& name) {
  return name == "threads" || name == "axis" || name.starts_with("dim") || name.ends_with("_dim");
}

// A text is a list, with + between its members, of shapes that may have attributes after a /.
std::vector<Size> numbers_in(const CaseRequest& request, std::size_t param) {
  const auto& [name, text] = request.params[param];
  const std::vector<std::string> members = split(text, '+');
  std::vector<Size> sizes;
  std::size_t start = 0;
  for (std::size_t member = 0; member < members.size(); ++member) {
    const std::string shape = members[member].substr(0, members[member].find('/'));
    const bool is_shape = shape.find_first_not_of("0123456789x") == std::string::npos &&
                          !members[member].ends_with("/scalar");
    const std::vector<std::string> extents = split(is_shape ? shape : "", 'x');
    for (std::size_t axis = 0, offset = start; axis < extents.size(); ++axis) {
      const std::int64_t value = parse_integer(extents[axis]).value_or(0);
      if (value > 0 && value < kLargestSize && !extents[axis].starts_with('0'))
        sizes.push_back({param, offset, value,
                         name + (members.size() > 1 ? std::to_string(member) : "") +
                             (extents.size() > 1 ? fmt::format("[{}]", axis) : "")});
      offset += extents[axis].size() + 1;
    }
    start += members[member].size() + 1;
  }
  return sizes;
}

bool is_same_place(const Size& left, const Size& right) {
  return left.param == right.param && left.offset == right.offset;
}

// Alone, then with one more, then with all, then with two more. Sizes of other tensors come first.
std::vector<Dimension> possible_ties(const CaseRequest& request, const Size& size) {
  Dimension equal = sizes_of(request);
  std::erase_if(equal,
                [&](auto& each) { return each.value != size.value || is_same_place(each, size); });
  std::stable_partition(equal.begin(), equal.end(),
                        [&](auto& each) { return each.param != size.param; });
  std::vector<Dimension> ties = {{size}};
  for (const Size& each : equal) ties.push_back({size, each});
  if (equal.size() > 1) ties.emplace_back(equal).push_back(size);
  for (std::size_t first = 0; equal.size() > 2 && first < equal.size(); ++first) {
    for (std::size_t second = first + 1; second < equal.size(); ++second)
      ties.insert(ties.end() - 1, {size, equal[first], equal[second]});
  }
  if (ties.size() > kMostTiesTried) ties.erase(ties.begin() + kMostTiesTried - 1, ties.end() - 1);
  return ties;
}

// Strides that were spelled out belong to the old shape.
std::string without_strides(const std::string& text) {
  std::vector<std::string> members = split(text, '+');
  for (std::string& member : members) {
    std::vector<std::string> parts = split(member, '/');
    std::erase_if(parts, [](const std::string& part) { return part.starts_with("strides"); });
    member = join(parts, "/");
  }
  return join(members, "+");
}

CaseRequest without_axis(CaseRequest request, std::size_t rank, std::size_t axis) {
  for (auto& [name, text] : request.params) {
    const std::size_t end = std::min(text.find('/'), text.size());
    std::vector<std::string> extents = split(text.substr(0, end), 'x');
    if (extents.size() != rank || extents[axis] != "1") continue;
    extents.erase(extents.begin() + static_cast<std::ptrdiff_t>(axis));
    text = join(extents, "x") + text.substr(end);
  }
  return request;
}

}  // namespace

std::int64_t draw_extent(Random& random, std::int64_t most) {
  if (most < 2 || happens(random, 0.18)) return 1;
  const double power =
      std::uniform_real_distribution(1.0, std::log2(static_cast<double>(most)))(random);
  auto extent = static_cast<std::int64_t>(std::exp2(power));
  const std::int64_t round = std::int64_t{1} << std::lround(power);
  switch (std::discrete_distribution({36, 22, 12, 15, 15})(random)) {
    case 0:
      extent = round;
      break;
    case 1:
      extent = round + (happens(random, 0.5) ? 1 : -1);
      break;
    case 2:
      while (!is_prime(extent)) --extent;
      break;
    case 3:
      extent = std::max<std::int64_t>(3, 3 * round / 4);  // as models have: 48, 96, 384
      break;
    default:
      break;
  }
  return std::min(extent, most);
}

std::vector<Size> sizes_of(const CaseRequest& request) {
  std::vector<Size> sizes;
  for (std::size_t param = 0; param < request.params.size(); ++param) {
    const std::string& name = request.params[param].first;
    const std::vector<Size> numbers =
        names_axes(name) ? std::vector<Size>() : numbers_in(request, param);
    const auto repeats_a_size = [&](std::int64_t value) {
      return value > 1 && std::ranges::count(sizes, value, &Size::value) > 0;
    };
    if (numbers.size() == 1 && numbers[0].name == name && param > 0 && !name.starts_with("num_") &&
        numbers[0].value < kLeastLoneSize && !repeats_a_size(numbers[0].value))
      continue;
    sizes.insert(sizes.end(), numbers.begin(), numbers.end());
  }
  return sizes;
}

Dimension dimension_of(const CaseRequest& request, const Size& size, const Accepts& accepts) {
  const bool halves = size.value >= 4 && size.value % 2 == 0;
  for (Dimension& tie : possible_ties(request, size)) {
    if (!accepts(resized(request, tie, halves ? size.value / 2 : 2 * size.value))) continue;
    std::ranges::sort(tie, {}, [](const Size& each) { return std::pair(each.param, each.offset); });
    return tie;
  }
  return {};
}

std::vector<Dimension> dimensions_of(const CaseRequest& request, const Accepts& accepts) {
  std::vector<Dimension> dimensions;
  std::set<std::pair<std::size_t, std::size_t>> taken;
  for (const Size& size : sizes_of(request)) {
    if (taken.contains({size.param, size.offset})) continue;
    const Dimension dimension = dimension_of(request, size, accepts);
    for (const Size& each : dimension) taken.emplace(each.param, each.offset);
    if (!dimension.empty()) dimensions.push_back(dimension);
  }
  return dimensions;
}

CaseRequest resized(CaseRequest request, const Dimension& dimension, std::int64_t value) {
  Dimension last_first = dimension;
  std::ranges::sort(last_first, std::greater(), &Size::offset);
  for (const Size& size : last_first) {
    request.params.at(size.param)
        .second.replace(size.offset, std::to_string(size.value).size(), std::to_string(value));
  }
  for (const Size& size : dimension)
    request.params[size.param].second = without_strides(request.params[size.param].second);
  return request;
}

CaseRequest with_param(CaseRequest request, const std::string& name, const std::string& value) {
  std::erase_if(request.params, [&](const auto& param) { return param.first == name; });
  if (!value.empty()) request.params.emplace_back(name, value);
  return request;
}

std::vector<ParamSpec> choices_of(const std::string& op) {
  std::vector<ParamSpec> specs = common_params();
  // The kind of values is no part of a kernel, and tf32 is f32 on a CPU.
  std::erase_if(specs, [](const ParamSpec& spec) { return spec.name == "init"; });
  for (ParamSpec& spec : specs) std::erase(spec.choices, "tf32");
  if (const Operator* known = find_operator(op))
    specs.insert(specs.end(), known->params.begin(), known->params.end());
  for (ParamSpec& spec : specs) {
    if (spec.kind == ParamKind::boolean) spec.choices = {"false", "true"};
  }
  std::erase_if(specs, [](const ParamSpec& spec) {
    return spec.choices.size() < (spec.is_attribute ? 1 : 2);
  });
  return specs;
}

std::vector<CaseRequest> simplifications_of(const CaseRequest& request) {
  std::vector<CaseRequest> simpler;
  if (request.params.empty()) return simpler;
  for (std::size_t param = request.params.size(); param-- > 0;) {
    const auto& [name, text] = request.params[param];
    if (param > 0) simpler.push_back(with_param(request, name, ""));
    if (const auto slash = text.rfind('/');
        slash != std::string::npos && !text.ends_with("/scalar"))
      simpler.emplace_back(request).params[param].second.resize(slash);
  }
  const std::string& first = request.params.front().second;
  const std::vector<std::string> extents = split(first.substr(0, first.find('/')), 'x');
  for (std::size_t axis = 0; extents.size() > 1 && axis < extents.size(); ++axis) {
    if (extents[axis] == "1") simpler.push_back(without_axis(request, extents.size(), axis));
  }
  return simpler;
}

std::optional<CaseRequest> draw_neighbour(const CaseRequest& request, Random& random,
                                          const Accepts& accepts) {
  const std::vector<Size> sizes = sizes_of(request);
  if (sizes.empty() || happens(random, 0.25)) {
    const ParamSpec spec = pick(random, choices_of(request.op));
    return with_param(request, spec.name, pick(random, spec.choices));
  }
  const Size size = pick(random, sizes);
  const Dimension dimension = dimension_of(request, size, accepts);
  if (dimension.empty()) return std::nullopt;
  const std::int64_t value = size.value;
  const std::array near = {value - 1, value + 1, value / 2, 2 * value, std::int64_t{1}};
  return resized(request, dimension,
                 happens(random, 0.5)
                     ? std::max<std::int64_t>(pick(random, near), 1)
                     : draw_extent(random, std::clamp<std::int64_t>(4 * value, 64, 1 << 22)));
}

}  // namespace opdiff
