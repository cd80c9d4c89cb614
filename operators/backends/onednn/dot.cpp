#include "operators/backends/onednn/primitives.hpp"

namespace opdiff::onednn {
namespace {

// A transpose is expressed by strides, so nothing is copied. A single row or column is the same
// bytes either way, and is called row-major: the layout that most kernels accept.
dnnl::memory::desc matrices(std::int64_t batch, std::int64_t rows, std::int64_t columns,
                            const Operand& operand) {
  Shape extents = {rows, columns};
  Shape strides = {operand.row_stride, operand.column_stride};
  if (rows == 1 || columns == 1) strides = {columns, 1};
  if (batch > 1) {
    extents.insert(extents.begin(), batch);
    strides.insert(strides.begin(), operand.batch_stride);
  }
  return {extents, dnnl::memory::data_type::f32, strides};
}

// matmul has no backward pass: each gradient is another matmul.
void add_products(Chain& chain, const Call& call, const std::vector<Product>& products) {
  for (std::size_t i = 0; i < products.size(); ++i) {
    const Product& product = products[i];
    const auto a = matrices(product.batch, product.m, product.k, product.a);
    const auto b = matrices(product.batch, product.k, product.n, product.b);
    const auto c =
        matrices(product.batch, product.m, product.n, {{}, product.m * product.n, product.n, 1});
    chain.add(describe<dnnl::matmul>(a, b, c),
              {{DNNL_ARG_SRC, view(call.inputs.at(product.a.input.value()), a)},
               {DNNL_ARG_WEIGHTS, view(call.inputs.at(product.b.input.value()), b)},
               {DNNL_ARG_DST, view(call.outputs.at(i), c)}});
  }
}

void build_dot(Chain& chain, const Call& call) {
  add_products(chain, call, dot_products(call.params, call.pass));
}

void build_batch_dot(Chain& chain, const Call& call) {
  add_products(chain, call, batch_dot_products(call.params, call.pass));
}

const Implementation kDot("dot", build_dot);
const Implementation kBatchDot("batch_dot", build_batch_dot);

}  // namespace
}  // namespace opdiff::onednn
