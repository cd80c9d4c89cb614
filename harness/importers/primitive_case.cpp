#include "harness/importers/primitive_case.hpp"

#include <algorithm>
#include <map>

#include "harness/importers/primitive_attributes.hpp"
#include "operators/core/error.hpp"
#include "operators/core/layout.hpp"
#include "operators/core/post_ops.hpp"
#include "operators/core/text.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff {
namespace {

using Differences = std::vector<std::string>;
using Sizes = std::map<std::string, std::int64_t>;

constexpr std::int64_t kLargestSize = 1'000'000'000;

[[noreturn]] void refuse_problem() {
  throw InputError("its sizes cannot be read; is the line whole?");
}

std::string flag(bool value) {
  return value ? "true" : "false";
}

Shape data_shape(Sizes& sizes) {
  Shape data = {sizes["mb"], sizes["ic"]};
  for (const char* name : {"id", "ih", "iw"}) {
    if (sizes.contains(name)) data.push_back(sizes[name]);
  }
  return data;
}

// Reads a problem such as "8x16:16x4". Older releases add the result's shape, after a colon or a
// space.
std::pair<Shape, Shape> two_shapes(const std::string& problem) {
  const std::vector<std::string> shapes = split(problem.substr(0, problem.find(' ')), ':');
  if (shapes.size() < 2) refuse_problem();
  return {parse_shape(shapes[0]), parse_shape(shapes[1])};
}

// One spatial axis of a problem. The log gives the padding only at its start.
struct LoggedAxis {
  std::int64_t input, output, kernel, stride, pad, dilate;

