#include "harness/workers/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "operators/core/text.hpp"
#include "operators/sdk/protocol.hpp"

namespace opdiff {
namespace {

// glibc raises its first two limits as a process ages, and until then a call may fault its results
// in. Its cache of small blocks holds on to the offcuts of aligned ones, so that a process cycles
// through one to six blocks for one result, by chance, and differs from the next by up to 30%.
constexpr const char* kSteadyHeap =
    "glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=1073741824";
// A script or a model makes many small blocks, and would be slowed.
constexpr const char* kNoSmallBlockCache = ":glibc.malloc.tcache_count=0";

bool user_sets_heap(const Build& build) {
  const auto is_setting = [](std::string_view name) {
    return name.starts_with("MALLOC_") || name.starts_with("GLIBC_TUNABLES");
  };
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (is_setting(*entry)) return true;
  }
  return std::ranges::any_of(build.spec.environment, is_setting, &NamedTexts::value_type::first);
}

}  // namespace

NamedTexts worker_environment(const Build& build, const std::vector<int>& cpus) {
  const std::size_t threads = cpus.size();
  NamedTexts environment = {{kProtocolVariable, std::to_string(kProtocolVersion)},
                            {kForkVariable, "1"},
                            {kDeviceVariable, build.spec.device},
                            {"OMP_NUM_THREADS", std::to_string(threads)}};
  // Where these are inherited, they would outrank the count that the run was given.
  for (const char* name :
       {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"}) {
    if (std::getenv(name) != nullptr) environment.emplace_back(name, std::to_string(threads));
  }
  if (build.needs_steady_heap && !user_sets_heap(build))
    environment.emplace_back("GLIBC_TUNABLES",
                             std::string(kSteadyHeap) +
                                 (files_of(build.spec.workload).empty() ? kNoSmallBlockCache : ""));
  if (build.binds_openmp_threads) {
    std::vector<std::string> places;
    places.reserve(cpus.size());
    for (const int cpu : cpus) places.push_back("{" + std::to_string(cpu) + "}");
    environment.insert(environment.end(),
                       {{"OMP_PROC_BIND", "close"}, {"OMP_PLACES", join(places, ",")}});
  }
  environment.insert(environment.end(), build.spec.environment.begin(),
                     build.spec.environment.end());
  return environment;
}

}  // namespace opdiff
