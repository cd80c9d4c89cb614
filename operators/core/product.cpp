#include "operators/core/product.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "operators/core/broadcast.hpp"

namespace opdiff {
namespace {

Operand transposed(Operand operand) {
  std::swap(operand.row_stride, operand.column_stride);
  return operand;
}

Operand matrix(std::size_t input, std::int64_t rows, std::int64_t columns, bool stored_transposed) {
  if (stored_transposed) return {input, rows * columns, 1, rows};
  return {input, rows * columns, columns, 1};
}

// Inputs 0 and 1 are the factors. The gradient of a factor stored transposed is transposed too.
std::vector<Product> products_of(Product forward, bool transpose_a, bool transpose_b, Pass pass,
                                 std::size_t gradient_input) {
  const auto [batch, m, n, k] = std::tuple(forward.batch, forward.m, forward.n, forward.k);
  const Operand a = forward.a = matrix(0, m, k, transpose_a);
  const Operand b = forward.b = matrix(1, k, n, transpose_b);
  if (pass == Pass::forward) return {forward};
  const Operand g = matrix(gradient_input, m, n, false);
  return {transpose_a ? Product{batch, k, m, n, b, transposed(g)}
                      : Product{batch, m, k, n, g, transposed(b)},
          transpose_b ? Product{batch, n, k, m, transposed(g), a}
                      : Product{batch, k, n, m, transposed(a), g}};
}

// Copies one matrix of the batch into dense, row-major order.
std::vector<double> gather(const Operand& operand, std::int64_t index, std::int64_t rows,
                           std::int64_t columns, const std::vector<std::vector<double>>& inputs) {
  std::vector<double> dense(rows * columns, 1.0);
  if (!operand.input) return dense;
  const double* first = inputs.at(*operand.input).data() + index * operand.batch_stride;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      dense[row * columns + column] =
          first[row * operand.row_stride + column * operand.column_stride];
    }
  }
  return dense;
}

}  // namespace

std::vector<Product> dot_products(const Params& params, Pass pass) {
  const Shape lhs = params.shape("lhs");
  const Shape rhs = params.shape("rhs");
  const bool transpose_a = params.flag("transpose_a");
  const std::int64_t k = transpose_a ? lhs.front() : lhs.back();
  return products_of({1, element_count(lhs) / k, element_count(rhs) / k, k, {}, {}}, transpose_a,
                     params.flag("transpose_b"), pass, 2);
}

std::vector<Product> batch_dot_products(const Params& params, Pass pass) {
  const Shape lhs = params.shape("lhs");
  const bool transpose_a = params.flag("transpose_a");
  const std::int64_t batch = element_count(std::span(lhs).first(lhs.size() - 2));
  const std::int64_t k = lhs[lhs.size() - (transpose_a ? 2 : 1)];
  const std::int64_t m = element_count(lhs) / batch / k;
  const std::int64_t n = element_count(params.shape("rhs")) / batch / k;
  return products_of({batch, m, n, k, {}, {}}, transpose_a, params.flag("transpose_b"), pass, 2);
}

// A vector is a row on the left and a column on the right.
std::vector<Product> matmul_products(const Params& params, Pass pass) {
  Shape lhs = params.shape("lhs");
  Shape rhs = params.shape("rhs");
  if (rhs.size() == 1) rhs.push_back(1);
  const std::size_t rank = std::max(lhs.size(), rhs.size());
  lhs = with_rank(lhs, rank);
  rhs = with_rank(rhs, rank);
  const Shape a(lhs.begin(), lhs.end() - 2);
  const Shape b(rhs.begin(), rhs.end() - 2);
  const Shape full = broadcast_shape(a, b).value();
  std::vector<Product> products =
      products_of({1, lhs[rank - 2], rhs.back(), lhs.back(), {}, {}}, false, false, pass, 2);
  products.front().broadcast = pass == Pass::forward ? Batches{a, b, full} : Batches{full, b, a};
  if (pass == Pass::backward) products.back().broadcast = Batches{a, full, b};
  for (Product& product : products) product.batch = element_count(product.broadcast.value().result);
  return products;
}

