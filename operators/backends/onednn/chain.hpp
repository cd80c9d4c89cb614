#pragma once

// A Chain is one prepared call in oneDNN: the primitives that a framework would run for it, in
// order, with their buffers. Each operator is a function that adds primitives to a chain.

#include <functional>
#include <oneapi/dnnl/dnnl.hpp>
#include <unordered_map>

#include "operators/backends/onednn/thread_pool.hpp"
#include "operators/core/layout.hpp"
#include "operators/sdk/backend.hpp"

#define OPDIFF_ONEDNN_FROM(major, minor) \
  (DNNL_VERSION_MAJOR * 100 + DNNL_VERSION_MINOR >= (major)*100 + (minor))

namespace opdiff::onednn {

using Arguments = std::unordered_map<int, dnnl::memory>;

[[noreturn]] void refuse_before(const std::string& release, const std::string& what);

dnnl::memory::data_type data_type(ElementType type);
const dnnl::engine& cpu_engine();

dnnl::memory::desc strided(ElementType type, const Shape& shape, const Shape& strides);
dnnl::memory::desc stored(const Tensor& tensor);

// These describe memory of the tensor's type and of any shape. plain() is row-major, and any()
// leaves the layout to the library.
dnnl::memory::desc plain(const Tensor& tensor, const Shape& shape);
dnnl::memory::desc any(const Tensor& tensor, const Shape& shape);

dnnl::memory::desc described(ElementType type, const Shape& shape, const Layout& layout);

// view() wraps a tensor of the call without copying it, under its own description or another.
dnnl::memory view(const Tensor& tensor);
dnnl::memory view(const Tensor& tensor, const dnnl::memory::desc& description);

class Chain : public Prepared {
 public:
  explicit Chain(const Call& call);

  bool lets_library_choose() const { return lets_library_choose_; }
  dnnl::memory::desc any_or(const Tensor& tensor, const Shape& shape,
                            const dnnl::memory::desc& given) const {
    return lets_library_choose_ ? any(tensor, shape) : given;
  }
  // Gives the layout that the case names in this attribute, if it does.
  dnnl::memory::desc named_or(const std::string& attribute, const Tensor& tensor,
                              const Shape& shape, const dnnl::memory::desc& usual) const;
  dnnl::prop_kind propagation() const { return propagation_; }

  // These give a tensor in the layout that a primitive wants. Where that takes a copy, upload() and
  // download() do the reordering, outside the timed call.
  dnnl::memory input(const dnnl::memory& tensor, const dnnl::memory::desc& wanted);
  dnnl::memory output(const dnnl::memory& tensor, const dnnl::memory::desc& wanted);

  // An output that a primitive adds to. upload() fills it from `before`.
  dnnl::memory accumulator(const dnnl::memory& tensor, const dnnl::memory::desc& wanted,
                           const dnnl::memory& before);
  // An input or output in a definite layout, copied by our own code, so that a fault of the
  // library's reorders cannot cancel itself. It also packs 4-bit integers.
  dnnl::memory laid_out(const Tensor& tensor, const Shape& shape, const Layout& layout);

  // Allocates memory that lives as long as the chain, with its pages already touched.
  dnnl::memory buffer(const dnnl::memory::desc& description);

  void add(const dnnl::primitive_desc_base& description, const Arguments& arguments);

  void add_step(const std::string& kernel, std::function<void(dnnl::stream&)> step);
  // Adds a step of plain C++, for work that oneDNN has no primitive for.
  void add_host_step(std::function<void()> step);

  // Runs the steps added so far, and takes them out of the timed call. This is how a backward
  // call gets the results of its forward pass.
  void run_as_preparation();

  void run() override;
  std::string kernel() const override;
  bool stops_with_process() const override { return true; }
  void evict_from_caches() override;
  bool copies_tensors() const override {
    return inputs_.size() + outputs_.size() + host_inputs_.size() + host_outputs_.size() > 0;
  }
  void upload() override;
  void download() override;
  void upload_for_check() override;
  bool refresh() override;

 private:
  struct Copy {
    dnnl::memory tensor;
    dnnl::memory own;
  };

  void reorder(dnnl::memory& from, dnnl::memory& to);
  void name_kernel(const std::string& kernel);

  Params params_;
  bool lets_library_choose_;
  dnnl::prop_kind propagation_;
  std::vector<Copy> inputs_;
  std::vector<Copy> outputs_;
  // Each copies inward if it is given true, and else outward.
  std::vector<std::function<void(bool)>> host_inputs_;
  std::vector<std::function<void(bool)>> host_outputs_;
  std::vector<std::function<void()>> preparations_;
  dnnl::stream stream_ = make_stream(cpu_engine());
  std::vector<dnnl::memory> buffers_;
  std::vector<std::function<void()>> steps_;
  std::vector<std::string> kernels_;
};

// Each operator's file holds one of these for each operator it runs.
using ChainBuilder = void (*)(Chain&, const Call&);
struct Implementation {
  Implementation(const std::string& op, ChainBuilder build);
};

// Throws Unsupported if there is none.
ChainBuilder find_implementation(const std::string& op);

}  // namespace opdiff::onednn
