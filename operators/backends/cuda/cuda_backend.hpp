#pragma once

#include <map>

#include "operators/backends/cuda/device.hpp"

namespace opdiff::cuda {

class CudaBackend : public Backend {
 public:
  BuildIdentity identify() override;
  std::unique_ptr<Prepared> prepare(const Call& call) override { return prepare_list({call}); }
  std::unique_ptr<Prepared> prepare_list(const std::vector<Call>& calls) override;
  bool takes_any_tensors() const override { return true; }
  void wake_threads() override;
  std::string disturbance() override;

 private:
  // "cuda" or "cuda:N". Makes its context on first use.
  Device& device_named(const std::string& name);

  std::map<int, Device> devices_;
};

}  // namespace opdiff::cuda
