// Real oneDNN with one of the faults that a gate must never pass. FAULT names it, and only dot has
// it. Slowdowns are real work: the primitive runs again.

#include <unistd.h>

#include <cstdlib>
#include <random>

#include "operators/backends/onednn/onednn_backend.hpp"

namespace opdiff {
namespace {

class FaultyCall : public Prepared {
 public:
  FaultyCall(std::unique_ptr<Prepared> real, float* output, std::string fault)
      : real_(std::move(real)), output_(output), fault_(std::move(fault)) {}

  void run() override {
    ++calls_;
    for (std::int64_t repeat = 0; repeat <= repeats(); ++repeat) real_->run();
    if (fault_ == "sleeping") usleep(100);
    if (fault_ == "late-crash" && calls_ > kLateCall) std::abort();
    if (fault_ == "late-wrong" && calls_ > kLateCall) *output_ += 1;
  }

  void upload() override { real_->upload(); }
  void download() override { real_->download(); }
  std::string kernel() const override { return real_->kernel(); }
  bool stops_with_process() const override { return true; }

 private:
  static constexpr std::int64_t kLateCall = 20;

  std::int64_t repeats() const {
    static const bool is_slow_process = std::random_device()() % 2 == 0;
    if (fault_ == "steady") return 1;
    if (fault_ == "occasional") return calls_ % 5 == 0 ? 2 : 0;
    if (fault_ == "two-mode") return is_slow_process ? 2 : 0;
    if (fault_ == "drifting") return calls_ / kLateCall;
    return fault_ == "costly" ? 10'000 : 0;
  }

  std::unique_ptr<Prepared> real_;
  float* output_;
  std::string fault_;
  std::int64_t calls_ = 0;
};

class FaultyBackend : public onednn::OnednnBackend {
 public:
  std::unique_ptr<Prepared> prepare_list(const std::vector<Call>& calls) override {
    const char* fault = std::getenv("FAULT");
    const Call& call = calls.front();
    return std::make_unique<FaultyCall>(OnednnBackend::prepare_list(calls),
                                        call.outputs.front().floats(),
                                        fault != nullptr && call.op == "dot" ? fault : "");
  }
};

}  // namespace
}  // namespace opdiff

int main() {
  opdiff::FaultyBackend backend;
  return opdiff::serve(backend);
}
