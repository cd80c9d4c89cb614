// The products on cuBLASLt, which unlike cublasSgemm names its algorithm.
//
// cuBLAS is column-major, and reads a row-major matrix as its transpose. So it is asked for
// C' = B' A', which leaves C row-major.
#include <algorithm>
#include <limits>
#include <utility>

#include "operators/backends/cuda/broadcasting.hpp"
#include "operators/core/broadcast.hpp"

namespace opdiff::cuda {
namespace {

using Layout = Owned<cublasLtMatrixLayout_t>;

// `rows` and `columns` are those of the stored matrix, as cuBLAS sees it.
Layout dense_layout(ElementType type, std::int64_t batch, std::int64_t batch_stride,
                    std::int64_t rows, std::int64_t columns) {
  Layout layout =
      make_owned("describe a matrix", cublasLtMatrixLayoutCreate, cublasLtMatrixLayoutDestroy,
                 nvidia_type(type).cuda, rows, columns, rows);
  if (batch == 1) return layout;
  const auto set = [&](cublasLtMatrixLayoutAttribute_t attribute, auto value) {
    check(cublasLtMatrixLayoutSetAttribute(layout.get(), attribute, &value, sizeof value),
          "describe a batch");
  };
  set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<std::int32_t>(batch));
  set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, batch_stride);
  return layout;
}

struct Matmul {
  Owned<cublasLtMatmulDesc_t> operation;
  Layout b;
  Layout a;
  Layout c;
};

Matmul describe_matmul(const CallBuilder& builder, const Product& product, ElementType c_type) {
  const bool flips_a = is_stored_transposed(product.a);
  const bool flips_b = is_stored_transposed(product.b);
  const ElementType b_type = builder.input_type(product.b.input.value());
  const ElementType a_type = product.a.input ? builder.input_type(*product.a.input) : b_type;
  const NvidiaType sums = nvidia_type(info_of(c_type).accumulator);
  Matmul matmul{
      make_owned("describe a product", cublasLtMatmulDescCreate, cublasLtMatmulDescDestroy,
                 builder.allows_tf32() ? CUBLAS_COMPUTE_32F_FAST_TF32 : sums.compute, sums.cuda),
      dense_layout(b_type, product.batch, product.b.batch_stride, flips_b ? product.k : product.n,
                   flips_b ? product.n : product.k),
      dense_layout(a_type, product.batch, product.a.batch_stride, flips_a ? product.m : product.k,
                   flips_a ? product.k : product.m),
      dense_layout(c_type, product.batch, product.m * product.n, product.n, product.m)};
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
    check(cublasLtMatmulDescSetAttribute(matmul.operation.get(), attribute, &value, sizeof value),
          "describe a product");
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, std::int32_t{flips_b ? CUBLAS_OP_T : CUBLAS_OP_N});
  set(CUBLASLT_MATMUL_DESC_TRANSB, std::int32_t{flips_a ? CUBLAS_OP_T : CUBLAS_OP_N});
  if (product.bias) {
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, std::uint32_t{CUBLASLT_EPILOGUE_BIAS});
    set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, static_cast<const void*>(builder.input(*product.bias)));
  }
  return matmul;
}

// Takes the heuristic's first choice, as frameworks do. Timing candidates would let two processes
// of one build choose differently.
cublasLtMatmulAlgo_t choose_algorithm(const Device& device, const Matmul& matmul) {
  const auto preference = make_owned("state a preference", cublasLtMatmulPreferenceCreate,
                                     cublasLtMatmulPreferenceDestroy);
  const std::uint64_t workspace_bytes = kWorkspaceBytes;
  check(cublasLtMatmulPreferenceSetAttribute(preference.get(),
                                             CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                             &workspace_bytes, sizeof workspace_bytes),
        "state a preference");
  cublasLtMatmulHeuristicResult_t best{};
  int count = 0;
  check(cublasLtMatmulAlgoGetHeuristic(device.cublas(), matmul.operation.get(), matmul.b.get(),
                                       matmul.a.get(), matmul.c.get(), matmul.c.get(),
                                       preference.get(), 1, &best, &count),
        "choose an algorithm");
  if (count == 0) throw Unsupported("cuBLAS has no algorithm for this product");
  return best.algo;
}

// cuBLAS insists on each setting's own width.
template <typename Value>
std::string setting_of(const cublasLtMatmulAlgo_t& algorithm,
                       cublasLtMatmulAlgoConfigAttributes_t attribute) {
  Value value = 0;
  std::size_t written = 0;
  check(cublasLtMatmulAlgoConfigGetAttribute(&algorithm, attribute, &value, sizeof value, &written),
        "name an algorithm");
  return std::to_string(value);
}

