#include "operators/backends/onednn/onednn_backend.hpp"

int main() {
  opdiff::onednn::OnednnBackend backend;
  return opdiff::serve(backend);
}
