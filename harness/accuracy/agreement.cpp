#include "harness/accuracy/agreement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "harness/model/units.hpp"

namespace opdiff {
namespace {

// Half a unit in the last place: a correctly rounded result is no better than this.
double rounding_error(ElementType type) {
  return (is_integer(type) ? 1 / limits_of(type).largest : limits_of(type).epsilon) / 2;
}

}  // namespace

std::optional<double> digits_of_agreement(const Elements& base, const Elements& changed,
                                          double least_size) {
  if (std::memcmp(base.bytes().data(), changed.bytes().data(), base.bytes().size()) == 0)
    return std::nullopt;
  double squares = 0;
  for (std::size_t i = 0; i < base.size(); ++i) squares += base[i] * base[i];
  const double typical = std::sqrt(squares / static_cast<double>(base.size()));
  double worst = rounding_error(base.type());
  for (std::size_t i = 0; i < base.size(); ++i) {
    const double difference = std::abs(base[i] - changed[i]);
    if (!std::isfinite(difference + typical)) return 0;
    const double size =
        std::max<double>({std::abs(base[i]), std::abs(changed[i]), typical, least_size});
    if (difference > worst * size) worst = difference / size;
  }
  return std::max(0.0, -std::log10(worst));
}

std::string describe_lost_digits(const Sides<SideResult>& sides, ElementType type) {
  // Without a reference, new's error is its distance from base.
  const double base_error = sides[kBase].error.value_or(0);
  const double new_error = sides[kNew].error.value_or(0);
  const double lost = std::log10(new_error / std::max(base_error, rounding_error(type)));
  if (lost < 1) return "";
  return fmt::format("faster, but it lost {:.1f} digits of accuracy: error {} -> {}", lost,
                     format_error(base_error), format_error(new_error));
}

}  // namespace opdiff
