#pragma once

#include <cstdint>

#include "operators/sdk/backend.hpp"
#include "operators/sdk/own_process.hpp"

namespace opdiff::blas {

// Every integer is passed as 64 bits. In a register or a stack slot that also serves a library
// which reads 32, so one worker calls both kinds.
using Integer = std::int64_t;
constexpr Integer kRowMajor = 101;
constexpr Integer kNoTranspose = 111;
constexpr Integer kTranspose = 112;

using Sgemm = void(Integer order, Integer transpose_a, Integer transpose_b, Integer m, Integer n,
                   Integer k, float alpha, const float* a, Integer lda, const float* b, Integer ldb,
                   float beta, float* c, Integer ldc);
using BatchSgemm = void(Integer order, Integer transpose_a, Integer transpose_b, Integer m,
                        Integer n, Integer k, float alpha, const float* a, Integer lda,
                        Integer stride_a, const float* b, Integer ldb, Integer stride_b, float beta,
                        float* c, Integer ldc, Integer stride_c, Integer batch);

struct BlasLibrary {
  BuildIdentity identity;
  std::string architecture;  // that the library chose its kernels for
  Sgemm* sgemm = nullptr;
  BatchSgemm* batch_sgemm = nullptr;  // MKL's, which frameworks use; with others they loop
};

// Also starts the library's threads and pins them. Throws Unsupported.
BlasLibrary load_blas(const std::string& path);

}  // namespace opdiff::blas
