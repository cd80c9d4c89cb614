#include "operators/sdk/call_list.hpp"

#include <algorithm>
#include <functional>

#include "operators/core/error.hpp"
#include "operators/core/text.hpp"
#include "operators/sdk/timing_loop.hpp"

namespace opdiff {

CallList::CallList(Backend& backend, std::vector<Call> calls)
    : backend_(backend), calls_(std::move(calls)) {
  for (const Call& call : calls_) {
    // Preparing a call may read its inputs, which the call before it writes.
    if (!prepared_.empty()) {
      prepared_.back()->run();
      prepared_.back()->download();
    }
    prepared_.emplace_back(backend.prepare(call))->upload();
  }
}

std::vector<std::int64_t> CallList::step(std::int64_t first, std::int64_t count, Timing timing) {
  if (first < 0 || count < 0 || first + count > std::ssize(calls_))
    throw InputError("'step' names calls that the program lacks");
  std::vector<std::int64_t> times_ns;
  for (std::int64_t index = first; index < first + count; ++index) {
    std::unique_ptr<Prepared>& call = prepared_[index];
    if (!call->refresh()) {
      call.reset();
      call = backend_.prepare(calls_[index]);
      call->upload();
    }
    times_ns.push_back(time_batches_ns(backend_, *call, {}, {.timing = timing}).front());
    call->download();
  }
  return times_ns;
}

void CallList::upload_for_check() {
  if (!copies_tensors()) return for_each(&Prepared::upload_for_check);
  for (const auto& call : prepared_) {
    call->upload_for_check();
    if (call == prepared_.back()) break;
    call->run();
    call->download();
  }
}

bool CallList::stops_with_process() const {
  return std::all_of(prepared_.begin(), prepared_.end(),
                     std::mem_fn(&Prepared::stops_with_process));
}

bool CallList::copies_tensors() const {
  return std::any_of(prepared_.begin(), prepared_.end(), std::mem_fn(&Prepared::copies_tensors));
}

std::string CallList::kernel() const {
  std::vector<std::string> kernels;
  for (const auto& call : prepared_) {
    if (std::count(kernels.begin(), kernels.end(), call->kernel()) == 0)
      kernels.push_back(call->kernel());
  }
  return join(kernels, "; ");
}

void CallList::for_each(void (Prepared::*action)()) {
  for (const auto& call : prepared_) ((*call).*action)();
}

}  // namespace opdiff
