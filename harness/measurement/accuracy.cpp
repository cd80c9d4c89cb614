#include "harness/measurement/accuracy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "harness/measurement/arena.hpp"
#include "harness/model/units.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

// Up to here the full f64 product takes some tens of milliseconds.
constexpr double kMostExactFlops = 1e8;

bool is_projected(const Row& row) {
  return row.reference != nullptr && row.reference->products &&
         row.signature.work.flops > kMostExactFlops;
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

std::string non_number_fault(const TensorSpec& tensor, std::span<const float> values) {
  const auto bad =
      std::find_if(values.begin(), values.end(), [](float value) { return !std::isfinite(value); });
  if (bad == values.end()) return "";
  const std::string name = element_name(tensor, static_cast<std::size_t>(bad - values.begin()));
  if (std::bit_cast<std::uint32_t>(*bad) == kPoisonBits) {
    return name + " was not written, or was read before it was";
  }
  return fmt::format("{} is {}", name, *bad);
}

struct WorstElement {
  double error = 0;
  std::string description;
};

WorstElement worst_element(const TensorSpec& tensor, const Expected& expected,
                           std::span<const float> actual) {
  const double least_size = std::max<double>(expected.scale, std::numeric_limits<float>::min());
  double worst = 0;
  std::size_t at = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double size = std::max(std::abs(expected.values[i]), least_size);
    const double difference = std::abs(actual[i] - expected.values[i]);
    if (difference > worst * size) {
      worst = difference / size;
      at = i;
    }
  }
  return {worst, fmt::format("{} is {:.7g}, not {:.7g}", element_name(tensor, at), actual[at],
                             expected.values[at])};
}

WorstElement worst_element(const TensorSpec& tensor, const Projection& projection,
                           std::span<const float> actual) {
  const ProjectedError worst = projected_error(projection, actual);
  return {worst.error, "the row from " + element_name(tensor, worst.first) + " is off"};
}

}  // namespace

Expectation expect_from_reference(const Row& row, const TensorValues& inputs) {
  Expectation expectation;
  if (is_projected(row)) {
    for (const Product& product : row.reference->products(row.params, row.signature.pass)) {
      expectation.emplace_back(project(product, inputs));
    }
    return expectation;
  }
  std::vector<Values> widened;
  widened.reserve(inputs.size());
  for (const auto input : inputs) widened.emplace_back(input.begin(), input.end());
  for (Expected& expected :
       evaluate_reference(*row.reference, row.params, row.signature.pass, widened)) {
    expectation.emplace_back(std::move(expected));
  }
  return expectation;
}

Expectation expect_like(const TensorValues& outputs) {
  Expectation expectation;
  for (const auto output : outputs) {
    Expected expected{{output.begin(), output.end()}};
    expected.scale = root_mean_square(expected.values);
    expectation.emplace_back(std::move(expected));
  }
  return expectation;
}

Accuracy assess(const Row& row, const Expectation& expectation, const TensorValues& outputs) {
  WorstElement worst;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const TensorSpec& tensor = row.signature.outputs.at(i);
    if (std::string fault = non_number_fault(tensor, outputs[i]); !fault.empty()) {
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

double memory_needed_bytes(const Row& row) {
  // The tensors, and as much again for each library's own buffers or copies. A full reference adds
  // a copy in f64, and its working space.
  return bytes_moved(row.signature) * (is_projected(row) ? 3 : 6);
}

}  // namespace opdiff
