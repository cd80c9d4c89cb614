#pragma once

// dot, batch_dot and FullyConnected as lists of matrix products, for the reference, the accuracy
// check and every backend built on a matrix multiplication.

#include <cstdint>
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

// Operands are dense. A single row or column is the same bytes either way, and may be called
// either.
inline bool is_stored_transposed(const Operand& operand) {
  return operand.column_stride > 1;
}

// a (m by k) times b (k by n), plus a bias along each row. The result is dense and row-major.
struct Product {
  std::int64_t batch = 1;
  std::int64_t m = 1;
  std::int64_t n = 1;
  std::int64_t k = 1;
  Operand a;
  Operand b;
  std::optional<std::size_t> bias = {};
};

// One product for each of the call's outputs, in their order.
std::vector<Product> dot_products(const Params& params, Pass pass);
std::vector<Product> batch_dot_products(const Params& params, Pass pass);
std::vector<Product> fully_connected_products(const Params& params, Pass pass);

double flops_of(const Product& product);
std::vector<double> multiply(const Product& product,
                             const std::vector<std::vector<double>>& inputs);

}  // namespace opdiff
