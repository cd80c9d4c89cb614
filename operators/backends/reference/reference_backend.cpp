#include "operators/backends/reference/reference_backend.hpp"

#include "operators/core/elements.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff {
namespace {

class ReferenceCall : public Prepared {
 public:
  ReferenceCall(const Operator& op, Call call) : op_(op), call_(std::move(call)) {}

  void run() override {
    std::vector<Values> inputs;
    inputs.reserve(call_.inputs.size());
    for (const Tensor& input : call_.inputs) {
      inputs.push_back(Elements(input.spec, input.data).widened());
    }
    const std::vector<Expected> results = evaluate_reference(op_, call_.params, call_.pass, inputs);
    for (std::size_t i = 0; i < results.size(); ++i) {
      store_values(call_.outputs.at(i).spec, call_.outputs.at(i).data, results[i].values);
    }
  }

  std::string kernel() const override { return "f64"; }

 private:
  const Operator& op_;
  Call call_;
};

}  // namespace

BuildIdentity ReferenceBackend::identify() {
  return {.backend = "reference", .version = OPDIFF_VERSION};
}

std::unique_ptr<Prepared> ReferenceBackend::prepare(const Call& call) {
  const Operator* op = find_operator(call.op);
  if (op == nullptr) throw Unsupported("the registry has no " + call.op);
  if (call.device != "cpu") throw Unsupported("reference runs on cpu, not on " + call.device);
  return std::make_unique<ReferenceCall>(*op, call);
}

}  // namespace opdiff
