// The findings in OpenBLAS of docs/findings.md, through CBLAS alone.

#include "timing.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void cblas_sgemm(int order, int transposes_a, int transposes_b, int m, int n, int k,
                            float alpha, const float* a, int a_stride, const float* b, int b_stride,
                            float beta, float* c, int c_stride);

int main() {
  constexpr int kRowMajor = 101;
  constexpr int kPlain = 111;
  constexpr int kTransposed = 112;
  const std::vector<float> a(1 << 18, 1);
  const std::vector<float> b(1 << 18, 1);
  std::vector<float> c(1 << 18);
  print_time("4x248 transposed times 248x4", [&] {
    cblas_sgemm(kRowMajor, kTransposed, kPlain, 4, 4, 248, 1, a.data(), 4, b.data(), 4, 0, c.data(),
                4);
  });
  print_time("64x2046 times 2046x3 transposed", [&] {
    cblas_sgemm(kRowMajor, kPlain, kTransposed, 64, 3, 2046, 1, a.data(), 2046, b.data(), 2046, 0,
                c.data(), 3);
  });
}
