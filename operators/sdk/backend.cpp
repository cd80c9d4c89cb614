#include "operators/sdk/backend.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <functional>

#include "operators/core/text.hpp"
#include "operators/sdk/protocol.hpp"

namespace opdiff {
namespace {

class PreparedList : public Prepared {
 public:
  PreparedList(Backend& backend, const std::vector<Call>& calls) {
    for (const Call& call : calls) {
      // Preparing a call may read its inputs, which the call before it writes.
      if (!steps_.empty()) {
        steps_.back()->run();
        steps_.back()->download();
      }
      steps_.push_back(backend.prepare(call));
      steps_.back()->upload();
    }
  }

  void run() override { for_each_step(&Prepared::run); }
  void upload() override { for_each_step(&Prepared::upload); }
  void download() override { for_each_step(&Prepared::download); }
  void upload_for_check() override { for_each_step(&Prepared::upload_for_check); }
  void download_for_check() override { for_each_step(&Prepared::download_for_check); }
  bool stops_with_process() const override {
    return std::all_of(steps_.begin(), steps_.end(), std::mem_fn(&Prepared::stops_with_process));
  }
  bool copies_tensors() const override {
    return std::any_of(steps_.begin(), steps_.end(), std::mem_fn(&Prepared::copies_tensors));
  }
  void evict_from_caches() override { for_each_step(&Prepared::evict_from_caches); }

  std::string kernel() const override {
    std::vector<std::string> kernels;
    kernels.reserve(steps_.size());
    for (const auto& step : steps_) kernels.push_back(step->kernel());
    return join(kernels, "; ");
  }

 private:
  void for_each_step(void (Prepared::*action)()) {
    for (const auto& step : steps_) ((*step).*action)();
  }

  std::vector<std::unique_ptr<Prepared>> steps_;
};

}  // namespace

std::unique_ptr<Prepared> Backend::prepare_list(const std::vector<Call>& calls) {
  if (calls.size() == 1) return prepare(calls.front());
  return std::make_unique<PreparedList>(*this, calls);
}

std::string build_device() {
  const char* name = std::getenv(kDeviceVariable);
  return name == nullptr ? "cpu" : name;
}

std::string file_holding(const void* address) {
  Dl_info place{};
  if (dladdr(address, &place) == 0 || place.dli_fname == nullptr) return {};
  std::error_code ignored;
  return std::filesystem::canonical(place.dli_fname, ignored);
}

}  // namespace opdiff
