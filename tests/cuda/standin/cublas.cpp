#include <cublasLt.h>

#include <algorithm>
#include <bit>
#include <map>

#include "tests/cuda/standin/machine.hpp"

struct cublasLtContext {
  int device;
};

namespace {

using opdiff::ElementType;
using opdiff::load_element;

constexpr std::uint64_t kNeededWorkspaceBytes = 4096;
constexpr std::uint64_t kAlgorithmMark = 7;

// Column-major.
struct Layout {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t leading;
  ElementType type;
  std::int32_t batch = 1;
  std::int64_t batch_stride = 0;

  std::int64_t span() const { return (batch - 1) * batch_stride + (columns - 1) * leading + rows; }
  std::int64_t at(std::int64_t index, std::int64_t row, std::int64_t column,
                  bool transposed) const {
    return index * batch_stride + (transposed ? row * leading + column : column * leading + row);
  }
};

struct Operation {
  bool uses_tf32;
  bool is_wide;
  std::int32_t transpose_a = CUBLAS_OP_N;
  std::int32_t transpose_b = CUBLAS_OP_N;
  std::uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void* bias = nullptr;
};

template <typename Value>
Value& inside(void* handle) {
  return *static_cast<Value*>(handle);
}

template <typename Handle, typename Value>
cublasStatus_t create(Handle* handle, const Value& value) {
  *handle = reinterpret_cast<Handle>(new Value(value));
  return CUBLAS_STATUS_SUCCESS;
}

template <typename Value>
cublasStatus_t destroy(void* handle) {
  delete static_cast<Value*>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t blas_status_of(bool is_valid) {
  return is_valid ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

template <typename Field>
cublasStatus_t assign(Field& field, const void* value, std::size_t bytes) {
  if (bytes == sizeof(Field)) field = *static_cast<const Field*>(value);
  return blas_status_of(bytes == sizeof(Field));
}

bool shapes_fit(const Operation& operation, const Layout& a, const Layout& b, const Layout& d) {
  const bool flips_a = operation.transpose_a == CUBLAS_OP_T;
  const bool flips_b = operation.transpose_b == CUBLAS_OP_T;
  return (flips_a ? a.columns : a.rows) == d.rows && (flips_b ? b.rows : b.columns) == d.columns &&
         (flips_a ? a.rows : a.columns) == (flips_b ? b.columns : b.rows) && a.batch == d.batch &&
         b.batch == d.batch && a.type == d.type && b.type == d.type &&
         operation.is_wide == (d.type == ElementType::f64) &&
         (!operation.uses_tf32 || d.type == ElementType::f32);
}

double as_factor(double value, bool uses_tf32) {
  return uses_tf32
             ? std::bit_cast<float>(
                   (std::bit_cast<std::uint32_t>(static_cast<float>(value)) + 0x1000U) & ~0x1FFFU)
             : value;
}

}  // namespace

const char* cublasLtGetStatusString(cublasStatus_t /*status*/) {
  return "an unsupported value or parameter was passed";
}

cublasStatus_t cublasLtGetProperty(libraryPropertyType /*type*/, int* value) {
  *value = 0;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  return create(handle, cublasLtContext{standin::machine().current});
}
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  return destroy<cublasLtContext>(handle);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type,
                                          std::uint64_t rows, std::uint64_t columns,
                                          std::int64_t leading) {
  const std::map<cudaDataType, ElementType> types = {{CUDA_R_32F, ElementType::f32},
                                                     {CUDA_R_64F, ElementType::f64},
                                                     {CUDA_R_16BF, ElementType::bf16},
                                                     {CUDA_R_16F, ElementType::f16}};
  const Layout made{static_cast<std::int64_t>(rows), static_cast<std::int64_t>(columns), leading,
                    types.at(type)};
  return leading >= made.rows ? create(layout, made) : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  return destroy<Layout>(layout);
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t attribute,
                                                const void* value, std::size_t bytes) {
  if (attribute == CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT)
    return assign(inside<Layout>(layout).batch, value, bytes);
  if (attribute != CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET) return CUBLAS_STATUS_INVALID_VALUE;
  return assign(inside<Layout>(layout).batch_stride, value, bytes);
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* operation,
                                        cublasComputeType_t compute, cudaDataType_t scale) {
  const bool uses_tf32 = compute == CUBLAS_COMPUTE_32F_FAST_TF32;
  const bool is_wide = compute == CUBLAS_COMPUTE_64F;
  return scale == (is_wide ? CUDA_R_64F : CUDA_R_32F) &&
                 (is_wide || uses_tf32 || compute == CUBLAS_COMPUTE_32F)
             ? create(operation, Operation{uses_tf32 && standin::allows_tf32(), is_wide})
             : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
  return destroy<Operation>(operation);
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t handle,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void* value, std::size_t bytes) {
  auto& operation = inside<Operation>(handle);
  if (attribute == CUBLASLT_MATMUL_DESC_TRANSA) return assign(operation.transpose_a, value, bytes);
  if (attribute == CUBLASLT_MATMUL_DESC_TRANSB) return assign(operation.transpose_b, value, bytes);
  if (attribute == CUBLASLT_MATMUL_DESC_EPILOGUE) return assign(operation.epilogue, value, bytes);
  if (attribute == CUBLASLT_MATMUL_DESC_BIAS_POINTER) return assign(operation.bias, value, bytes);
  return CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  return create(preference, std::uint64_t{0});
}
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return destroy<std::uint64_t>(preference);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void* value, std::size_t bytes) {
  if (attribute != CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES) return CUBLAS_STATUS_INVALID_VALUE;
  return assign(inside<std::uint64_t>(preference), value, bytes);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a,
    cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t /*c*/, cublasLtMatrixLayout_t d,
    cublasLtMatmulPreference_t preference, int wanted, cublasLtMatmulHeuristicResult_t* results,
    int* count) {
  *count = inside<std::uint64_t>(preference) >= kNeededWorkspaceBytes ? 1 : 0;
  results->algo.data[0] = kAlgorithmMark;
  const Layout& left = inside<Layout>(a);
  const bool has_unit_extent = std::min({left.rows, left.columns, inside<Layout>(d).columns}) == 1;
  if (inside<Operation>(operation).epilogue == CUBLASLT_EPILOGUE_BIAS && has_unit_extent)
    return CUBLAS_STATUS_INVALID_VALUE;
  return blas_status_of(wanted > 0 && handle->device == standin::machine().current &&
                        shapes_fit(inside<Operation>(operation), inside<Layout>(a),
                                   inside<Layout>(b), inside<Layout>(d)));
}