std::string algorithm_name(const cublasLtMatmulAlgo_t& algorithm) {
  const auto wide = [&](auto attribute) { return setting_of<std::int32_t>(algorithm, attribute); };
  const auto shape = [&](auto attribute) {
    return setting_of<std::uint16_t>(algorithm, attribute);
  };
  const auto unless_zero = [](const char* name, const std::string& value) {
    return value == "0" ? "" : name + value;
  };
  return "cublasLt:algo" + wide(CUBLASLT_ALGO_CONFIG_ID) + ":tile" +
         wide(CUBLASLT_ALGO_CONFIG_TILE_ID) + ":stages" + wide(CUBLASLT_ALGO_CONFIG_STAGES_ID) +
         ":splitk" + wide(CUBLASLT_ALGO_CONFIG_SPLITK_NUM) +
         unless_zero(":reduction", wide(CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME)) +
         unless_zero(":swizzle", wide(CUBLASLT_ALGO_CONFIG_CTA_SWIZZLING)) +
         unless_zero(":option", wide(CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION)) +
         unless_zero(":inner", shape(CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID)) +
         unless_zero(":cluster", shape(CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID));
}

struct Matrices {
  const float* a;
  const float* b;
  float* c;
  ElementType c_type;
};

// Computes c = a b + kept c.
void add_matmul(const CallBuilder& builder, const Product& product, const Matrices& of,
                double kept) {
  const Matmul matmul = describe_matmul(builder, product, of.c_type);
  const cublasLtMatmulAlgo_t algorithm = choose_algorithm(builder.device, matmul);
  builder.add(algorithm_name(algorithm),
              [=, one = builder.one(), beta = Factor(of.c_type, kept), &device = builder.device] {
                check(cublasLtMatmul(device.cublas(), matmul.operation.get(), one.get(), of.b,
                                     matmul.b.get(), of.a, matmul.a.get(), beta.get(), of.c,
                                     matmul.c.get(), of.c, matmul.c.get(), &algorithm,
                                     device.workspace(), kWorkspaceBytes, device.stream()),
                      "multiply");
              });
}

// cuBLASLt's heuristic fails for a bias where an extent is 1. As in PyTorch, the result then starts
// as copies of the bias, which here are its product with a column of ones.
void add_product(const CallBuilder& builder, Product product, const Matrices& of) {
  if (!product.bias || std::min({product.m, product.n, product.k}) > 1)
    return add_matmul(builder, product, of, 0);
  const std::size_t bias = std::exchange(product.bias, std::nullopt).value_or(0);
  const Product copies{.m = product.batch * product.m, .n = product.n, .a = {}, .b = {bias}};
  add_matmul(builder, copies,
             {builder.ones(copies.m, of.c_type), builder.input(bias), of.c, of.c_type}, 0);
  add_matmul(builder, product, of, 1);
}

Shape with_matrix(Shape batches, std::int64_t elements) {
  batches.push_back(elements);
  return batches;
}

// cuBLAS has one batch axis, with one stride. That is 0 for a single matrix; a factor that is
// stretched along only some axes is copied out.
float* stretched(const CallBuilder& builder, float* data, Operand& operand, const Shape& own,
                 const Shape& full) {
  if (own == full) return data;
  if (element_count(own) == 1) {
    operand.batch_stride = 0;
    return data;
  }
  const Shape shape = with_matrix(full, operand.batch_stride);
  const View copy{builder.scratch(element_count(shape), ElementType::f32), shape};
  add_multiplication(builder, {data, with_matrix(own, operand.batch_stride)}, {}, copy);
  return copy.data;
}

template <auto products_of>
void build_products(const CallBuilder& builder) {
  std::size_t index = 0;
  for (Product product : products_of(builder.call.params, builder.call.pass)) {
    const Shape batch = {product.batch};
    const Batches batches = product.broadcast.value_or(Batches{batch, batch, batch});
    const Shape full = broadcast_shape(batches.a, batches.b).value();
    product.batch = element_count(full);
    const double largest =
        static_cast<double>(product.batch) *
        static_cast<double>(
            std::max({product.m * product.k, product.k * product.n, product.m * product.n}));
    if (batches.a != batches.b && largest > std::numeric_limits<int>::max())
      throw Unsupported("the cuda backend broadcasts to under 2^31 elements");
    float* a = product.a.input ? builder.input(*product.a.input)
                               : builder.ones(product.m * product.k,
                                              builder.input_type(product.b.input.value()));
    a = stretched(builder, a, product.a, batches.a, full);
    const float* b =
        stretched(builder, builder.input(product.b.input.value()), product.b, batches.b, full);
    const ElementType type = builder.call.outputs.at(index).spec.type;
    const View result{builder.output(index++), with_matrix(batches.result, product.m * product.n)};
    float* c = full == batches.result
                   ? result.data
                   : builder.scratch(product.batch * product.m * product.n, type);
    add_product(builder, product, {a, b, c, type});
    if (c != result.data)
      add_summed_products(builder, {c, with_matrix(full, product.m * product.n)}, {}, result);
  }
}

const Implementation kDot("dot", build_products<dot_products>);
const Implementation kBatchDot("batch_dot", build_products<batch_dot_products>);
const Implementation kMatmul("matmul", build_products<matmul_products>);
const Implementation kFullyConnected("FullyConnected", build_products<fully_connected_products>);

}  // namespace
}  // namespace opdiff::cuda
