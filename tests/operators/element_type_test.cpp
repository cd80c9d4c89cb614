// Tests of the table of element types, and of the errors that each type's tolerance catches.
#include <algorithm>
#include <cmath>
#include <deque>
#include <set>

#include "harness/accuracy/accuracy.hpp"
#include "harness/system/files.hpp"
#include "operators/core/axes.hpp"
#include "operators/core/fill.hpp"
#include "operators/registry/registry.hpp"
#include "operators/sdk/backend.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/random_cases.hpp"

namespace opdiff {
namespace {

TEST_CASE("each line of the table of element types agrees with how the type is stored") {
  for (const std::string& name : names_of(ElementType())) {
    CAPTURE(name);
    const auto type = parse_name<ElementType>(name, "type");
    const auto stored = [&](double value) {
      std::vector<std::byte> bytes(3 * element_bytes(type));
      store_element(type, bytes.data(), 1, value);
      const std::vector<std::byte> copy(bytes.begin() + std::ssize(bytes) / 3, bytes.end());
      return load_element(type, copy.data(), 0);
    };
    const TypeLimits limits = limits_of(type);
    if (is_integer(type)) {
      CHECK(stored(2.5) == 2);
      CHECK(stored(3.5) == 4);
      CHECK(stored(1e12) == limits.largest);
      CHECK(stored(-1e12) == lowest_of(type));
      continue;
    }
    CHECK(stored(1 + limits.epsilon) == 1 + limits.epsilon);
    CHECK(stored(1 + limits.epsilon / 2) == 1);
    CHECK(stored(limits.largest) == limits.largest);
    CHECK(std::isinf(stored(limits.largest * (1 + limits.epsilon))));
    CHECK(stored(limits.least_normal * limits.epsilon) > 0);
    CHECK(stored(limits.least_normal * limits.epsilon / 2) == 0);
  }
}

TEST_CASE("each tensor gets its type by its own rule") {
  const Operator op{
      .name = "mixed", .summary = "", .params = {{"data"}}, .describe = [](Params& /*params*/) {
        return Signature{
            .inputs = {{"data", {4}},
                       {.name = "sums", .shape = {4}, .type_rule = TypeRule::accumulator},
                       {.name = "released spelling", .shape = {4}, .needs_f32 = true},
                       {.name = "fixed",
                        .shape = {4},
                        .type = ElementType::f16,
                        .type_rule = TypeRule::fixed}},
            .outputs = {{"output", {4}}},
            .forward = {},
            .backward = {}};
      }};
  for (const auto& [precision, expected] : NamedTexts{{"bf16", "bf16 f32 f32 f16 "},
                                                      {"f64", "f64 f64 f64 f16 "},
                                                      {"tf32", "f32 f32 f32 f16 "}}) {
    const Case resolved = resolve_case(op, {{"data", "4"}, {"precision", precision}});
    std::string types;
    for (const TensorSpec& input : resolved.passes.front().inputs)
      types += name_of(input.type) + " ";
    CHECK(types == expected);
  }
}

TEST_CASE("a kernel is refused a tensor of a type that it does not list") {
  const auto call_with = [](ElementType first, ElementType second) {
    Call call;
    call.inputs = {{{.name = "a", .shape = {1}, .type = first}, nullptr},
                   {{.name = "b", .shape = {1}, .type = second}, nullptr}};
    return call;
  };
  using enum ElementType;
  CHECK_NOTHROW(require_plain(call_with(bf16, f32), {bf16}));
  CHECK_THROWS_AS(require_plain(call_with(f32, f16), {f32}), Unsupported);
  CHECK_THROWS_AS(require_plain(call_with(f32, f32), {bf16}), Unsupported);
}

TensorValues filled_inputs(const Row& row, std::deque<std::vector<std::byte>>& storage) {
  TensorValues inputs;
  for (const TensorSpec& input : row.signature.inputs) {
    std::vector<std::byte>& bytes = storage.emplace_back(size_bytes(input));
    fill_elements(input, seed_of(row.case_text + input.name), 0, bytes);
    inputs.emplace_back(input, bytes.data());
  }
  return inputs;
}

// Scales each output of the reference in turn by 1 + error, and adds the names of those whose error
// was caught. An output whose elements have all cancelled to below its terms' size may escape.
void check_scaled_outputs(const Row& row, double error, std::set<std::string>& caught) {
  std::deque<std::vector<std::byte>> storage;
  const Expectation expectation = expect_from_reference(row, filled_inputs(row, storage));
  const auto scaled = [&](std::size_t index, double factor) {
    const TensorSpec& output = row.signature.outputs[index];
    Values values = std::get<Expected>(expectation[index]).values;
    for (double& value : values) value *= factor;
    store_values(output, storage.emplace_back(size_bytes(output)).data(), values);
    return Elements(output, storage.back().data());
  };
  TensorValues right;
  for (std::size_t index = 0; index < expectation.size(); ++index)
    right.push_back(scaled(index, 1));
  CHECK(assess(row, expectation, right).fault == "");
  for (std::size_t index = 0; index < expectation.size(); ++index) {
    const auto& expected = std::get<Expected>(expectation[index]);
    TensorValues spoilt = right;
    spoilt[index] = scaled(index, 1 + error);
    if (!assess(row, expectation, spoilt).fault.empty()) {
      caught.insert(row.signature.outputs[index].name);
      continue;
    }
    CHECK(std::none_of(expected.values.begin(), expected.values.end(), [&](double value) {
      return std::abs(value) > std::max(expected.scale, 1e-4);
    }));
  }
}

TEST_CASE("with attributes, an error of 1% is wrong, or of two steps in an integer") {
  int integers = 0;
  for (const Case& each : random_attribute_cases(600, 4)) {
    if (contains(each.text, "f16") || contains(each.text, "math_mode") || !each.caveat.empty())
      continue;
    CAPTURE(each.text);
    const Row row{each.text, each.op, each.params,           each.passes.front(),
                  "",        1,       find_operator(each.op)};
    const TensorSpec& output = row.signature.outputs.front();
    if (!is_integer(output.type)) {
      std::set<std::string> caught;
      check_scaled_outputs(row, 0.01, caught);
      continue;
    }
    std::deque<std::vector<std::byte>> storage;
    const Expectation expectation = expect_from_reference(row, filled_inputs(row, storage));
    Values values = std::get<Expected>(expectation.front()).values;
    const auto fault = [&] {
      store_values(output, storage.emplace_back(size_bytes(output)).data(), values);
      return assess(row, expectation, {Elements(output, storage.back().data())}).fault;
    };
    CHECK(fault() == "");
    const double right = load_element(output.type, storage.back().data(), 0);
    values.front() = right + (right > 100 ? -2 : 2);
    CHECK(fault() != "");
    ++integers;
  }
  CHECK(integers > 80);
}

// bf16 keeps 8 bits, so that rounding alone errs by 0.4%, and its tolerance is 4.7%.
TEST_CASE("in every precision an error of 1% is wrong, or of 6% in bf16") {
  for (const auto& [precision, error] :
       {std::pair{"f32", 1e-3}, {"tf32", 0.01}, {"f64", 1e-11}, {"f16", 0.01}, {"bf16", 0.06}}) {
    for (const Operator& op : registered_operators()) {
      std::set<std::string> outputs;
      std::set<std::string> caught;
      for (const Case& plain : random_cases_of(op.name, 12, 5, 3)) {
        const Case each = case_of(plain.text + ",precision=" + precision);
        CAPTURE(each.text);
        for (const PassSignature& pass : each.passes) {
          for (const TensorSpec& output : pass.outputs) outputs.insert(output.name);
          check_scaled_outputs({each.text, each.op, each.params, pass, each.caveat, 1, &op}, error,
                               caught);
        }
      }
      const std::string where = op.name + " in " + precision + " catches only " +
                                join({caught.begin(), caught.end()}, ", ");
      CHECK_MESSAGE(caught == outputs, where);
    }
  }
}

}  // namespace
}  // namespace opdiff
