#include "operators/backends/reference/reference_backend.hpp"

int main() {
  opdiff::ReferenceBackend backend;
  return opdiff::serve(backend);
}
