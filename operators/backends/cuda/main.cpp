#include "operators/backends/cuda/cuda_backend.hpp"

int main() {
  opdiff::cuda::CudaBackend backend;
  return opdiff::serve(backend);
}
