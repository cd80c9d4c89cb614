#pragma once

// This is the backend for oneDNN 2 and 3 on the CPU. opdiff compiles it once for each build,
// against that build's own headers.

#include "operators/sdk/backend.hpp"

namespace opdiff::onednn {

class OnednnBackend : public Backend {
 public:
  bool can_fork() const override { return true; }
  BuildIdentity identify() override;
  std::unique_ptr<Prepared> prepare(const Call& call) override;
  bool takes_any_tensors() const override { return true; }
  std::vector<std::string> attributes() const override { return {"*"}; }
  void wake_threads() override;
};

}  // namespace opdiff::onednn
