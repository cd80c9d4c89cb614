// A Google Benchmark program whose first benchmark reports $NS nanoseconds an iteration.

#include <benchmark/benchmark.h>

#include <cstdio>
#include <cstdlib>

namespace {

void scripted(benchmark::State& state) {
  const char* ns = std::getenv("NS");
  while (state.KeepRunning())
    state.SetIterationTime(std::strtod(ns == nullptr ? "1e5" : ns, nullptr) / 1e9);
}

void refusing(benchmark::State& state) {
  state.SkipWithError("no data");
}

}  // namespace

int main(int count, char** arguments) {
  std::puts("A banner");
  benchmark::RegisterBenchmark("copy<std::pair<int, int*>>", scripted)
      ->Arg(8)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
  benchmark::RegisterBenchmark("refusing", refusing);
  benchmark::Initialize(&count, arguments);
  benchmark::RunSpecifiedBenchmarks();
}
