#pragma once

// A plain timing loop, which shares no code with opdiff.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

template <typename Call>
void print_time(const char* finding, Call call) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> batches_us;
  for (int batch = 0; batch < 15; ++batch) {
    const auto start = Clock::now();
    int calls = 0;
    for (; Clock::now() - start < std::chrono::milliseconds(3); calls += 20) {
      for (int each = 0; each < 20; ++each) call();
    }
    batches_us.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count() /
                         calls);
  }
  std::ranges::sort(batches_us);
  std::printf("%s, us\t%.3g\n", finding, batches_us[batches_us.size() / 2]);
}
