#include "harness/importers/primitive_problem.hpp"

#include <algorithm>

#include "harness/importers/primitive_attributes.hpp"
#include "operators/core/error.hpp"
#include "operators/core/post_ops.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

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
  return flag(!has_bias(executed));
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

bool has_bias(const ExecutedPrimitive& executed) {
  return !value_of(executed.layouts, {"bia", "diff_bia"}).empty();
}

CaseRequest plain_request(const ExecutedPrimitive& executed, Differences& differences) {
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
  return mapper->second(executed, differences);
}

}  // namespace opdiff
