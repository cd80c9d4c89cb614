#include "harness/measurement/agreement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "harness/model/units.hpp"

namespace opdiff {
namespace {

// Half a unit in the last place: a correctly rounded f32 is no better than this.
constexpr double kRoundingError = std::numeric_limits<float>::epsilon() / 2;

}  // namespace

std::optional<double> digits_of_agreement(std::span<const float> base,
                                          std::span<const float> changed) {
  if (std::memcmp(base.data(), changed.data(), base.size_bytes()) == 0) return std::nullopt;
  double squares = 0;
  for (const double value : base) squares += value * value;
  const double typical = std::sqrt(squares / static_cast<double>(base.size()));
  double worst = kRoundingError;
  for (std::size_t i = 0; i < base.size(); ++i) {
    const double difference = std::abs(double{base[i]} - changed[i]);
    if (!std::isfinite(difference + typical)) return 0;
    const double size = std::max<double>({std::abs(base[i]), std::abs(changed[i]), typical});
    if (difference > worst * size) worst = difference / size;
  }
  return std::max(0.0, -std::log10(worst));
}

std::string describe_lost_digits(const Sides<SideResult>& sides) {
  // Without a reference, new's error is its distance from base.
  const double base_error = sides[kBase].error.value_or(0);
  const double new_error = sides[kNew].error.value_or(0);
  const double lost = std::log10(new_error / std::max(base_error, kRoundingError));
  if (lost < 1) return "";
  return fmt::format("faster, but it lost {:.1f} digits of accuracy: error {} -> {}", lost,
                     format_error(base_error), format_error(new_error));
}

}  // namespace opdiff
