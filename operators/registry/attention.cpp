#include <algorithm>
#include <cmath>

#include "operators/core/error.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff::attention_operator {
namespace {

enum Input : std::size_t { kQuery, kKey, kValue, kMask };

// Each head of the keys serves a group of the queries' heads. Their rows count here as one matrix.
struct Heads {
  std::int64_t batch = 1;
  std::int64_t key_heads = 1;
  std::int64_t queries = 1;
  std::int64_t keys = 1;
  std::int64_t width = 1;
  std::int64_t rows = 1;
};

Heads heads_of(const Params& params) {
  const Shape query = params.shape("query");
  const Shape key = params.shape("key");
  return {query[0], key[1], query[2], key[2], query[3], query[1] / key[1] * query[2]};
}

std::int64_t count_or(Params& params, const std::string& name, std::int64_t fallback) {
  const std::int64_t count = params.has(name) ? params.integer(name) : fallback;
  if (count < 1 || count > kMaxElements) throw ParamError(name, name + " must be from 1 to 2^40");
  if (count == fallback) params.unset(name);
  return count;
}

Signature describe(Params& params) {
  const Shape query = params.shape("query");
  if (query.size() != 4)
    throw ParamError("query",
                     "query needs 4 axes: batch, heads, length and width, as in 1x8x128x64");
  const Shape key = {query[0], count_or(params, "num_key_heads", query[1]),
                     count_or(params, "num_keys", query[2]), query[3]};
  if (query[1] % key[1] != 0)
    throw ParamError("num_key_heads",
                     "num_key_heads must divide the heads of query, which are its second axis");
  element_count(key);  // refuses a key past the size limit
  params.derive("key", key);
  params.derive("value", key);
  const auto scores =
      static_cast<double>(element_count(Shape{query[0], query[1], query[2], key[2]}));
  const double flops = scores * static_cast<double>(4 * query[3] + 5);
  // A score's error is that of its sum, and becomes a relative error of its weight.
  const double tolerance = tolerance_for(query[3]) + tolerance_for(key[2]);
  Signature signature{
      .inputs = {{"query", query}, {"key", key}, {"value", key}},
      .outputs = {{"output", query}},
      .forward = {flops, tolerance},
      .backward = {2 * flops, 2 * tolerance + tolerance_for(heads_of(params).rows)},
      .caveat = key[2] == 1 ? "checks little: with one key, the query has no effect" : "",
      .multiplies_matrices = true};
  if (params.is("mask", "keys") || params.is("mask", "full")) {
    signature.inputs.push_back(
        {.name = "mask",
         .shape = {query[0], 1, params.is("mask", "full") ? query[2] : 1, key[2]},
         .has_gradient = false});
  }
  return signature;
}

Values transposed(const double* matrix, std::int64_t rows, std::int64_t columns) {
  Values result(rows * columns);
  for (std::int64_t i = 0; i < rows * columns; ++i)
    result[i % columns * rows + i / columns] = matrix[i];
  return result;
}

// Gives a (rows by width) times the transpose of b (keys by width).
Values times_transposed(const Heads& heads, const double* a, const double* b) {
  Values product(heads.rows * heads.keys);
  multiply_add({heads.rows, heads.keys, heads.width}, a, heads.width,
               transposed(b, heads.keys, heads.width).data(), product.data());
  return product;
}

// Gives the softmax of the masked scores, for one head of the keys.
Values weights_of(const Params& params, const Heads& heads, const std::vector<Values>& inputs,
                  std::int64_t head) {
  Values weights = times_transposed(heads, &inputs[kQuery][head * heads.rows * heads.width],
                                    &inputs[kKey][head * heads.keys * heads.width]);
  const std::string& mask = params.text("mask");
  const std::int64_t mask_rows = mask == "full" ? heads.queries : mask == "keys" ? 1 : 0;
  const bool is_causal = mask == "causal";
  const double factor = 1 / std::sqrt(heads.width);
  for (std::int64_t row = 0; row < heads.rows; ++row) {
    const std::span scores = std::span(weights).subspan(row * heads.keys, heads.keys);
    const std::int64_t query = row % heads.queries;
    for (std::int64_t key = 0; key < heads.keys; ++key) {
      scores[key] = is_causal && key > query ? -HUGE_VAL : scores[key] * factor;
      if (mask_rows > 0)
        scores[key] +=
            inputs[kMask]
                  [(head / heads.key_heads * mask_rows + query % mask_rows) * heads.keys + key];
    }
    const double largest = std::ranges::max(scores);
    double sum = 0;
    for (double& score : scores) sum += score = std::exp(score - largest);
    for (double& score : scores) score /= sum;
  }
  return weights;
}

// The terms of an element are weights times values. This is the largest root of the sum of squares
// of the weights in a row, or in a column.
double largest_norm(const Values& matrix, std::int64_t columns) {
  double largest = 0;
  for (std::size_t first = 0; first < matrix.size(); first += columns) {
    double squares = 0;
    for (const double value : std::span(matrix).subspan(first, columns)) squares += value * value;
    largest = std::max(largest, std::sqrt(squares));
  }
  return largest;
}

std::vector<Expected> forward(const Params& params, const std::vector<Values>& inputs) {
  const Heads heads = heads_of(params);
  Expected y{Values(inputs[kQuery].size())};
  for (std::int64_t head = 0; head < heads.batch * heads.key_heads; ++head) {
    const Values weights = weights_of(params, heads, inputs, head);
    multiply_add({heads.rows, heads.width, heads.keys}, weights.data(), heads.keys,
                 &inputs[kValue][head * heads.keys * heads.width],
                 &y.values[head * heads.rows * heads.width]);
    y.scale = std::max(y.scale, largest_norm(weights, heads.keys));
  }
  y.scale *= root_mean_square(inputs[kValue]);
  return {y};
}

std::vector<Expected> backward(const Params& params, const std::vector<Values>& inputs) {
  const Heads heads = heads_of(params);
  const auto [rows, keys, width] = std::tuple(heads.rows, heads.keys, heads.width);
  std::vector<Expected> gradients = {{Values(inputs[kQuery].size())},
                                     {Values(inputs[kKey].size())},
                                     {Values(inputs[kKey].size())}};
  double row_norm = 0;
  double column_norm = 0;
  for (std::int64_t head = 0; head < heads.batch * heads.key_heads; ++head) {
    const std::int64_t of_queries = head * rows * width;
    const std::int64_t of_keys = head * keys * width;
    const Values weights = weights_of(params, heads, inputs, head);
    const Values by_key = transposed(weights.data(), rows, keys);
    const double* const dy = &inputs.back()[of_queries];
    multiply_add({keys, width, rows}, by_key.data(), rows, dy, &gradients[kValue].values[of_keys]);
    Values ds = times_transposed(heads, dy, &inputs[kValue][of_keys]);
    for (std::int64_t first = 0; first < rows * keys; first += keys) {
      double mean = 0;
      for (std::int64_t i = first; i < first + keys; ++i) mean += weights[i] * ds[i];
      for (std::int64_t i = first; i < first + keys; ++i)
        ds[i] = weights[i] * (ds[i] - mean) / std::sqrt(width);
    }
    multiply_add({rows, width, keys}, ds.data(), keys, &inputs[kKey][of_keys],
                 &gradients[kQuery].values[of_queries]);
    multiply_add({keys, width, rows}, transposed(ds.data(), rows, keys).data(), rows,
                 &inputs[kQuery][of_queries], &gradients[kKey].values[of_keys]);
    row_norm = std::max(row_norm, largest_norm(weights, keys));
    column_norm = std::max(column_norm, largest_norm(by_key, rows));
  }
  const double size = root_mean_square(inputs.back());
  const double score_size = size * root_mean_square(inputs[kValue]);
  gradients[kQuery].scale = score_size * root_mean_square(inputs[kKey]) * row_norm;
  gradients[kKey].scale = score_size * root_mean_square(inputs[kQuery]) * column_norm;
  gradients[kValue].scale = size * column_norm;
  return gradients;
}

// exp overflows on these scores, unless each row's maximum is subtracted first.
std::vector<HardValues> hard_values(const Params& /*params*/, Pass /*pass*/) {
  return {{"large magnitudes", [](double x) { return 100 * x; }, 100}};
}

const Registration registration({
    .name = "Attention",
    .summary = "softmax(query times the transposed key / sqrt(width) + mask) times value",
    .params = {{"query"},
               {"key", ParamKind::tensor, Presence::derived},
               {"value", ParamKind::tensor, Presence::derived},
               {"num_keys", ParamKind::integer, Presence::optional},
               {"num_key_heads", ParamKind::integer, Presence::optional},
               {"mask",
                ParamKind::choice,
                Presence::optional,
                "none",
                {"none", "causal", "keys", "full"}}},
    .describe = describe,
    .forward = forward,
    .backward = backward,
    .hard_values = hard_values,
});

}  // namespace
}  // namespace opdiff::attention_operator
