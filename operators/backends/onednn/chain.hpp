#pragma once

#include <functional>
#include <oneapi/dnnl/dnnl.hpp>
#include <unordered_map>

#include "operators/sdk/backend.hpp"

namespace opdiff::onednn {

using Arguments = std::unordered_map<int, dnnl::memory>;

const dnnl::engine& cpu_engine();

// Row-major, whatever the rank.
dnnl::memory::desc plain(const Shape& shape);

// A tensor of the call, under its own shape or another.
dnnl::memory view(const Tensor& tensor);
dnnl::memory view(const Tensor& tensor, const dnnl::memory::desc& description);

// One operator call as the primitives that a framework would run for it.
class Chain : public Prepared {
 public:
  // Memory that lives as long as the chain, with its pages already touched.
  dnnl::memory buffer(const dnnl::memory::desc& description);

  void add(const dnnl::primitive_desc_base& description, const Arguments& arguments);

  // For the little that oneDNN has no primitive for.
  void add_host_step(std::function<void()> step);

  // Runs the steps added so far, and takes them out of the timed call. This is how a backward
  // call gets the results of its forward pass.
  void run_as_preparation();

  void run() override;
  std::string kernel() const override;
  bool stops_with_process() const override { return true; }
  void evict_from_caches() override;

 private:
  dnnl::stream stream_{cpu_engine()};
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
