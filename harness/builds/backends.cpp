#include "harness/builds/backends.hpp"

#include "harness/builds/onednn.hpp"
#include "operators/core/error.hpp"

namespace opdiff {
namespace {

bool is_executable(const Path& path) {
  return access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path);
}

Path reference_worker() {
  return libexec_directory() / "reference-worker";
}

std::function<Build()> locate_executable(const BuildSpec& spec, const Path& worker) {
  if (!is_executable(worker)) {
    throw InputError(worker.string() +
                     " is not an executable file; name the worker program itself");
  }
  return [=] { return Build{spec, worker, {}}; };
}

std::vector<Condition> diagnose_reference() {
  if (is_executable(reference_worker())) return {{"worker", "ready"}};
  return {{"worker", reference_worker().string() + " is missing", "build or install opdiff again"}};
}

}  // namespace

const std::vector<BackendEntry>& backends() {
  static const std::vector<BackendEntry> all = {
      {"onednn", "oneDNN 2.3 and later, on the CPU", "onednn, onednn@VERSION or onednn:PATH",
       " @:", locate_onednn, diagnose_onednn},
      {"reference", "opdiff's own f64 loops: exact, and slow", "reference", " ",
       [](const BuildSpec& spec) { return locate_executable(spec, reference_worker()); },
       diagnose_reference},
      {"worker", "Your own executable that speaks the worker protocol", "worker:PATH", ":",
       [](const BuildSpec& spec) { return locate_executable(spec, spec.path); },
       [] { return std::vector<Condition>(); }},
  };
  return all;
}

}  // namespace opdiff
