#include "harness/importers/primitive_attributes.hpp"

#include <algorithm>

#include "harness/system/files.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/core/layout.hpp"
#include "operators/core/post_ops.hpp"

namespace opdiff {
namespace {

using PrimitiveKind = AttributeContext::Kind;

std::uint32_t channel_mask_of(const AttributeContext& context) {
  if (context.kind == PrimitiveKind::matmul) return 1U << (context.weight.size() - 1);
  return context.has_groups ? 3 : 1;
}

// These are benchdnn's policies for anything but weights.
std::uint32_t mask_of_policy(const std::string& policy, std::size_t rank) {
  if (const auto number = parse_integer(policy); number && *number >= 0 && *number < 4096)
    return static_cast<std::uint32_t>(*number);
  if (policy == "common") return 0;
  if (policy == "per_oc") return 2;
  if (policy == "per_tensor") return (1U << rank) - 1;
  constexpr std::string_view kPerDim = "per_dim_";
  if (!policy.starts_with(kPerDim) ||
      policy.find_first_not_of("01234567", kPerDim.size()) != std::string::npos)
    throw InputError(policy);
  std::uint32_t mask = 0;
  for (const char digit : policy.substr(kPerDim.size()))
    mask |= 1U << static_cast<unsigned>(digit - '0');
  return mask;
}

std::string weight_spread_of(const std::string& policy, const Shape& groups,
                             const AttributeContext& context) {
  const std::uint32_t channels = channel_mask_of(context);
  const bool is_matmul = context.kind == PrimitiveKind::matmul;
  const std::uint32_t both = channels | channels / 2;
  std::uint32_t mask = policy == "per_oc" || (is_matmul && policy == "per_dim_1") ? channels
                       : policy == "per_ocic" && is_matmul
                           ? both
                           : mask_of_policy(policy, context.weight.size());
  for (std::size_t axis = 0; axis + 2 < context.weight.size(); ++axis) {
    if (context.weight[axis] == 1) mask &= ~(1U << axis);
  }
  if (groups.empty() && (mask == 0 || mask == channels)) return mask == 0 ? "common" : "channel";
  if (!is_matmul || mask != both || (!groups.empty() && (groups.size() != 2 || groups[1] != 1)))
    throw InputError(policy);
  return "group" + std::to_string(groups.empty() ? 1 : groups[0]);
}

// An entry is ARGUMENT:MASK, and then any of a value, a type and the groups' sizes.
NamedTexts quantiser_params(const std::string& entry, const std::string& kind,
                            const AttributeContext& context) {
  const std::vector<std::string> fields = split(entry, ':');
  const Params tensors({{"src", "data"}, {"src0", "data"}, {"wei", "weight"}, {"dst", "output"}});
  if (fields.size() < 2 || context.kind == PrimitiveKind::other) throw InputError(entry);
  const std::string name = tensors.text(fields[0]) + "_" + kind;
  NamedTexts params;
  Shape groups;
  for (const std::string& field : std::span(fields).subspan(2)) {
    if (parse_real(field.substr(0, field.find('*'))) || field == (kind == "scale" ? "f32" : "s32"))
      continue;
    if (field.find('x') != std::string::npos) {
      groups = parse_shape(field);
    } else {
      params.emplace_back(name + "_type", name_of(parse_name<ElementType>(field, "type")));
    }
  }
  const bool is_of_weights = fields[0] == "wei" && context.kind != PrimitiveKind::reorder;
  if ((!params.empty() && !(is_of_weights && context.kind == PrimitiveKind::matmul)) ||
      (!groups.empty() && !is_of_weights))
    throw InputError(entry);
  params.emplace_back(
      name, is_of_weights
                ? weight_spread_of(fields[1], groups, context)
                : format_mask(mask_of_policy(fields[1], context.output.size()), context.output));
  return params;
}

// An entry is KIND:TYPE[:MASK[:TAG]].
std::string binary_post_op(const std::vector<std::string>& fields,
                           const AttributeContext& context) {
  if (fields.size() < 2 || fields.size() > 4) throw InputError(fields[0]);
  const std::uint32_t mask =
      fields.size() > 2 ? mask_of_policy(fields[2], context.output.size()) : 0;
  if (fields.size() > 3 && fields[3] != "any" && fields[3] != context.output_tag) {
    const Shape shape = masked_shape(mask, context.output);
    if (!is_same_layout(parse_layout(fields[3], shape), parse_layout("abx", shape)))
      throw InputError(fields[3]);
  }
  return fields[0] + "/" + format_mask(mask, context.output) + "/" + fields[1];
}

std::string post_op_of(const std::string& entry, const AttributeContext& context) {
  std::vector<std::string> fields = split(replace_all(entry, "binary_", ""), ':');
  if (fields.empty()) throw InputError(entry);
  if (fields[0] == "sum") return join(fields, "/");
  const std::vector<std::string> binaries = names_of(BinaryKind());
  if (std::ranges::count(binaries, fields[0]) > 0) return binary_post_op(fields, context);
  if (fields.size() > 3 && parse_real(fields[3]) != 1) throw InputError(entry);
  fields.resize(3);
  std::vector<std::string> words;
  for (const auto& [name, value] : activation_params(fields[0], fields[1], fields[2])) {
    if (name != "from_output") words.push_back(value);
  }
  return join(words, "/");
}

NamedTexts math_mode_params(const std::string& value, const CaseRequest& request,
                            const AttributeContext& context) {
  const std::string mode = value.substr(0, value.find(':'));
  if (mode == "strict" || mode == "f32" || context.kind == PrimitiveKind::other ||
      context.kind == PrimitiveKind::reorder)
    return {};
  if (mode != "tf32") return {{"math_mode", mode}};
  const Params given(request.params);
  return given.is("data_type", "f32") ? NamedTexts{{"precision", "tf32"}} : NamedTexts();
}

// A plus sign joins entries, but in 1e+06 it is part of a number.
std::string without_exponent_signs(std::string text) {
  for (std::size_t at = text.find("e+"); at != std::string::npos; at = text.find("e+", at + 1)) {
    if (at > 0 && text[at - 1] >= '0' && text[at - 1] <= '9') text.erase(at + 1, 1);
  }
  return text;
}

NamedTexts attribute_params(const std::string& name, const std::string& value,
                            const CaseRequest& request, const AttributeContext& context) {
  // Who owns a primitive's scratch memory does not change its kernel.
  if (name == "attr-scratchpad" || value.empty()) return {};
  if (name == "attr-fpmath") return math_mode_params(value, request, context);
  NamedTexts params;
  std::vector<std::string> post_ops;
  const bool is_fused =
      context.kind == PrimitiveKind::layer || context.kind == PrimitiveKind::matmul;
  for (const std::string& entry : split(without_exponent_signs(value), '+')) {
    if (name == "attr-post-ops" && is_fused) {
      post_ops.push_back(post_op_of(entry, context));
    } else if (name == "attr-scales" || name == "attr-zero-points") {
      std::ranges::copy(
          quantiser_params(entry, name == "attr-scales" ? "scale" : "zero_point", context),
          std::back_inserter(params));
    } else {
      throw InputError(name);
    }
  }
  if (!post_ops.empty()) params.emplace_back("post_ops", join(post_ops, "+"));
  return params;
}

}  // namespace

void map_attributes(const std::string& attributes, const AttributeContext& context,
                    CaseRequest& request, std::vector<std::string>& differences) {
  for (const std::string& word : split(attributes, ' ')) {
    const std::size_t colon = std::min(word.find(':'), word.size());
    const std::string name = word.substr(0, colon);
    if (word.empty() || name == "scratchpad_mode") continue;
    try {
      const std::string value = colon < word.size() ? lower_case(word.substr(colon + 1)) : "true";
      std::ranges::copy(attribute_params(name, value, request, context),
                        std::back_inserter(request.params));
    } catch (const InputError&) {
      differences.push_back("its " + in_quotes(word) + " is left out");
    }
  }
}

NamedTexts activation_params(std::string algorithm, const std::string& alpha,
                             const std::string& beta) {
  algorithm =
      replace_all(replace_all(lower_case(algorithm), "eltwise_", ""), "_use_dst_for_bwd", "_dst");
  const bool takes_output = algorithm.ends_with("_dst");
  if (takes_output) algorithm.resize(algorithm.size() - 4);
  if (algorithm == "srelu") algorithm = "soft_relu";
  const auto kind = std::ranges::find(activation_kinds(), algorithm, &ActivationKind::onednn_name);
  if (kind == activation_kinds().end())
    throw InputError("no operator does " + in_quotes(algorithm));
  NamedTexts params = {{"act_type", kind->name}};
  if (kind->alpha) params.emplace_back("alpha", alpha.empty() ? "0" : alpha);
  if (kind->beta) params.emplace_back("beta", beta.empty() ? "0" : beta);
  if (takes_output) params.emplace_back("from_output", "true");
  return params;
}

}  // namespace opdiff