  std::int64_t span() const { return (kernel - 1) * dilate + 1; }
  std::int64_t pad_after() const { return (output - 1) * stride + span() - input - pad; }
};

std::vector<LoggedAxis> logged_axes(Sizes& sizes) {
  std::vector<LoggedAxis> axes;
  for (const std::string axis : {"d", "h", "w"}) {
    if (!sizes.contains("i" + axis)) continue;
    axes.push_back({sizes["i" + axis], sizes["o" + axis], sizes["k" + axis], sizes["s" + axis],
                    sizes["p" + axis], sizes["d" + axis] + 1});
    if (axes.back().stride < 1) refuse_problem();
  }
  return axes;
}

template <typename Extent>
std::string extents_of(const std::vector<LoggedAxis>& axes, Extent extent) {
  Shape extents;
  for (const LoggedAxis& axis : axes) extents.push_back(std::invoke(extent, axis));
  return format_shape(extents);
}

NamedTexts window_params(Sizes& sizes, const std::vector<LoggedAxis>& axes) {
  return {{"data",
           format_shape({sizes["mb"], sizes["ic"]}) + "x" + extents_of(axes, &LoggedAxis::input)},
          {"kernel", extents_of(axes, &LoggedAxis::kernel)},
          {"stride", extents_of(axes, &LoggedAxis::stride)},
          {"pad", extents_of(axes, &LoggedAxis::pad)}};
}

// Where the end has another padding than a case can give it, the input changes instead.
void fit_input(LoggedAxis& axis, std::int64_t pad_after, Differences& differences) {
  const std::int64_t least = axis.input + axis.pad_after() - pad_after;
  if (axis.input >= least && axis.input < least + axis.stride) return;
  axis.input = std::clamp(axis.input, least, least + axis.stride - 1);
  differences = {"uneven padding became part of the input"};
}

std::string algorithm_of(const ExecutedPrimitive& executed) {
  return value_of(executed.auxiliary, {"alg"});
}

[[noreturn]] void refuse_algorithm(const ExecutedPrimitive& executed) {
  throw InputError("no operator does " + algorithm_of(executed));
}

std::string lacks_bias(const ExecutedPrimitive& executed) {
  return flag(value_of(executed.layouts, {"bia", "diff_bia"}).empty());
}

CaseRequest convolution(const ExecutedPrimitive& executed, Differences& differences) {
  Sizes sizes = problem_sizes(executed.problem);
  std::vector<LoggedAxis> axes = logged_axes(sizes);
  const bool is_transposed = executed.primitive == "deconvolution";
  const auto pad_after = [&](LoggedAxis axis) {
    if (is_transposed) std::swap(axis.input, axis.output);
    return axis.pad_after();
  };
  const auto padding = [&](const LoggedAxis& axis) {
    return std::max<std::int64_t>(pad_after(axis), 0);
  };
  for (LoggedAxis& axis : axes) {
    if (!is_transposed) fit_input(axis, padding(axis), differences);
  }
  NamedTexts params = window_params(sizes, axes);
  params.insert(params.end(), {{"dilate", extents_of(axes, &LoggedAxis::dilate)},
                               {"pad_after", extents_of(axes, padding)},
                               {"num_filter", std::to_string(sizes["oc"])},
                               {"num_group", std::to_string(std::max<std::int64_t>(1, sizes["g"]))},
                               {"no_bias", lacks_bias(executed)}});
  if (is_transposed)
    params.emplace_back(
        "adj", extents_of(axes, [&](auto& axis) { return padding(axis) - pad_after(axis); }));
  if (algorithm_of(executed) == "convolution_auto") params.emplace_back("algorithm", "auto");
  if (algorithm_of(executed).find("wino") != std::string::npos)
    differences.emplace_back("Winograd's algorithm becomes the direct one");
  return {is_transposed ? "Deconvolution" : "Convolution", params};
}

CaseRequest pooling(const ExecutedPrimitive& executed, Differences& differences) {
  Sizes sizes = problem_sizes(executed.problem);
  std::vector<LoggedAxis> axes = logged_axes(sizes);
  const std::string algorithm = algorithm_of(executed);
  const auto overhangs = [](const LoggedAxis& axis) { return axis.pad_after() > axis.pad; };
  const auto is_rounded_up = [](const LoggedAxis& axis) {
    return axis.pad_after() >= axis.pad && axis.pad_after() < axis.pad + axis.stride;
  };
  const bool is_full = algorithm != "pooling_avg_include_padding" &&
                       std::ranges::any_of(axes, overhangs) &&
                       std::ranges::all_of(axes, is_rounded_up);
  for (LoggedAxis& axis : axes) {
    if (axis.dilate > 1) throw InputError("Pooling has no dilation");
    if (!is_full) fit_input(axis, axis.pad, differences);
  }
  NamedTexts params = window_params(sizes, axes);
  params.insert(params.end(),
                {{"pool_type", algorithm == "pooling_max" ? "max" : "avg"},
                 {"pooling_convention", is_full ? "full" : "valid"},
                 {"count_include_pad", flag(algorithm != "pooling_avg_exclude_padding")}});
  return {"Pooling", params};
}

CaseRequest inner_product(const ExecutedPrimitive& executed, Differences& /*differences*/) {
  Sizes sizes = problem_sizes(executed.problem);
  return {"FullyConnected",
          {{"data", format_shape(data_shape(sizes))},
           {"num_hidden", std::to_string(sizes["oc"])},
           {"no_bias", lacks_bias(executed)}}};
}

CaseRequest normalization(const ExecutedPrimitive& executed, Differences& differences) {
  const std::string flags = value_of(executed.auxiliary, {"flags"});
  const auto has = [&](const char* letters) {
    return flags.find_first_of(letters) != std::string::npos;
  };
  const std::string affine =
      has("SC") ? (has("SH") ? "both" : "scale") : (has("H") ? "shift" : "none");
  if (has("RA")) differences.emplace_back("its fused operations are left out");
  if (executed.primitive != "batch_normalization" && has("G"))
    differences.emplace_back("it computes the statistics that it is given");
  if (executed.primitive == "batch_normalization" && !has("G") &&
      executed.propagation == "forward_inference")
    differences.emplace_back("it is given the statistics that it computes");
  if (executed.primitive == "layer_normalization")
    return {has("M") ? "RMSNorm" : "LayerNorm", {{"data", executed.problem}, {"affine", affine}}};
  Sizes sizes = problem_sizes(executed.problem);
  const std::string data = format_shape(data_shape(sizes));
  if (executed.primitive == "group_normalization")
    return {"GroupNorm",
            {{"data", data}, {"num_groups", std::to_string(sizes["g"])}, {"affine", affine}}};
  return {"BatchNorm",
          {{"data", data},
           {"use_global_stats", flag(has("G"))},
           affine == "both" ? NamedTexts::value_type{"fix_gamma", "false"}
                            : NamedTexts::value_type{"affine", affine}}};
}

CaseRequest matmul(const ExecutedPrimitive& executed, Differences& differences) {
  const auto [lhs, rhs] = two_shapes(executed.problem);
  if (lhs.size() < 2 || lhs.size() != rhs.size()) refuse_problem();
  if (!value_of(executed.auxiliary, {"runtime_dims_masks"}).empty())
    differences.emplace_back("its sizes are fixed beforehand");
  return {"matmul", {{"lhs", format_shape(lhs)}, {"rhs", format_shape(rhs)}}};
}

CaseRequest eltwise(const ExecutedPrimitive& executed, Differences& /*differences*/) {
  const std::string alpha = value_of(executed.auxiliary, {"alpha"});
  const std::string beta = value_of(executed.auxiliary, {"beta"});
  NamedTexts params = activation_params(algorithm_of(executed), alpha, beta);
  // Before release 3.0, these two had no constants, and logged them as 0.
  const std::string name = params.front().second;
  if ((name == "soft_relu" || name == "hardswish") && !executed.shows_requests &&
      parse_real(alpha) == 0)
    params.resize(1);
  params.emplace_back("data", executed.problem);
  return {"Activation", params};
}

CaseRequest reorder(const ExecutedPrimitive& executed, Differences& differences) {
  if (executed.has_compensation)
    differences.emplace_back("its sums for an int8 primitive are left out");
  return {"reorder", {{"data", executed.problem}}};
}

CaseRequest softmax(const ExecutedPrimitive& executed, Differences& /*differences*/) {
  const bool is_log =
      executed.primitive == "logsoftmax" || algorithm_of(executed).find("log") != std::string::npos;
  return {is_log ? "log_softmax" : "softmax",
          {{"data", executed.problem}, {"axis", value_of(executed.auxiliary, {"axis"})}}};
}

CaseRequest binary(const ExecutedPrimitive& executed, Differences& /*differences*/) {
  const auto [lhs, rhs] = two_shapes(executed.problem);
  const bool adds = algorithm_of(executed) == "binary_add";
  if (!adds && algorithm_of(executed) != "binary_mul") refuse_algorithm(executed);
  if (adds && lhs != rhs) throw InputError("elemwise_add does not broadcast");
  return {adds ? "elemwise_add" : "broadcast_mul",
          {{"lhs", format_shape(lhs)}, {"rhs", format_shape(rhs)}}};
}

CaseRequest sum(const ExecutedPrimitive& executed, Differences& /*differences*/) {
  return {
      "add_n",
      {{"args", executed.problem}, {"num_args", std::to_string(std::ssize(executed.layouts) - 1)}}};
}

CaseRequest reduction(const ExecutedPrimitive& executed, Differences& /*differences*/) {
  if (algorithm_of(executed) != "reduction_sum") refuse_algorithm(executed);
  const auto [data, result] = two_shapes(executed.problem);
  if (data.size() != result.size()) refuse_problem();
  std::vector<std::string> axes;
  for (std::size_t axis = 0; axis < data.size(); ++axis) {
    if (data[axis] != result[axis]) axes.push_back(std::to_string(axis));
  }
  return {"sum", {{"data", format_shape(data)}, {"axis", join(axes, "x")}, {"keepdims", "true"}}};
}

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

Sizes problem_sizes(const std::string& problem) {
  Sizes sizes;
  for (std::size_t at = 0; at < problem.size();) {
    const std::size_t digits = problem.find_first_of("-0123456789", at);
    if (digits == std::string::npos) refuse_problem();
    const std::size_t end =
        std::min(problem.find_first_not_of("0123456789", digits + 1), problem.size());
    const std::size_t start = problem[at] == '_' ? at + 1 : at;
    const auto size = parse_integer(problem.substr(digits, end - digits));
    if (!size || std::abs(*size) > kLargestSize) refuse_problem();
    sizes[problem.substr(start, digits - start)] = *size;
    at = end;
  }
  if (!sizes.contains("ic")) refuse_problem();
  return sizes;
}

MappedPrimitive map_primitive(const ExecutedPrimitive& executed) {
  static const std::map<std::string, CaseRequest (*)(const ExecutedPrimitive&, Differences&)>
      mappers = {{"convolution", convolution},
                 {"pooling", pooling},
                 {"inner_product", inner_product},
                 {"deconvolution", convolution},
                 {"batch_normalization", normalization},
                 {"layer_normalization", normalization},
                 {"group_normalization", normalization},
                 {"reorder", reorder},
                 {"matmul", matmul},
                 {"eltwise", eltwise},
                 {"softmax", softmax},
                 {"logsoftmax", softmax},
                 {"binary", binary},
                 {"sum", sum},
                 {"reduction", reduction}};
  const auto mapper = mappers.find(executed.primitive);
  if (mapper == mappers.end()) throw InputError("no operator does that");
  MappedPrimitive mapped{
      "", executed.propagation.starts_with("backward") ? Pass::backward : Pass::forward};
  Differences& differences = mapped.differences;
  CaseRequest request = mapper->second(executed, differences);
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
  if (request.op == "matmul" && lacks_bias(executed) == "false") {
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
