// The forward calls that opdiff times, in one process, as other tools time them.
//
//   peer-program [--benchmark_...] DELAY CASE...    under Google Benchmark
//   peer-program calls SECONDS DELAY CASE...        a line a case, with each call's nanoseconds
//
// After each call it spins for DELAY times that call's time.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "operators/backends/onednn/onednn_backend.hpp"
#include "operators/core/case.hpp"
#include "operators/core/fill.hpp"
#include "operators/registry/registry.hpp"
#include "operators/sdk/timing_loop.hpp"

namespace opdiff {
namespace {

class Workload {
 public:
  explicit Workload(const std::string& text) {
    const CaseRequest request = parse_case(text);
    const Case resolved = resolve_case(*find_operator(request.op), request.params);
    const PassSignature& forward = resolved.passes.front();
    prepared_ = backend_.prepare({resolved.op, Pass::forward, resolved.params, "cpu",
                                  allocate(forward.inputs), allocate(forward.outputs)});
    prepared_->run();
  }

  void run() { prepared_->run(); }

  std::int64_t timed_run_ns(double delay) {
    const std::int64_t start_ns = now_ns();
    run();
    std::int64_t elapsed_ns = now_ns() - start_ns;
    const double wanted_ns = (1 + delay) * static_cast<double>(elapsed_ns);
    while (static_cast<double>(elapsed_ns) < wanted_ns) elapsed_ns = now_ns() - start_ns;
    return elapsed_ns;
  }

 private:
  std::vector<Tensor> allocate(const std::vector<TensorSpec>& specs) {
    constexpr std::size_t kPageBytes = 4096;
    std::vector<Tensor> tensors;
    for (const TensorSpec& spec : specs) {
      void* data = std::aligned_alloc(kPageBytes, (size_bytes(spec) / kPageBytes + 1) * kPageBytes);
      buffers_.emplace_back(data, std::free);
      fill_elements(spec, buffers_.size(), 0, {static_cast<std::byte*>(data), size_bytes(spec)});
      tensors.push_back({spec, data});
    }
    return tensors;
  }

  onednn::OnednnBackend backend_;
  std::vector<std::unique_ptr<void, void (*)(void*)>> buffers_;
  std::unique_ptr<Prepared> prepared_;
};

void print_calls(const std::string& text, double seconds, double delay) {
  Workload workload(text);
  std::vector<std::int64_t> calls_ns;
  const std::int64_t end_ns = now_ns() + static_cast<std::int64_t>(seconds * 1e9);
  while (now_ns() < end_ns) calls_ns.push_back(workload.timed_run_ns(delay));
  for (const std::int64_t ns : calls_ns) std::cout << ns << ' ';
  std::cout << '\n';
}

void register_benchmark(const std::string& text, double delay) {
  const auto workload = std::make_shared<Workload>(text);
  benchmark::RegisterBenchmark(text.c_str(), [workload, delay](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state) {
      if (delay > 0) {
        workload->timed_run_ns(delay);
      } else {
        workload->run();
      }
    }
  })->UseRealTime();
}

}  // namespace
}  // namespace opdiff

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "calls") {
    for (std::size_t i = 3; i < words.size(); ++i) {
      opdiff::print_calls(words[i], std::stod(words[1]), std::stod(words[2]));
    }
    return 0;
  }
  for (std::size_t i = 1; i < words.size(); ++i)
    opdiff::register_benchmark(words[i], std::stod(words[0]));
  benchmark::RunSpecifiedBenchmarks();
  benchmark::ClearRegisteredBenchmarks();
}
