// dot, batch_dot and FullyConnected on any CBLAS: blas-worker LIBRARY
#include <algorithm>
#include <limits>

#include "operators/backends/blas/blas_library.hpp"
#include "operators/sdk/kernel_set.hpp"

namespace opdiff::blas {
namespace {

struct Factor {
  const float* data;
  Integer transpose;
  Integer row_length;  // as it is stored
  Integer batch_stride;
};

Factor factor_of(const Operand& operand, const float* data, Integer rows, Integer columns) {
  const bool transposed = is_stored_transposed(operand);
  return {data, transposed ? kTranspose : kNoTranspose, transposed ? rows : columns,
          rows * columns};
}

std::function<void()> multiplication(const BlasLibrary& blas, const Call& call,
                                     const Product& product, float* c) {
  if (std::max({product.batch, product.m * product.k, product.k * product.n,
                product.m * product.n}) > std::numeric_limits<int>::max()) {
    throw Unsupported("the blas backend takes matrices of under 2^31 elements");
  }
  const auto ones =
      std::make_shared<std::vector<float>>(product.a.input ? 0 : product.m * product.k, 1.0F);
  const Factor a = factor_of(
      product.a, product.a.input ? call.inputs.at(*product.a.input).floats() : ones->data(),
      product.m, product.k);
  const Factor b =
      factor_of(product.b, call.inputs.at(product.b.input.value()).floats(), product.k, product.n);
  const float* bias = product.bias ? call.inputs.at(*product.bias).floats() : nullptr;
  return [&blas, product, a, b, c, bias, keep_alive = ones] {
    const auto [m, n, k] = std::tuple(product.m, product.n, product.k);
    if (product.batch > 1 && blas.batch_sgemm != nullptr) {
      return blas.batch_sgemm(kRowMajor, a.transpose, b.transpose, m, n, k, 1, a.data, a.row_length,
                              a.batch_stride, b.data, b.row_length, b.batch_stride, 0, c, n, m * n,
                              product.batch);
    }
    for (Integer row = 0; bias != nullptr && row < m; ++row) std::copy_n(bias, n, c + row * n);
    for (Integer index = 0; index < product.batch; ++index) {
      blas.sgemm(kRowMajor, a.transpose, b.transpose, m, n, k, 1, a.data + index * a.batch_stride,
                 a.row_length, b.data + index * b.batch_stride, b.row_length,
                 bias == nullptr ? 0 : 1, c + index * m * n, n);
    }
  };
}

Kernel kernel_for(const BlasLibrary& blas, const Call& call, const std::vector<Product>& products) {
  std::vector<std::function<void()>> steps;
  for (std::size_t i = 0; i < products.size(); ++i)
    steps.push_back(multiplication(blas, call, products[i], call.outputs.at(i).floats()));
  const bool is_batched = products.front().batch > 1 && blas.batch_sgemm != nullptr;
  return {blas.architecture + (is_batched ? ":batch" : ""), [steps] {
            for (const auto& step : steps) step();
          }};
}

// The library is loaded for the greeting, which can then say why it cannot be.
class BlasBackend : public KernelSet {
 public:
  explicit BlasBackend(std::string path) : KernelSet({.backend = "BLAS"}), path_(std::move(path)) {
    add_products("dot", dot_products);
    add_products("batch_dot", batch_dot_products);
    add_products("FullyConnected", fully_connected_products);
  }

  BuildIdentity identify() override { return (blas_ = load_blas(path_)).identity; }
  void wake_threads() override { return_to_first_cpu(); }

 private:
  void add_products(const std::string& op,
                    std::vector<Product> (*products_of)(const Params&, Pass)) {
    for (const Pass pass : {Pass::forward, Pass::backward}) {
      add(op, pass, [this, products_of](const Call& call) {
        return kernel_for(blas_, call, products_of(call.params, call.pass));
      });
    }
  }

  std::string path_;
  BlasLibrary blas_;
};

}  // namespace
}  // namespace opdiff::blas

int main(int argc, char** argv) {
  opdiff::blas::BlasBackend backend(argc > 1 ? argv[1] : "");
  return opdiff::serve(backend);
}
