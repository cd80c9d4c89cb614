#include "operators/backends/onednn/onednn_backend.hpp"

#include <dlfcn.h>
#include <oneapi/dnnl/dnnl_debug.h>
#include <sched.h>

#include "operators/backends/onednn/arm_isa.hpp"
#include "operators/backends/onednn/chain.hpp"

namespace opdiff::onednn {
namespace {

// OpenMP is reached through whichever runtime oneDNN brought. Compiling with -fopenmp would load a
// second one beside LLVM's or Intel's; all three export GNU's entry points.
template <typename Function>
Function* openmp_function(const char* name) {
  if (dnnl_version()->cpu_runtime != DNNL_RUNTIME_OMP) return nullptr;
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

int thread_count() {
  if (auto* max_threads = openmp_function<int()>("omp_get_max_threads")) return max_threads();
  // TBB sizes its pool by the affinity mask, and so does thread_pool.cpp.
  const unsigned runtime = dnnl_version()->cpu_runtime;
  cpu_set_t mask{};
  const bool uses_mask = (runtime == DNNL_RUNTIME_TBB || runtime == DNNL_RUNTIME_THREADPOOL) &&
                         sched_getaffinity(0, sizeof mask, &mask) == 0;
  return uses_mask ? CPU_COUNT(&mask) : 1;
}

std::string instruction_set() {
#if defined(__aarch64__)
  return arm_isa_name(dnnl_get_effective_cpu_isa());
#else
  const std::string name = dnnl_cpu_isa2str(dnnl_get_effective_cpu_isa());
  const std::string prefix = "cpu_isa_";
  return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
#endif
}

}  // namespace

BuildIdentity OnednnBackend::identify() {
  const dnnl_version_t* version = dnnl_version();
  BuildIdentity identity{.backend = "onednn",
                         .version = std::to_string(version->major) + "." +
                                    std::to_string(version->minor) + "." +
                                    std::to_string(version->patch),
                         .library = file_holding(version),
                         .threads = thread_count(),
                         .details = {{"isa", instruction_set()},
                                     {"threading", dnnl_runtime2str(version->cpu_runtime)},
                                     {"commit", version->hash}}};
  if (const void* openmp = openmp_function<void>("omp_get_max_threads")) {
    identity.details.emplace_back("openmp", file_holding(openmp));
  }
  return identity;
}

std::unique_ptr<Prepared> OnednnBackend::prepare(const Call& call) {
  if (call.device != "cpu") throw Unsupported("onednn runs on cpu, not on " + call.device);
  for (const Tensor& tensor : call.tensors())
    data_type(tensor.spec.type);  // refuses a type that oneDNN lacks
  auto chain = std::make_unique<Chain>(call);
  try {
    find_implementation(call.op)(*chain, call);
  } catch (const dnnl::error& error) {
    // oneDNN calls it an invalid argument where it takes no 4-bit tensor of that shape or for that
    // primitive, and where it rounds in no other type than f32.
    const bool may_refuse =
        call.params.is("weight_type", "s4") || call.params.is("weight_type", "u4") ||
        (call.params.is("act_type", "round") && call.type() != ElementType::f32);
    if (error.status != dnnl_unimplemented &&
        !(may_refuse && error.status == dnnl_invalid_arguments)) {
      throw std::runtime_error(std::string("oneDNN ") + error.what() + " (" +
                               dnnl_status2str(error.status) + ")");
    }
    // Newer releases append a paragraph of advice.
    const std::string message = error.what();
    throw Unsupported("oneDNN " + message.substr(0, message.find(". ")));
  }
  return chain;
}

void OnednnBackend::wake_threads() {
  using Task = void(void*);
  static auto* const parallel =
      openmp_function<void(Task*, void*, unsigned, unsigned)>("GOMP_parallel");
  if (parallel != nullptr) parallel([](void* /*unused*/) {}, nullptr, 0, 0);
  wake_pool();
}

}  // namespace opdiff::onednn
