#include "operators/sdk/timing_loop.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>

#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

void make_calls(Prepared& prepared, Timing timing, std::int64_t calls) {
  for (std::int64_t call = 0; call < calls; ++call) {
    if (timing == Timing::end_to_end) prepared.upload();
    prepared.run();
    if (timing == Timing::end_to_end) prepared.download();
  }
}

// Spins from `from_ns` for at least that long, and gives the time it really took.
std::int64_t spin_ns(std::int64_t from_ns, double duration_ns) {
  std::int64_t spent_ns = 0;
  while (static_cast<double>(spent_ns) < duration_ns) spent_ns = now_ns() - from_ns;
  return spent_ns;
}

std::int64_t time_calls_ns(Prepared& prepared, const TimingRequest& request, std::int64_t calls) {
  std::optional<std::int64_t> device_ns;
  if (request.timing == Timing::kernel) device_ns = prepared.run_on_device_clock_ns(calls);
  const std::int64_t start_ns = now_ns();
  if (!device_ns) make_calls(prepared, request.timing, calls);
  const std::int64_t end_ns = now_ns();
  const std::int64_t elapsed_ns = device_ns.value_or(end_ns - start_ns);
  return elapsed_ns + spin_ns(end_ns, request.delay * static_cast<double>(elapsed_ns));
}

}  // namespace

Message timing_message(const TimingRequest& request) {
  return Message{"time"}
      .add("warmup", request.warmup_calls)
      .add("batches", request.batches)
      .add("calls", request.calls)
      .add("timing", name_of(request.timing))
      .add("cold", request.cold ? 1 : 0)
      .add("delay", format_real(request.delay));
}

TimingRequest timing_from(const Message& message) {
  return {message.integer("warmup"),    message.integer("batches"),
          message.integer("calls"),     parse_name<Timing>(message.text("timing"), "timing"),
          message.integer("cold") != 0, message.real("delay")};
}

std::int64_t now_ns() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count();
}

std::int64_t clock_tick_ns() {
  std::int64_t tick_ns = std::numeric_limits<std::int64_t>::max();
  for (int attempt = 0; attempt < 8; ++attempt) tick_ns = std::min(tick_ns, spin_ns(now_ns(), 1));
  return tick_ns;
}

std::vector<std::int64_t> time_batches_ns(Backend& backend, Prepared& prepared,
                                          const std::vector<Tensor>& tensors,
                                          const TimingRequest& request) {
  std::vector<std::int64_t> batches_ns(request.batches);
  backend.wake_threads();
  make_calls(prepared, request.timing, request.warmup_calls);
  for (std::int64_t& batch_ns : batches_ns) {
    if (!request.cold) {
      batch_ns = time_calls_ns(prepared, request, request.calls);
      continue;
    }
    for (std::int64_t call = 0; call < request.calls; ++call) {
      for (const Tensor& tensor : tensors) evict_from_caches(tensor.data, size_bytes(tensor.spec));
      prepared.evict_from_caches();
      backend.wake_threads();
      batch_ns += time_calls_ns(prepared, request, 1);
    }
  }
  return batches_ns;
}

}  // namespace opdiff
