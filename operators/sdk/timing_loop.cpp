#include "operators/sdk/timing_loop.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>

#include "operators/core/enum_names.hpp"
#include "operators/sdk/code_pages.hpp"
#include "operators/sdk/mapping.hpp"

namespace opdiff {
namespace {

void make_calls(Prepared& prepared, Timing timing, std::int64_t calls) {
  for (std::int64_t call = 0; call < calls; ++call) {
    if (timing == Timing::end_to_end) prepared.upload();
    prepared.run();
    if (timing == Timing::end_to_end) prepared.download();
  }
}

// Leaves out the time for which the coordinator has stopped this process.
class RunningClock {
 public:
  explicit RunningClock(std::optional<std::int64_t> stopped_offset = {}) {
    if (stopped_offset) counter_.emplace(kInputsFd, *stopped_offset, sizeof(std::int64_t), false);
  }

  std::int64_t read_ns() const {
    if (!counter_) return now_ns();
    const auto* stopped_ns = static_cast<const volatile std::int64_t*>(counter_->data());
    // A stop between the two readings would count on one and not on the other.
    for (;;) {
      const std::int64_t before_ns = *stopped_ns;
      const std::int64_t wall_ns = now_ns();
      if (*stopped_ns == before_ns) return wall_ns - before_ns;
    }
  }

 private:
  std::optional<Mapping> counter_;
};

// Spins from `from_ns` for at least that long, and gives the time it really took.
std::int64_t spin_ns(const RunningClock& clock, std::int64_t from_ns, double duration_ns) {
  std::int64_t spent_ns = 0;
  while (static_cast<double>(spent_ns) < duration_ns) spent_ns = clock.read_ns() - from_ns;
  return spent_ns;
}

std::int64_t time_calls_ns(const RunningClock& clock, Prepared& prepared,
                           const TimingRequest& request, std::int64_t calls) {
  std::optional<std::int64_t> device_ns;
  if (request.timing == Timing::kernel) device_ns = prepared.run_on_device_clock_ns(calls);
  const std::int64_t start_ns = clock.read_ns();
  if (!device_ns) make_calls(prepared, request.timing, calls);
  const std::int64_t end_ns = clock.read_ns();
  const std::int64_t elapsed_ns = device_ns.value_or(end_ns - start_ns);
  return elapsed_ns + spin_ns(clock, end_ns, request.delay * static_cast<double>(elapsed_ns));
}

}  // namespace

Message timing_message(const TimingRequest& request) {
  Message message{"time"};
  message.add("warmup", request.warmup_calls)
      .add("batches", request.batches)
      .add("calls", request.calls)
      .add("timing", name_of(request.timing))
      .add("cold", request.cold ? 1 : 0)
      .add("delay", format_real(request.delay));
  if (request.stopped_offset) message.add("stopped", *request.stopped_offset);
  if (request.copies_code) message.add("copy_code", 1);
  return message;
}

TimingRequest timing_from(const Message& message) {
  return {message.integer("warmup"),
          message.integer("batches"),
          message.integer("calls"),
          parse_name<Timing>(message.text("timing"), "timing"),
          message.integer("cold") != 0,
          message.real("delay"),
          parse_integer(message.find("stopped").value_or("")),
          message.find("copy_code") == "1"};
}

std::int64_t now_ns() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count();
}

std::int64_t clock_tick_ns() {
  std::int64_t tick_ns = std::numeric_limits<std::int64_t>::max();
  for (int attempt = 0; attempt < 8; ++attempt)
    tick_ns = std::min(tick_ns, spin_ns(RunningClock(), now_ns(), 1));
  return tick_ns;
}

std::vector<std::int64_t> time_batches_ns(Backend& backend, Prepared& prepared,
                                          const std::vector<Tensor>& tensors,
                                          const TimingRequest& request) {
  std::vector<std::int64_t> batches_ns(request.batches);
  const RunningClock clock(request.stopped_offset);
  if (request.copies_code) {
    make_calls(prepared, request.timing, 1);
    copy_touched_code();
  }
  backend.wake_threads();
  make_calls(prepared, request.timing, request.warmup_calls);
  for (std::int64_t& batch_ns : batches_ns) {
    if (!request.cold) {
      batch_ns = time_calls_ns(clock, prepared, request, request.calls);
      continue;
    }
    for (std::int64_t call = 0; call < request.calls; ++call) {
      for (const Tensor& tensor : tensors) evict_from_caches(tensor.data, size_bytes(tensor.spec));
      prepared.evict_from_caches();
      backend.wake_threads();
      batch_ns += time_calls_ns(clock, prepared, request, 1);
    }
  }
  return batches_ns;
}

}  // namespace opdiff
