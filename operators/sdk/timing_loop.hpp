#pragma once

// This is the loop in which a worker times batches of calls, and the request that controls it. It
// returns raw times; opdiff does all the statistics.

#include <cstdint>
#include <vector>

#include "operators/sdk/backend.hpp"
#include "operators/sdk/protocol.hpp"

namespace opdiff {

struct TimingRequest {
  std::int64_t warmup_calls = 0;
  std::int64_t batches = 1;
  std::int64_t calls = 1;  // in each batch
  Timing timing = Timing::call;
  bool cold = false;
  double delay = 0;  // for selftest: each batch also spins for this fraction of its own time
  // A sliced worker is stopped and continued. The inputs' file holds, at this offset, how long it
  // has been stopped for.
  std::optional<std::int64_t> stopped_offset = {};
  bool copies_code = false;  // before the warm-up; code_pages.hpp says why
};

Message timing_message(const TimingRequest& request);
TimingRequest timing_from(const Message& message);

std::int64_t now_ns();

// The smallest step of now_ns() that can be seen, which includes the cost of reading it.
std::int64_t clock_tick_ns();

// Runs the request and gives the total time of each batch.
std::vector<std::int64_t> time_batches_ns(Backend& backend, Prepared& prepared,
                                          const std::vector<Tensor>& tensors,
                                          const TimingRequest& request);

}  // namespace opdiff
