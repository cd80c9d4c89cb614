// reorder copies a tensor into another layout or type:
//   output = saturate(scale_x (x - zero_x) / scale_y + zero_y).

#include <algorithm>

#include "operators/core/broadcast.hpp"
#include "operators/core/fill.hpp"
#include "operators/core/post_ops.hpp"
#include "operators/registry/attributes.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff::reorder_operator {
namespace {

// These are the further inputs, in the order in which they are applied.
constexpr std::array kSteps = {"data_zero_point", "data_scale", "output_scale",
                               "output_zero_point"};

Shape shape_of_step(const Params& params, const std::string& name) {
  const Shape data = params.shape("data");
  return masked_shape(blaming(name, [&] { return parse_mask(params.text(name), data); }), data);
}

Signature describe(Params& params) {
  const Shape data = params.shape("data");
  const std::vector<ElementType> types = normalise_types(params, {"output_type"});
  // A reorder is itself the change of layout, and has no training to do.
  params.set("memory_format", "plain");
  params.set("mode", "training");
  normalise_layouts(params, {{"data_layout", data, {"abx"}}, {"output_layout", data, {"abx"}}});
  for (const std::string name : {"data_layout", "output_layout"}) {
    if (params.is(name, "any"))
      throw ParamError(name, "a reorder needs a definite " + name + ", such as axb or aBx8b");
  }
  TensorSpec input{.name = "data", .shape = data, .type = types[0], .type_rule = TypeRule::fixed};
  const TensorSpec output{
      .name = "output", .shape = data, .type = types[1], .type_rule = TypeRule::fixed};
  if (is_integer(output.type) && !is_integer(input.type)) input.magnitude = 32;
  Signature signature{.inputs = {input},
                      .outputs = {output},
                      .forward = {0, tolerance_for(1) + storing_tolerance(params, output.type)},
                      .backward = {},
                      .has_backward = false};
  for (const std::string name : kSteps) {
    if (!params.has(name)) continue;
    const Shape shape = shape_of_step(params, name);
    params.set(name, format_mask(parse_mask(params.text(name), data), data));
    if (name.ends_with("zero_point") &&
        !is_integer(name.starts_with("data") ? input.type : output.type))
      throw ParamError(
          name, name + " is for an integer tensor; leave it out, or give one a type such as u8");
    signature.inputs.push_back(name.ends_with("scale") ? scale_tensor(name, shape, 1)
                                                       : zero_point_tensor(name, shape));
    signature.forward.flops += static_cast<double>(element_count(data));
  }
  return signature;
}

std::vector<Expected> forward(const Params& params, const std::vector<Values>& inputs) {
  Values y = inputs[0];
  std::size_t input = 0;
  for (std::size_t step = 0; step < kSteps.size(); ++step) {
    if (!params.has(kSteps.at(step))) continue;
    const Values& values = inputs[++input];
    for_each_broadcast(params.shape("data"), shape_of_step(params, kSteps.at(step)), {},
                       [&](auto i, auto at, auto /*none*/) {
                         y[i] = std::array{y[i] - values[at], y[i] * values[at], y[i] / values[at],
                                           y[i] + values[at]}
                                    .at(step);
                       });
  }
  const double scale = input > 0 ? root_mean_square(y) : 0;
  return {{std::move(y), scale}};
}

// A conversion must saturate, and not wrap around.
std::vector<HardValues> hard_values(const Params& /*params*/, Pass /*pass*/) {
  return {{"large magnitudes", [](double x) { return 10 * x; }}};
}

std::vector<ParamSpec> specs() {
  const std::vector<std::string> types = {"f32", "bf16", "f16", "s8", "u8", "s32"};
  const std::vector<std::string> masks = {"common", "axes0", "axes1"};
  return {{"data"},
          attribute("data_type", ParamKind::choice, types),
          attribute("output_type", ParamKind::choice, types),
          layout_attribute("data_layout"),
          layout_attribute("output_layout"),
          attribute("data_scale", ParamKind::text, masks),
          attribute("output_scale", ParamKind::text, masks),
          attribute("data_zero_point", ParamKind::text, masks),
          attribute("output_zero_point", ParamKind::text, masks)};
}

const Registration registration({
    .name = "reorder",
    .summary = "Copies data into another layout or type; it has no backward pass",
    .params = specs(),
    .describe = describe,
    .forward = forward,
    .hard_values = hard_values,
});

}  // namespace
}  // namespace opdiff::reorder_operator
