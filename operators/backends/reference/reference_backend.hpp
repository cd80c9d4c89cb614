#pragma once

// This backend runs the operators' own f64 references and rounds their results. It serves for
// accuracy and for tests: its times include conversions and allocations, and say nothing of any
// library.

#include "operators/sdk/backend.hpp"

namespace opdiff {

class ReferenceBackend : public Backend {
 public:
  BuildIdentity identify() override;
  std::unique_ptr<Prepared> prepare(const Call& call) override;
  bool takes_any_tensors() const override { return true; }
  std::vector<std::string> attributes() const override { return {"*"}; }
};

}  // namespace opdiff
