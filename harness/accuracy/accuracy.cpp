#include "harness/accuracy/accuracy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/model/units.hpp"
#include "harness/workers/arena.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

// Up to here the full f64 product takes some tens of milliseconds.
constexpr double kMostExactFlops = 1e8;

bool is_projected(const Row& row) {
  return row.reference != nullptr && row.reference->products &&
         row.signature.work.flops > kMostExactFlops &&
         !row.reference->products(row.params, row.signature.pass).empty();
}

// "output[3, 0, 17]"
std::string element_name(const TensorSpec& tensor, std::size_t index) {
  std::vector<std::string> position;
  auto rest = static_cast<std::int64_t>(index);
  for (const std::int64_t stride : row_major_strides(tensor.shape)) {
    position.push_back(std::to_string(rest / stride));
    rest %= stride;
  }
  return tensor.name + "[" + join(position, ", ") + "]";
}

// f16 ends at 65,504, which a right result may well pass. Its infinity is then held to the
// reference.
std::string non_number_fault(const TensorSpec& tensor, const Elements& values, bool may_overflow) {
  std::size_t at = 0;
  while (at < values.size() &&
         (std::isfinite(values[at]) || (may_overflow && std::isinf(values[at]))))
    ++at;
  if (at == values.size()) return "";
  const std::string name = element_name(tensor, at);
  const std::size_t width = element_bytes(values.type());
  if (is_poison(values.bytes().subspan(at * width, width))) {
    return name + " was not written, or was read before it was";
  }
  return fmt::format("{} is {}", name, values[at]);
}

struct WorstElement {
  double error = 0;
  std::string description;
};

WorstElement worst_element(const TensorSpec& tensor, const Expected& expected,
                           const Elements& actual) {
  const TypeLimits limits = limits_of(tensor.type);
  const auto in_range = [&](double value) {
    return std::clamp(value, lowest_of(tensor.type), limits.largest);
  };
  // An integer's error is what rounding to the nearest does not explain.
  const double rounding = is_integer(tensor.type) ? 0.5 : 0;
  const Values& shares = expected.scale_shares;
  double worst = 0;
  std::size_t at = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double share = shares.empty() ? 1 : shares[i / (actual.size() / shares.size())];
    const double least_size = std::max(expected.scale * share, limits.least_normal);
    const double size = std::max(
        std::abs(rounding > 0 ? in_range(expected.values[i]) : expected.values[i]), least_size);
    const double difference =
        std::abs(in_range(actual[i]) - in_range(expected.values[i])) - rounding;
    if (difference > worst * size) {
      worst = difference / size;
      at = i;
    }
  }
  const int digits = info_of(tensor.type).printed_digits;
  return {worst,
          fmt::format("{} is {:.{}g}, not {:.{}g}", element_name(tensor, at), actual[at], digits,
                      rounding > 0 ? in_range(expected.values[at]) : expected.values[at], digits)};
}

WorstElement worst_element(const TensorSpec& tensor, const Projection& projection,
                           const Elements& actual) {
  const ProjectedError worst = projected_error(projection, actual);
  return {worst.error, "the row from " + element_name(tensor, worst.first) + " is off"};
}

// The most memory that checking and timing the row can take, in all processes together.
double memory_needed_bytes(const Row& row) {
  // The tensors, and as much again for each library's own buffers or copies. A full reference adds
  // a copy in f64, and its working space.
  double bytes = bytes_moved(row.signature);
  for (const TensorSpec& tensor : row.signature.composition.temporaries)
    bytes += static_cast<double>(size_bytes(tensor));
  const double widening = 8 / static_cast<double>(element_bytes(row.signature.outputs.at(0).type));
  return bytes * (is_projected(row) ? 3 : 3 + 1.5 * widening);
}

}  // namespace

Expectation expect_from_reference(const Row& row, const TensorValues& inputs) {
  Expectation expectation;
  // A library may take subnormal numbers for 0, so their errors count as those of usual inputs
  // would.
  const double least_scale = row.params.is("init", "subnormal") ? 1 : 0;
  if (is_projected(row)) {
    for (const Product& product : row.reference->products(row.params, row.signature.pass)) {
      Projection projection = project(product, inputs);
      projection.scale = std::max(projection.scale, least_scale);
      expectation.emplace_back(std::move(projection));
    }
    return expectation;
  }
  std::vector<Values> widened;
  widened.reserve(inputs.size());
  for (const Elements& input : inputs) widened.push_back(input.widened());
  for (Expected& expected :
       evaluate_reference(*row.reference, row.params, row.signature.pass, widened)) {
    expected.scale = std::max(expected.scale, least_scale);
    expectation.emplace_back(std::move(expected));
  }
  return expectation;
}

Expectation expect_like(const TensorValues& outputs) {
  Expectation expectation;
  for (const Elements& output : outputs) {
    Expected expected{output.widened()};
    expected.scale = root_mean_square(expected.values);
    expectation.emplace_back(std::move(expected));
  }
  return expectation;
}

Accuracy assess(const Row& row, const Expectation& expectation, const TensorValues& outputs) {
  WorstElement worst;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const TensorSpec& tensor = row.signature.outputs.at(i);
    const bool may_overflow = info_of(tensor.type).may_overflow && !expectation.empty() &&
                              std::holds_alternative<Expected>(expectation.at(i));
    if (std::string fault = non_number_fault(tensor, outputs[i], may_overflow); !fault.empty()) {
      return {std::nullopt, fault};
    }
    if (expectation.empty()) continue;
    WorstElement found = std::visit(
        [&](const auto& expected) { return worst_element(tensor, expected, outputs[i]); },
        expectation.at(i));
    if (found.error > worst.error) worst = std::move(found);
  }
  if (expectation.empty()) return {};
  const double tolerance = row.signature.work.tolerance;
  if (worst.error <= tolerance) return {worst.error, ""};
  return {worst.error, fmt::format("{} (error {}, tolerance {})", worst.description,
                                   format_error(worst.error), format_error(tolerance))};
}

void require_memory(const std::vector<Row>& rows, const Resources& resources) {
  const auto available_bytes = static_cast<double>(resources.available_bytes);
  for (const Row& row : rows) {
    if (has_own_tensors(row.signature) || memory_needed_bytes(row) <= available_bytes) continue;
    throw InputError(fmt::format(
        "{} {} needs about {} of memory, and {} is available; shrink the case or leave it out",
        row.case_text, name_of(row.signature.pass), format_bytes(memory_needed_bytes(row)),
        format_bytes(available_bytes)));
  }
}

}  // namespace opdiff
