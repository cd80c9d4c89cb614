#pragma once

// This file expresses each pass of dot, batch_dot, matmul and FullyConnected as a list of matrix
// products. The reference, the accuracy check and the backends share it, so each needs only one
// matrix multiplication.

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "operators/core/params.hpp"
#include "operators/core/tensor.hpp"

namespace opdiff {

// A batch of matrices within one of a call's inputs. Strides count elements.
struct Operand {
  std::optional<std::size_t> input;  // none: every element is 1
  std::int64_t batch_stride = 0;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
};

// Operands are dense. For a single row or column both answers are right, as the bytes are the same.
inline bool is_stored_transposed(const Operand& operand) {
  return operand.column_stride > 1;
}

// The batch axes of a, b and the result, at one rank. Where the result has an extent of 1 and a
// factor has more, the products are summed.
struct Batches {
  Shape a;
  Shape b;
  Shape result;
};

// a (m by k) times b (k by n), plus a bias along each row. The result is dense and row-major.
struct Product {
  std::int64_t batch = 1;
  std::int64_t m = 1;
  std::int64_t n = 1;
  std::int64_t k = 1;
  Operand a;
  Operand b;
  std::optional<std::size_t> bias = {};
  std::optional<Batches> broadcast = {};  // none: all three have `batch` matrices
};

// Calls callback(result, a, b) with the indices of each two matrices that are multiplied.
void for_each_pair(const Product& product,
                   const std::function<void(std::int64_t, std::int64_t, std::int64_t)>& callback);

// Counts the terms in each element of the result.
std::int64_t sum_length(const Product& product);

// Each of these gives one product for each of the call's outputs, in their order.
std::vector<Product> dot_products(const Params& params, Pass pass);
std::vector<Product> batch_dot_products(const Params& params, Pass pass);
std::vector<Product> matmul_products(const Params& params, Pass pass);
std::vector<Product> fully_connected_products(const Params& params, Pass pass);

double flops_of(const Product& product);
struct MatrixSizes {
  std::int64_t m, n, k;
};

// Adds a (m by k) times b (k by n) to c. b and c are dense, and all are row-major.
void multiply_add(const MatrixSizes& sizes, const double* a, std::int64_t a_row_stride,
                  const double* b, double* c);

std::vector<double> multiply(const Product& product,
                             const std::vector<std::vector<double>>& inputs);

}  // namespace opdiff
