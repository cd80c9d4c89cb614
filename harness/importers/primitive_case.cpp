#include "harness/importers/primitive_case.hpp"

#include <algorithm>

#include "harness/importers/primitive_attributes.hpp"
#include "harness/importers/primitive_problem.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/core/error.hpp"
#include "operators/core/layout.hpp"
#include "operators/core/post_ops.hpp"
#include "operators/core/text.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff {
namespace {

bool is_weighted(const std::string& op) {
  return op == "Convolution" || op == "Deconvolution" || op == "FullyConnected" || op == "matmul";
}

// The log has several names for each of a primitive's tensors, by release and by pass.
struct LoggedTensor {
  std::string prefix;  // of its attributes in a case
  std::vector<std::string> names;
};

const std::array<LoggedTensor, 4>& logged_tensors() {
  static const std::array<LoggedTensor, 4> tensors = {{{"data", {"src", "diff_src", "data"}},
                                                       {"weight", {"wei", "diff_wei"}},
                                                       {"bias", {"bia", "diff_bia"}},
                                                       {"output", {"dst", "diff_dst"}}}};
  return tensors;
}

void add_types(const ExecutedPrimitive& executed, CaseRequest& request, Differences& differences) {
  if (std::ranges::count(executed.storage, "sparse", &NamedTexts::value_type::second) > 0)
    throw InputError("no case takes sparse tensors");
  const std::string type = value_of(executed.types, logged_tensors()[0].names);
  if (type.empty()) throw InputError("its tensors cannot be read; is the line whole?");
  const std::vector<std::string> known = names_of(ElementType());
  const bool has_types = type != "f64" && (is_weighted(request.op) || request.op == "reorder");
  for (const auto& [name, own] : executed.types) {
    if (std::ranges::count(known, own) == 0) throw InputError("no case takes " + own + " tensors");
    const bool is_like_data = name == "src" || name == "dst";
    if (!has_types && is_like_data && own != type)
      differences.push_back("its " + own + " tensor becomes " + type);
  }
  if (!has_types && is_integer(parse_name<ElementType>(type, "type")))
    throw InputError(request.op + " takes no " + type + " tensors");
  if (!has_types) request.params.emplace_back("precision", type);
  for (const auto& [prefix, names] : logged_tensors()) {
    if (const std::string own = value_of(executed.types, names); has_types && !own.empty())
      request.params.emplace_back(prefix + "_type", own);
  }
}

// In a log that does not show what was asked for, a blocked layout is the library's choice. A first
// convolution reads plain images, and only its result shows that.
std::string guessed_format(const ExecutedPrimitive& executed) {
  const std::string tags = value_of(executed.layouts, logged_tensors()[0].names) +
                           value_of(executed.layouts, logged_tensors()[3].names);
  return tags.find_first_of("0123456789") != std::string::npos ? "library"
         : tags.starts_with("ac")                              ? "channels_last"
                                                               : "plain";
}

bool is_row_major(const std::string& layout, const Shape& shape) {
  return layout.empty() || is_same_layout(parse_layout(layout, shape), parse_layout("abx", shape));
}

void add_weighted_layouts(const ExecutedPrimitive& executed, CaseRequest& request,
                          Differences& differences) {
  const bool is_flattened =
      request.op == "FullyConnected" && Params(request.params).shape("data").size() > 2;
  for (const auto& [prefix, names] : logged_tensors()) {
    std::string layout = value_of(executed.requested, names);
    if (layout.empty() || prefix == "bias") continue;
    const bool has_blocks =
        !layout.starts_with("strides") && layout.find_first_of("0123456789") != std::string::npos;
    if (has_blocks && !executed.shows_requests && request.op != "reorder") layout = "any";
    if (is_flattened && prefix != "output" && layout != "any") {
      const bool is_plain =
          is_row_major(layout, Shape(Params(request.params).shape("data").size(), 2));
      if (!is_plain) differences = {"its images are flattened"};
      layout = is_plain ? "ab" : "any";
    }
    request.params.emplace_back(prefix + "_layout", layout);
  }
}

// The other operators have one layout for all their tensors, or only the row-major one.
void add_data_layout(const ExecutedPrimitive& executed, const Case& plain, CaseRequest& request,
                     Differences& differences) {
  const PassSignature& forward = plain.passes.front();
  const Shape& data = forward.inputs[0].shape;
  const std::string layout = value_of(executed.requested, logged_tensors()[0].names);
  const bool takes_layout = find_attribute("data_layout", find_operator(request.op)) != nullptr &&
                            data.size() > 2 && data.size() <= 5;
  if (takes_layout && !executed.shows_requests) {
    request.params.emplace_back("memory_format", guessed_format(executed));
    return;
  }
  if (takes_layout) request.params.emplace_back("data_layout", layout);
  std::size_t input = 0;
  for (const auto& [name, own] : executed.requested) {
    if (name != "src" && name != "data" && name != "dst") continue;
    const Shape& shape = name == "dst"
                             ? forward.outputs[0].shape
                             : forward.inputs[std::min(input++, forward.inputs.size() - 1)].shape;
    const bool fits = own == "any" || (takes_layout ? is_same_layout(parse_layout(own, shape),
                                                                     parse_layout(layout, shape))
                                                    : is_row_major(own, shape));
    if (!fits) differences.push_back("its layout " + own + " is left out");
  }
}

AttributeContext context_of(const ExecutedPrimitive& executed, const Case& plain) {
  using Kind = AttributeContext::Kind;
  const PassSignature& forward = plain.passes.front();
  const Kind kind = plain.op == "matmul"    ? Kind::matmul
                    : plain.op == "reorder" ? Kind::reorder
                    : is_weighted(plain.op) ? Kind::layer
                                            : Kind::other;
  return {kind, forward.outputs[0].shape, kind == Kind::matmul ? forward.inputs[1].shape : Shape(),
          executed.problem.starts_with('g'), value_of(executed.layouts, {"dst"})};
}

// An attribute that the case cannot have is left out. A type is not, since that would be other
// work.
Case resolve_without_misfits(CaseRequest request, Differences& differences) {
  const Operator& op = *find_operator(request.op);
  for (;;) {
    try {
      return resolve_case(op, request.params);
    } catch (const ParamError& error) {
      const std::string& name = error.parameter;
      const bool is_type = std::ranges::any_of(
          logged_tensors(), [&](auto& each) { return name == each.prefix + "_type"; });
      if (is_type || find_attribute(name, &op) == nullptr ||
          std::erase_if(request.params, [&](auto& param) { return param.first == name; }) == 0)
        throw;
      differences.push_back("its " + name + " is left out (" + error.what() + ")");
    }
  }
}

// A transposed product without more to it, and relu, have operators that every backend runs.
std::string plainest_spelling(const Case& mapped) {
  const CaseRequest request = parse_case(mapped.text);
  Params params(request.params);
  if (request.op == "Activation" && params.is("act_type", "relu") && !params.has("alpha") &&
      !params.has("from_output") && !params.has("data_layout") && !params.has("memory_format")) {
    params.unset("act_type");
    return resolve_case(*find_operator("relu"), params.all()).text;
  }
  if (request.op != "matmul") return mapped.text;
  const Shape lhs = params.shape("lhs");
  std::string transposed = parse_layout("abx", lhs).text;
  std::swap(transposed.end()[-2], transposed.back());
  for (const auto& [tensor, layout, transposes] :
       {std::array{"lhs", "data_layout", "transpose_a"},
        std::array{"rhs", "weight_layout", "transpose_b"}}) {
    if (!params.is(layout, transposed)) continue;
    Shape shape = params.shape(tensor);
    std::swap(shape.end()[-2], shape.back());
    params.unset(layout);
    params.set(tensor, format_shape(shape));
    params.set(transposes, "true");
  }
  const bool is_plain_product =
      (params.has("transpose_a") || params.has("transpose_b")) &&
      std::equal(lhs.begin(), lhs.end() - 2, params.shape("rhs").begin()) &&
      std::ranges::none_of(params.all(),
                           [](auto& param) { return find_attribute(param.first) != nullptr; });
  return is_plain_product
             ? resolve_case(*find_operator(lhs.size() == 2 ? "dot" : "batch_dot"), params.all())
                   .text
             : mapped.text;
}

}  // namespace