cublasStatus_t cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t* algorithm,
                                                    cublasLtMatmulAlgoConfigAttributes_t attribute,
                                                    void* value, std::size_t bytes,
                                                    std::size_t* written) {
  const bool is_shape = attribute == CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID ||
                        attribute == CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID;
  *written = is_shape ? sizeof(std::uint16_t) : sizeof(std::int32_t);
  if (bytes != *written) return CUBLAS_STATUS_INVALID_VALUE;
  if (is_shape) {
    inside<std::uint16_t>(value) = attribute == CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID ? 3 : 0;
  } else {
    inside<std::int32_t>(value) =
        attribute == CUBLASLT_ALGO_CONFIG_ID ? static_cast<std::int32_t>(algorithm->data[0]) : 1;
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t described,
                              const void* alpha, const void* a, cublasLtMatrixLayout_t a_layout,
                              const void* b, cublasLtMatrixLayout_t b_layout, const void* beta,
                              const void* c, cublasLtMatrixLayout_t c_layout, void* d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void* workspace,
                              std::size_t workspace_bytes, cudaStream_t stream) {
  const auto operation = inside<Operation>(described);
  const auto left = inside<Layout>(a_layout);
  const auto right = inside<Layout>(b_layout);
  const auto result = inside<Layout>(d_layout);
  const bool has_bias = operation.epilogue == CUBLASLT_EPILOGUE_BIAS;
  const bool flips_a = operation.transpose_a == CUBLAS_OP_T;
  const bool flips_b = operation.transpose_b == CUBLAS_OP_T;
  const ElementType type = result.type;
  const auto multiply = [=, scale = standin::factor_at(alpha, type),
                         kept = standin::factor_at(beta, type)] {
    for (std::int64_t cell = 0; cell < result.batch * result.columns * result.rows; ++cell) {
      const std::int64_t row = cell % result.rows;
      const std::int64_t column = cell / result.rows % result.columns;
      const std::int64_t index = cell / result.rows / result.columns;
      double sum = 0;
      for (std::int64_t p = 0; p < (flips_a ? left.rows : left.columns); ++p) {
        sum +=
            as_factor(load_element(type, a, left.at(index, row, p, flips_a)), operation.uses_tf32) *
            as_factor(load_element(type, b, right.at(index, p, column, flips_b)),
                      operation.uses_tf32);
      }
      const std::int64_t at = result.at(index, row, column, false);
      opdiff::store_element(type, d, at,
                            scale * sum + (kept == 0 ? 0 : kept * load_element(type, d, at)) +
                                (has_bias ? load_element(type, operation.bias, row) : 0));
    }
  };
  return blas_status_of(
      handle->device == standin::machine().current && algorithm->data[0] == kAlgorithmMark &&
      c == d && c_layout == d_layout && shapes_fit(operation, left, right, result) &&
      standin::holds(a, type, left.span()) && standin::holds(b, type, right.span()) &&
      standin::holds(d, type, result.span()) &&
      (!has_bias || standin::holds(operation.bias, type, result.rows)) &&
      workspace_bytes >= kNeededWorkspaceBytes &&
      standin::is_on_device(workspace, workspace_bytes) &&
      standin::enqueue(stream, "matmul", multiply));
}
