#include "operators/backends/onednn/attributes.hpp"
#include "operators/backends/onednn/primitives.hpp"
#include "operators/core/broadcast.hpp"

namespace opdiff::onednn {
namespace {

// A transpose is expressed by strides, so nothing is copied. A single row or column is the same
// bytes either way, and is called row-major: the layout that most kernels accept.
dnnl::memory::desc matrices(const Tensor& tensor, Shape extents, std::int64_t rows,
                            std::int64_t columns, const Operand& operand) {
  extents.insert(extents.end(), {rows, columns});
  Shape strides = row_major_strides(extents);
  if (rows > 1 && columns > 1) {
    strides.end()[-2] = operand.row_stride;
    strides.back() = operand.column_stride;
  }
  return strided(tensor.spec.type, extents, strides);
}

// matmul has no backward pass: each gradient is another matmul, summed over the batch axes along
// which its factor was stretched.
template <auto products_of>
void build_products(Chain& chain, const Call& call) {
  std::size_t index = 0;
  for (const Product& product : products_of(call.params, call.pass)) {
    const Shape batch = product.batch > 1 ? Shape{product.batch} : Shape();
    const Batches batches = product.broadcast.value_or(Batches{batch, batch, batch});
    const Shape full = broadcast_shape(batches.a, batches.b).value();
    const Operand dense{{}, 0, product.n, 1};
    const Tensor& lhs = call.inputs.at(product.a.input.value());
    const Tensor& rhs = call.inputs.at(product.b.input.value());
    const Tensor& output = call.outputs.at(index++);
    const auto a = matrices(lhs, batches.a, product.m, product.k, product.a);
    const auto b = matrices(rhs, batches.b, product.k, product.n, product.b);
    const auto c = matrices(output, full, product.m, product.n, dense);
    const auto result = view(output, matrices(output, batches.result, product.m, product.n, dense));
    const dnnl::memory terms = full == batches.result ? result : chain.buffer(c);
    const auto extents = [](Shape shape, std::int64_t rows, std::int64_t columns) {
      shape.insert(shape.end(), {rows, columns});
      return shape;
    };
    const Shape b_extents = extents(batches.b, product.k, product.n);
    WeightedTensors tensors{{extents(batches.a, product.m, product.k), a, a},
                            {b_extents, b, chain.any_or(rhs, b_extents, b)},
                            {extents(full, product.m, product.n), c, c},
                            1 << (b_extents.size() - 1)};
    take_named_layouts(chain, call, tensors);
    Attributes made = attributes_of(chain, call, tensors);
    const Tensor* bias = call.params.has("add_bias") ? &call.inputs[2] : nullptr;
    if (bias != nullptr) made.arguments[DNNL_ARG_BIAS] = view(*bias);
    const auto matmul = describe_with<dnnl::matmul>(
        made.attributes, tensors.data.wanted, tensors.weight.wanted,
        bias != nullptr ? stored(*bias) : dnnl::memory::desc(), tensors.output.wanted);
    if (call.pass == Pass::forward)
      return add_weighted_forward(chain, call, tensors, matmul, made.arguments);
    chain.add(matmul, {{DNNL_ARG_SRC, view(lhs, a)},
                       {DNNL_ARG_WEIGHTS, chain.input(view(rhs, b), matmul.weights_desc())},
                       {DNNL_ARG_DST, terms}});
    if (full != batches.result) add_summation(chain, terms, result);
  }
}

const Implementation kDot("dot", build_products<dot_products>);
const Implementation kBatchDot("batch_dot", build_products<batch_dot_products>);
const Implementation kMatmul("matmul", build_products<matmul_products>);

}  // namespace
}  // namespace opdiff::onednn
