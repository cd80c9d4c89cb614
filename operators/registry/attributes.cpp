#include "operators/registry/attributes.hpp"

#include <algorithm>

#include "operators/core/axes.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/core/layout.hpp"

namespace opdiff::attributes {

// The first gradient is that of the data.
template <typename Gradient>
std::vector<Gradient> chosen_gradients(const Params& params, std::vector<Gradient> all) {
  if (params.is("gradients", "data")) all.resize(1);
  if (params.is("gradients", "weights")) all.erase(all.begin());
  return all;
}

}  // namespace opdiff::attributes

namespace opdiff {

ParamSpec layout_attribute(const std::string& name) {
  return attribute(name, ParamKind::text, {"any", "abx", "axb", "xba", "aBx8b", "aBx16b"});
}

void normalise_layouts(Params& params, const std::vector<LayoutSlot>& slots) {
  if (std::ranges::none_of(slots, [&](auto& slot) { return params.has(slot.name); })) return;
  const std::array<std::string, 3> formats = {"plain", "channels_last", "library"};
  const auto given = static_cast<std::size_t>(
      std::ranges::find(formats, params.text("memory_format")) - formats.begin());
  std::array<NamedTexts, 3> named;
  for (const LayoutSlot& slot : slots) {
    const char* const implied = slot.by_format.at(slot.by_format.at(given) != nullptr ? given : 0);
    const Layout layout = blaming(slot.name, [&] {
      return parse_layout(params.has(slot.name) ? params.text(slot.name) : implied, slot.shape);
    });
    params.unset(slot.name);
    for (std::size_t format = 0; format < formats.size(); ++format) {
      const char* const tag = slot.by_format.at(format);
      if (tag == nullptr || !is_same_layout(layout, parse_layout(tag, slot.shape)))
        named.at(format).emplace_back(slot.name, layout.text);
    }
  }
  const auto* const best = std::ranges::min_element(named, {}, &NamedTexts::size);
  params.set("memory_format", formats.at(best - named.data()));
  for (const auto& [name, text] : *best) params.set(name, text);
}

std::vector<ElementType> normalise_types(Params& params, const std::vector<std::string>& others) {
  std::vector<std::string> names = others;
  names.insert(names.begin(), "data_type");
  std::vector<ElementType> types;
  for (const std::string& name : names) {
    if (params.has(name) && params.is("precision", "f64"))
      throw ParamError(name, name + " does not go with precision=f64; leave out one of the two");
    const bool is_quantised_weight = name == "weight_type" && is_integer(types.front());
    types.push_back(params.has(name)        ? parse_name<ElementType>(params.text(name), name)
                    : is_quantised_weight   ? ElementType::s8
                    : name == "weight_type" ? types.front()
                                            : element_type_of(params));
  }
  const ElementType precision = is_integer(types.front()) ? ElementType::f32 : types.front();
  if (precision != element_type_of(params) || is_integer(types.front()))
    params.set("precision", name_of(precision));
  for (std::size_t i = 0; i < names.size(); ++i) {
    const bool is_quantised_weight = names[i] == "weight_type" && is_integer(types.front());
    types[i] == (is_quantised_weight ? ElementType::s8 : precision)
        ? params.unset(names[i])
        : params.set(names[i], name_of(types[i]));
  }
  return types;
}

TensorSpec scale_tensor(const std::string& name, const Shape& shape, double magnitude,
                        ElementType type) {
  return {.name = name,
          .shape = shape,
          .fill = Fill::positive,
          .type = type,
          .type_rule = TypeRule::fixed,
          .has_gradient = false,
          .magnitude = magnitude};
}

TensorSpec zero_point_tensor(const std::string& name, const Shape& shape, ElementType type) {
  return {.name = name,
          .shape = shape,
          .fill = Fill::label,
          .type = type,
          .classes = 8,
          .type_rule = TypeRule::fixed,
          .has_gradient = false};
}

double storing_tolerance(const Params& params, ElementType type) {
  return is_reduced_precision(type) && type != element_type_of(params)
             ? kReducedPrecisionSteps * limits_of(type).epsilon
             : 0;
}

Operator with_data_layout(Operator op) {
  op.params.push_back(layout_attribute("data_layout"));
  op.describe = [describe = op.describe](Params& params) {
    Signature signature = describe(params);
    if (params.has("data_layout") && !signature.has_channels)
      throw ParamError(
          "data_layout",
          "data_layout needs data of 3 to 5 axes, with the channels second; leave it out");
    normalise_layouts(params, {{"data_layout", params.shape("data"), {"abx", "axb", "any"}}});
    return signature;
  };
  return op;
}

Operator with_choice_of_gradients(Operator op, std::vector<std::string> choices) {
  op.params.push_back(attribute("gradients", ParamKind::choice, std::move(choices)));
  op.describe = [describe = op.describe](Params& params) {
    Signature signature = describe(params);
    if (!signature.has_backward || params.is("mode", "inference") || signature.inputs.size() == 1)
      params.unset("gradients");
    if (!params.has("gradients")) return signature;
    for (TensorSpec& input : signature.inputs)
      input.has_gradient = (&input == &signature.inputs.front()) == params.is("gradients", "data");
    signature.backward.flops /= 2;
    return signature;
  };
  if (op.backward) {
    op.backward = [backward = op.backward](const Params& params,
                                           const std::vector<Values>& inputs) {
      return attributes::chosen_gradients(params, backward(params, inputs));
    };
  }
  if (op.products) {
    op.products = [products = op.products](const Params& params, Pass pass) {
      return pass == Pass::forward ? products(params, pass)
                                   : attributes::chosen_gradients(params, products(params, pass));
    };
  }
  return op;
}

}  // namespace opdiff
