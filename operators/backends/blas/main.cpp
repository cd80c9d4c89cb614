// The worker for any CBLAS library: blas-worker LIBRARY. It runs the matrix products, and add_n.
#include <algorithm>
#include <limits>

#include "operators/backends/blas/blas_library.hpp"
#include "operators/sdk/kernel_set.hpp"

namespace opdiff::blas {
namespace {

template <typename Real>
struct Factor {
  const Real* data;
  Integer transpose;
  Integer row_length;  // as it is stored
  Integer batch_stride;
};

template <typename Real>
Factor<Real> factor_of(const Operand& operand, const Real* data, Integer rows, Integer columns) {
  const bool transposed = is_stored_transposed(operand);
  return {data, transposed ? kTranspose : kNoTranspose, transposed ? rows : columns,
          rows * columns};
}

template <typename Real>
struct GemmCall {
  const Real* a;
  const Real* b;
  Real* result;
  bool adds;  // to a bias, or to an earlier pair's product
};

template <typename Real>
bool is_batched(const Routines<Real>& blas, const Product& product) {
  const auto& batches = product.broadcast;
  return product.batch > 1 && blas.batch_gemm != nullptr &&
         (!batches || (batches->a == batches->b && batches->a == batches->result));
}

template <typename Real>
std::function<void()> multiplication(const Routines<Real>& blas, const Call& call,
                                     const Product& product, Real* c) {
  if (std::max({product.batch, product.m * product.k, product.k * product.n,
                product.m * product.n}) > std::numeric_limits<int>::max()) {
    throw Unsupported("the blas backend takes matrices of under 2^31 elements");
  }
  const auto ones =
      std::make_shared<std::vector<Real>>(product.a.input ? 0 : product.m * product.k, 1);
  const Factor a = factor_of<Real>(
      product.a, product.a.input ? call.inputs.at(*product.a.input).as<Real>() : ones->data(),
      product.m, product.k);
  const Factor b = factor_of<Real>(product.b, call.inputs.at(product.b.input.value()).as<Real>(),
                                   product.k, product.n);
  const Real* bias = product.bias ? call.inputs.at(*product.bias).as<Real>() : nullptr;
  std::vector<GemmCall<Real>> pairs;
  std::vector<bool> is_begun(product.batch, bias != nullptr);
  for_each_pair(product, [&](std::int64_t index, std::int64_t of_a, std::int64_t of_b) {
    pairs.push_back({a.data + of_a * a.batch_stride, b.data + of_b * b.batch_stride,
                     c + index * product.m * product.n, is_begun[index]});
    is_begun[index] = true;
  });
  return [&blas, product, a, b, c, bias, pairs, is_one_call = is_batched(blas, product),
          keep_alive = ones] {
    const auto [m, n, k] = std::tuple(product.m, product.n, product.k);
    if (is_one_call) {
      return blas.batch_gemm(kRowMajor, a.transpose, b.transpose, m, n, k, 1, a.data, a.row_length,
                             a.batch_stride, b.data, b.row_length, b.batch_stride, 0, c, n, m * n,
                             product.batch);
    }
    for (Integer row = 0; bias != nullptr && row < m; ++row) std::copy_n(bias, n, c + row * n);
    for (const GemmCall<Real>& pair : pairs) {
      blas.gemm(kRowMajor, a.transpose, b.transpose, m, n, k, 1, pair.a, a.row_length, pair.b,
                b.row_length, pair.adds ? 1 : 0, pair.result, n);
    }
  };
}

template <typename Real>
Kernel kernel_for(const Routines<Real>& blas, const std::string& architecture, const Call& call,
                  const std::vector<Product>& products) {
  if (blas.gemm == nullptr) throw Unsupported("the library has no cblas_dgemm");
  std::vector<std::function<void()>> steps;
  for (std::size_t i = 0; i < products.size(); ++i)
    steps.push_back(multiplication(blas, call, products[i], call.outputs.at(i).as<Real>()));
  return {architecture + (is_batched(blas, products.front()) ? ":batch" : ""), [steps] {
            for (const auto& step : steps) step();
          }};
}

template <typename Real>
Kernel addition(const Routines<Real>& blas, const Call& call) {
  const Integer count = element_count(call.outputs[0].spec.shape);
  if (blas.axpy == nullptr || count > std::numeric_limits<int>::max())
    throw Unsupported("the blas backend adds by the library's axpy, and under 2^31 elements");
  return {"axpy", [&blas, call, count] {
            Real* sum = call.outputs[0].as<Real>();
            std::copy_n(call.inputs[0].as<Real>(), count, sum);
            for (const Tensor& term : std::span(call.inputs).subspan(1))
              blas.axpy(count, 1, term.as<Real>(), 1, sum, 1);
          }};
}

// The library is loaded in identify(), so that a failure to load it reaches the user in place of
// `hello`.
class BlasBackend : public KernelSet {
 public:
  explicit BlasBackend(std::string path) : KernelSet({.backend = "BLAS"}), path_(std::move(path)) {
    add_products("dot", dot_products);
    add_products("batch_dot", batch_dot_products);
    add_products("matmul", matmul_products);
    add_products("FullyConnected", fully_connected_products);
    add_typed("add_n", Pass::forward,
              [](const auto& routines, const Call& call) { return addition(routines, call); });
  }

  BuildIdentity identify() override { return (blas_ = load_blas(path_)).identity; }
  void wake_threads() override { return_to_first_cpu(); }

 private:
  // Adds a kernel that `make` builds from the routines for the output's type.
  template <typename Make>
  void add_typed(const std::string& op, Pass pass, Make make) {
    const auto make_typed = [this, make](const Call& call) {
      switch (call.outputs.at(0).spec.type) {
        case ElementType::f32:
          return make(blas_.f32, call);
        case ElementType::f64:
          return make(blas_.f64, call);
        case ElementType::bf16:
        case ElementType::f16:
        case ElementType::s8:
        case ElementType::u8:
        case ElementType::s32:
        case ElementType::s4:
        case ElementType::u4:
          break;
      }
      throw Unsupported("CBLAS has only f32 and f64");
    };
    add(op, pass, make_typed, {ElementType::f32, ElementType::f64});
  }

  void add_products(const std::string& op,
                    std::vector<Product> (*products_of)(const Params&, Pass)) {
    for (const Pass pass : {Pass::forward, Pass::backward}) {
      add_typed(op, pass, [this, products_of](const auto& routines, const Call& call) {
        return kernel_for(routines, blas_.architecture, call, products_of(call.params, call.pass));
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
