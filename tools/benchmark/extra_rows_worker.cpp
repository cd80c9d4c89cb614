// A slowdown from real work: FullyConnected's forward pass multiplies EXTRA_ROWS_PERCENT more
// rows, by computing that share of them twice.

#include <cstdlib>

#include "operators/backends/onednn/onednn_backend.hpp"

namespace opdiff {
namespace {

class ExtraRowsBackend : public onednn::OnednnBackend {
 public:
  std::unique_ptr<Prepared> prepare_list(const std::vector<Call>& calls) override {
    const char* percent = std::getenv("EXTRA_ROWS_PERCENT");
    if (percent == nullptr) return OnednnBackend::prepare_list(calls);
    Call extra = calls.front();
    const Shape data = extra.params.shape("data");
    const std::int64_t rows = element_count(data) / data.back();
    extra.params.set("data", format_shape({rows * std::stoi(percent) / 100, data.back()}));
    return OnednnBackend::prepare_list({calls.front(), extra});
  }
};

}  // namespace
}  // namespace opdiff

int main() {
  opdiff::ExtraRowsBackend backend;
  return opdiff::serve(backend);
}