std::vector<Product> fully_connected_products(const Params& params, Pass pass) {
  const Shape weight = params.shape("weight");
  const bool has_bias = !params.flag("no_bias");
  const std::size_t gradient_input = has_bias ? 3 : 2;
  Product forward{1, element_count(params.shape("data")) / weight[1], weight[0], weight[1], {}, {}};
  if (has_bias) forward.bias = 2;
  std::vector<Product> products = products_of(forward, false, true, pass, gradient_input);
  if (pass == Pass::backward && has_bias) {
    products.push_back({1, 1, forward.n, forward.m, Operand{},
                        matrix(gradient_input, forward.m, forward.n, false)});
  }
  return products;
}

void for_each_pair(const Product& product,
                   const std::function<void(std::int64_t, std::int64_t, std::int64_t)>& callback) {
  const Batches batches =
      product.broadcast.value_or(Batches{{product.batch}, {product.batch}, {product.batch}});
  const Shape full = broadcast_shape(batches.a, batches.b).value();
  std::vector<std::int64_t> results;
  for_each_broadcast(full, batches.result, {}, [&](auto /*index*/, auto result, auto /*none*/) {
    results.push_back(result);
  });
  for_each_broadcast(full, batches.a, batches.b,
                     [&](auto index, auto a, auto b) { callback(results[index], a, b); });
}

std::int64_t sum_length(const Product& product) {
  if (!product.broadcast) return product.k;
  return product.k *
         (element_count(broadcast_shape(product.broadcast->a, product.broadcast->b).value()) /
          product.batch);
}

double flops_of(const Product& product) {
  return 2.0 * static_cast<double>(product.batch * product.m) * static_cast<double>(product.n) *
         static_cast<double>(sum_length(product));
}

// Four rows of b at a time, over columns that stay in the cache, are several times as quick as one.
void multiply_add(const MatrixSizes& sizes, const double* a, std::int64_t a_row_stride,
                  const double* b, double* c) {
  constexpr std::int64_t kColumns = 256;
  constexpr std::int64_t kTerms = 64;
  const auto [m, n, k] = sizes;
  for (std::int64_t column = 0; column < n; column += kColumns) {
    const std::int64_t width = std::min(kColumns, n - column);
    for (std::int64_t term = 0; term < k; term += kTerms) {
      const std::int64_t end = std::min(k, term + kTerms);
      for (std::int64_t i = 0; i < m; ++i) {
        double* __restrict const row = c + i * n + column;
        const double* const factors = a + i * a_row_stride;
        std::int64_t p = term;
        for (; p + 4 <= end; p += 4) {
          const double* const rows = b + p * n + column;
          const auto [f0, f1, f2, f3] =
              std::tuple(factors[p], factors[p + 1], factors[p + 2], factors[p + 3]);
          for (std::int64_t j = 0; j < width; ++j)
            row[j] +=
                (f0 * rows[j] + f1 * rows[n + j]) + (f2 * rows[2 * n + j] + f3 * rows[3 * n + j]);
        }
        for (; p < end; ++p) {
          for (std::int64_t j = 0; j < width; ++j) row[j] += factors[p] * b[p * n + column + j];
        }
      }
    }
  }
}

std::vector<double> multiply(const Product& product,
                             const std::vector<std::vector<double>>& inputs) {
  std::vector<double> result(product.batch * product.m * product.n);
  for_each_pair(product, [&](std::int64_t index, std::int64_t of_a, std::int64_t of_b) {
    const auto [m, n, k] = std::tuple(product.m, product.n, product.k);
    const std::vector<double> a = gather(product.a, of_a, m, k, inputs);
    const std::vector<double> b = gather(product.b, of_b, k, n, inputs);
    double* const c = &result[index * m * n];
    for (std::int64_t i = 0; product.bias && i < m; ++i)
      std::copy_n(inputs.at(*product.bias).begin(), n, c + i * n);
    multiply_add({m, n, k}, a.data(), k, b.data(), c);
  });
  return result;
}

}  // namespace opdiff
