// The operators whose every result is a matrix product: dot, batch_dot, matmul and FullyConnected.

#include <algorithm>

#include "operators/core/broadcast.hpp"
#include "operators/core/error.hpp"
#include "operators/registry/attributes.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff::product_operators {
namespace {

void require_equal_lengths(const std::string& op, const Params& params, std::int64_t lhs,
                           std::int64_t rhs) {
  if (lhs == rhs) return;
  throw ParamError("rhs",
                   op + " contracts an axis of " + std::to_string(lhs) + " in lhs with one of " +
                       std::to_string(rhs) + " in rhs; make them equal" +
                       (params.has("transpose_a") ? ", or check transpose_a and transpose_b" : ""));
}

Signature signature_of(const Params& params, std::vector<TensorSpec> inputs, const Shape& output,
                       std::vector<Product> (*products)(const Params&, Pass)) {
  element_count(output);  // refuses an output past the size limit
  return {.inputs = std::move(inputs),
          .outputs = {{"output", output}},
          .forward = work_of(products(params, Pass::forward)),
          .backward = work_of(products(params, Pass::backward))};
}

// Unlike NumPy's dot, this contracts lhs's last axis with rhs's first. A transpose picks the axis
// at the other end, and the remaining axes keep their order.
Signature describe_dot(Params& params) {
  const Shape lhs = params.shape("lhs");
  const Shape rhs = params.shape("rhs");
  const bool transpose_a = params.flag("transpose_a");
  const bool transpose_b = params.flag("transpose_b");
  if (lhs.size() == 1 && rhs.size() == 1 && (transpose_a || transpose_b)) {
    throw ParamError(transpose_a ? "transpose_a" : "transpose_b",
                     "two vectors cannot be transposed; leave the transposes out");
  }
  require_equal_lengths("dot", params, transpose_a ? lhs.front() : lhs.back(),
                        transpose_b ? rhs.back() : rhs.front());
  Shape output(lhs.begin() + (transpose_a ? 1 : 0), lhs.end() - (transpose_a ? 0 : 1));
  output.insert(output.end(), rhs.begin() + (transpose_b ? 0 : 1),
                rhs.end() - (transpose_b ? 1 : 0));
  if (output.empty()) output = {1};
  if (output.size() > kMaxRank) {
    throw ParamError("rhs", "the output would have over " + std::to_string(kMaxRank) +
                                " axes; merge some axes of lhs or rhs");
  }
  return signature_of(params, {{"lhs", lhs}, {"rhs", rhs}}, output, dot_products);
}

Signature describe_batch_dot(Params& params) {
  const Shape lhs = params.shape("lhs");
  const Shape rhs = params.shape("rhs");
  const std::size_t rank = lhs.size();
  if (rank < 3 || rhs.size() != rank) {
    throw ParamError(
        rank < 3 ? "lhs" : "rhs",
        "lhs and rhs need the same number of axes, 3 or more; for two matrices use dot");
  }
  if (!std::equal(lhs.begin(), lhs.end() - 2, rhs.begin())) {
    throw ParamError("rhs", "the batch axes of " + format_shape(lhs) + " and " + format_shape(rhs) +
                                " differ; make all but the last two axes equal");
  }
  require_equal_lengths("batch_dot", params, lhs[rank - (params.flag("transpose_a") ? 2 : 1)],
                        rhs[rank - (params.flag("transpose_b") ? 1 : 2)]);
  const std::vector<Product> forward = batch_dot_products(params, Pass::forward);
  Shape output = lhs;
  output[rank - 2] = forward.front().m;
  output[rank - 1] = forward.front().n;
  return signature_of(params, {{"lhs", lhs}, {"rhs", rhs}}, output, batch_dot_products);
}

Shape batch_axes(const Shape& shape) {
  return {shape.begin(), shape.end() - std::min<std::ptrdiff_t>(2, std::ssize(shape))};
}

Signature describe_matmul(Params& params) {
  const Shape lhs = params.shape("lhs");
  const Shape rhs = params.shape("rhs");
  require_equal_lengths("matmul", params, lhs.back(), rhs.size() == 1 ? rhs[0] : rhs.end()[-2]);
  std::optional<Shape> output = broadcast_shape(batch_axes(lhs), batch_axes(rhs));
  if (!output) {
    throw ParamError("rhs", "the batch axes of " + params.text("lhs") + " and " +
                                params.text("rhs") +
                                " do not broadcast; each pair must be equal or hold a 1");
  }
  if (lhs.size() > 1) output->push_back(lhs[lhs.size() - 2]);
  if (rhs.size() > 1) output->push_back(rhs.back());
  if (output->empty()) output->push_back(1);
  return signature_of(params, {{"lhs", lhs}, {"rhs", rhs}}, *output, matmul_products);
}

Signature describe_fully_connected(Params& params) {
  const Shape data = params.shape("data");
  const std::int64_t hidden = params.integer("num_hidden");
  if (hidden < 1 || hidden > kMaxElements) {
    throw ParamError("num_hidden", "num_hidden must be from 1 to 2^40");
  }
  const bool flatten = params.flag("flatten");
  const Shape weight = {hidden, flatten ? element_count(data) / data.front() : data.back()};
  element_count(weight);  // refuses a weight past the size limit
  params.derive("weight", weight);
  params.derive("bias", {hidden});

  Shape output = flatten ? Shape{data.front(), hidden} : data;
  output.back() = hidden;
  std::vector<TensorSpec> inputs = {{"data", data}, {"weight", weight}};
  if (!params.flag("no_bias")) inputs.push_back({"bias", {hidden}});
  return signature_of(params, inputs, output, fully_connected_products);
}

std::vector<ParamSpec> transposable_factors() {
  return {{"lhs"},
          {"rhs"},
          {"transpose_a", ParamKind::boolean, Presence::optional, "false"},
          {"transpose_b", ParamKind::boolean, Presence::optional, "false"}};
}

const Registration kDot({
    .name = "dot",
    .summary = "Product over lhs's last axis and rhs's first",
    .params = transposable_factors(),
    .describe = describe_dot,
    .products = dot_products,
});

const Registration kBatchDot({
    .name = "batch_dot",
    .summary = "A matrix product for each index of the leading axes",
    .params = transposable_factors(),
    .describe = describe_batch_dot,
    .products = batch_dot_products,
});

const Registration kMatmul(with_attributes(
    {
        .name = "matmul",
        .summary = "NumPy's matrix product, whose batch axes broadcast",
        .params = {{"lhs"}, {"rhs"}},
        .describe = describe_matmul,
        .products = matmul_products,
    },
    Weighted::matmul));

const Registration kFullyConnected(with_attributes(
    {
        .name = "FullyConnected",
        .summary = "data times the transposed weight, plus a bias",
        .params = {{"data"},
                   {"weight", ParamKind::tensor, Presence::derived},
                   {"bias", ParamKind::tensor, Presence::derived},
                   {"num_hidden", ParamKind::integer},
                   {"no_bias", ParamKind::boolean, Presence::optional, "false"},
                   {"flatten", ParamKind::boolean, Presence::optional, "true"}},
        .describe = describe_fully_connected,
        .products = fully_connected_products,
    },
    Weighted::fully_connected));

}  // namespace
}  // namespace opdiff::product_operators
