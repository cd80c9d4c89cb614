#include "operators/sdk/kernel_set.hpp"

#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

class PreparedKernel : public Prepared {
 public:
  explicit PreparedKernel(Kernel kernel) : kernel_(std::move(kernel)) {}

  void run() override { kernel_.run(); }
  std::string kernel() const override { return kernel_.name; }
  bool stops_with_process() const override { return true; }

 private:
  Kernel kernel_;
};

}  // namespace

void KernelSet::add(const std::string& op, Pass pass, KernelMaker make,
                    std::vector<ElementType> types) {
  makers_[{lower_case(op), pass}] = {std::move(make), std::move(types)};
}

std::unique_ptr<Prepared> KernelSet::prepare(const Call& call) {
  if (call.device != "cpu")
    throw Unsupported(identity_.backend + " runs on cpu, not on " + call.device);
  const auto found = makers_.find({lower_case(call.op), call.pass});
  if (found == makers_.end())
    throw Unsupported(identity_.backend + " has no " + name_of(call.pass) + " " + call.op);
  require_plain(call, found->second.types);
  return std::make_unique<PreparedKernel>(found->second.make(call));
}

}  // namespace opdiff
