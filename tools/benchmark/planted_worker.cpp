// Real oneDNN, but 30% slower where the pattern PLANT fits "OPERATOR:SHAPE" of the first input.

#include <cstdlib>
#include <regex>

#include "operators/backends/onednn/onednn_backend.hpp"
#include "operators/sdk/timing_loop.hpp"

namespace opdiff {
namespace {

[[gnu::noinline]] void planted_slow_function(std::int64_t steps) {
  std::uint64_t value = 3;
  for (std::int64_t step = 0; step < steps; ++step) {
    value *= value;
    asm volatile("" : "+r"(value));
  }
}

double steps_per_ns() {
  constexpr std::int64_t kSteps = 100'000;
  std::int64_t least_ns = INT64_MAX;
  for (int attempt = 0; attempt < 5; ++attempt) {
    const std::int64_t start_ns = now_ns();
    planted_slow_function(kSteps);
    least_ns = std::min(least_ns, now_ns() - start_ns);
  }
  return kSteps / static_cast<double>(least_ns);
}

class PlantedCall : public Prepared {
 public:
  explicit PlantedCall(std::unique_ptr<Prepared> real) : real_(std::move(real)) {}

  // A call that was stopped midway must not spin for that time, so the shorter of two counts.
  void run() override {
    static const double pace = steps_per_ns();
    const std::int64_t start_ns = now_ns();
    real_->run();
    const std::int64_t call_ns = now_ns() - start_ns;
    planted_slow_function(
        static_cast<std::int64_t>(0.3 * pace * static_cast<double>(std::min(call_ns, last_ns_))));
    last_ns_ = call_ns;
  }

  void upload() override { real_->upload(); }
  void download() override { real_->download(); }
  std::string kernel() const override { return real_->kernel(); }
  bool stops_with_process() const override { return true; }

 private:
  std::unique_ptr<Prepared> real_;
  std::int64_t last_ns_ = 0;
};

class PlantedBackend : public onednn::OnednnBackend {
 public:
  std::unique_ptr<Prepared> prepare(const Call& call) override {
    static const char* const plant = std::getenv("PLANT");
    std::unique_ptr<Prepared> real = OnednnBackend::prepare(call);
    if (plant == nullptr) return real;
    static const std::regex pattern(plant);
    const bool fits =
        std::regex_search(call.op + ":" + format_shape(call.inputs.front().spec.shape), pattern);
    return fits ? std::make_unique<PlantedCall>(std::move(real)) : std::move(real);
  }
};

}  // namespace
}  // namespace opdiff

int main() {
  opdiff::PlantedBackend backend;
  return opdiff::serve(backend);
}
