#include "harness/builds/trust.hpp"

#include "harness/system/log.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

Path marker_of(const std::string& name) {
  return cache_directory() / "named-paths" / hash_text(name);
}

// A release of the catalogue and a build of opdiff.yaml are not the database's choice.
std::vector<std::string> names_of_code(const BuildSpec& spec) {
  std::vector<std::string> names = spec.workload.packages;
  for (const Path& file : files_of(spec.workload)) names.push_back(file);
  if (spec.name.starts_with(spec.backend + ":")) names.push_back(spec.path);
  if (spec.backend == "python" && !spec.version.empty()) names.push_back(spec.name);
  return names;
}

}  // namespace

void remember_as_named(const BuildSpec& spec) {
  for (const std::string& name : names_of_code(spec)) {
    try {
      lock_file(marker_of(name));  // which makes the file
    } catch (const std::exception& error) {
      log_detail(std::string("the cache cannot remember this build: ") + error.what());
    }
  }
}

bool was_named(const Path& path) {
  return path_exists(marker_of(path));
}

void require_named_before(const BuildSpec& spec) {
  for (const std::string& name : names_of_code(spec)) {
    if (path_exists(marker_of(name))) continue;
    throw InputError("the stored run names " + in_quotes(name) +
                     ", which has not been used on this machine; if you trust it, run the "
                     "comparison here once, as 'opdiff report' prints it");
  }
}

bool chooses_kernels(const std::string& variable) {
  const bool is_onednns = variable.starts_with("DNNL_") || variable.starts_with("ONEDNN_");
  return (is_onednns &&
          (variable.ends_with("_MAX_CPU_ISA") || variable.ends_with("_CPU_ISA_HINTS") ||
           variable.ends_with("_FPMATH_MODE"))) ||
         variable == "ATEN_CPU_CAPABILITY" || variable == "OPENBLAS_CORETYPE" ||
         variable == "MKL_ENABLE_INSTRUCTIONS";
}

}  // namespace opdiff