MappedPrimitive map_primitive(const ExecutedPrimitive& executed) {
  MappedPrimitive mapped{
      "", executed.propagation.starts_with("backward") ? Pass::backward : Pass::forward};
  Differences& differences = mapped.differences;
  CaseRequest request = plain_request(executed, differences);
  const Operator& op = *find_operator(request.op);
  const Case plain = resolve_case(op, request.params);
  const AttributeContext context = context_of(executed, plain);

  add_types(executed, request, differences);
  if (request.op.ends_with("onvolution") && !executed.shows_requests) {
    request.params.emplace_back("memory_format", guessed_format(executed));
  } else if (context.kind != AttributeContext::Kind::other) {
    add_weighted_layouts(executed, request, differences);
  } else {
    add_data_layout(executed, plain, request, differences);
  }
  if (request.op == "matmul" && has_bias(executed)) {
    const auto mask = static_cast<std::uint32_t>(
        parse_integer(executed.bias_mask).value_or(1 << (context.output.size() - 1)));
    request.params.emplace_back("add_bias", format_mask(mask, context.output));
  }
  map_attributes(executed.attributes, context, request, differences);
  if (executed.propagation == "forward_inference") request.params.emplace_back("mode", "inference");
  if (executed.propagation.starts_with("backward_") && find_attribute("gradients", &op) != nullptr)
    request.params.emplace_back("gradients",
                                executed.propagation == "backward_data" ? "data" : "weights");
  const Case resolved = resolve_without_misfits(request, differences);
  if (mapped.pass == Pass::backward && resolved.passes.size() == 1)
    throw InputError("the case has no backward pass");
  mapped.case_text = plainest_spelling(resolved);
  return mapped;
}

}  // namespace opdiff
