#include "harness/builds/ready_workers.hpp"

#include <cstdlib>

#include "harness/builds/places.hpp"
#include "harness/builds/releases.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

std::vector<std::string> blas_stems(const std::string& backend) {
  if (backend == "openblas") return {"libopenblas"};
  if (backend == "mkl") return {"libmkl_rt"};
  return {"libopenblas", "libmkl_rt", "libblis-mt", "libblis", "libcblas", "libblas"};
}

std::optional<Path> find_blas_in(const Path& prefix, const std::string& backend) {
  for (const std::string& stem : blas_stems(backend)) {
    if (auto library = find_shared_library(library_folders(prefix), stem)) return library;
  }
  return std::nullopt;
}

std::optional<Path> find_system_blas(const std::string& backend) {
  std::vector<Path> prefixes = system_prefixes();
  if (const char* root = std::getenv("MKLROOT"); root != nullptr && backend == "mkl")
    prefixes.insert(prefixes.begin(), root);
  for (const Path& prefix : prefixes) {
    if (auto library = find_blas_in(prefix, backend)) return library;
  }
  return std::nullopt;
}

std::string system_blas_remedy(const std::string& backend) {
  return (backend == "mkl" ? "set MKLROOT" : "install it (sudo apt-get install libopenblas0)") +
         (", or name a release as " + backend + "@VERSION");
}

Path find_blas(const BuildSpec& spec) {
  if (std::filesystem::is_regular_file(spec.path)) return spec.path;
  const Path prefix =
      spec.version.empty() ? spec.path : install_release(spec.backend, spec.version);
  if (auto library =
          prefix.empty() ? find_system_blas(spec.backend) : find_blas_in(prefix, spec.backend))
    return *library;
  const std::string missing = "there is no " + join(blas_stems(spec.backend), ".so or ") + ".so ";
  if (prefix.empty())
    throw InputError(missing + "on this system; " + system_blas_remedy(spec.backend));
  throw InputError(missing + "in " + prefix.string() + "; name the library's file or its prefix");
}

Path find_mxnet(const BuildSpec& spec) {
  if (std::filesystem::is_regular_file(spec.path)) return spec.path;
  const Path prefix =
      spec.version.empty() ? spec.path : install_release(spec.backend, spec.version);
  std::vector<Path> folders;
  if (prefix.empty()) {
    folders = python_package_folders("mxnet");
  } else {
    folders = library_folders(prefix);
    folders.push_back(prefix / "build");
    for (const Path& packages : package_folders(prefix)) folders.push_back(packages / "mxnet");
  }
  if (auto library = find_shared_library(folders, "libmxnet")) return *library;
  if (prefix.empty())
    throw InputError(
        "the python3 on PATH has no mxnet; name a release as mxnet@VERSION, or a library as "
        "mxnet:PATH");
  throw InputError("there is no libmxnet.so in " + prefix.string() +
                   "; name that file, its build tree or its Python environment");
}

// The worker is given the path as it was found: a library looks for its companions beside it.
Build build_that_loads(const BuildSpec& spec, const std::string& worker, const Path& library) {
  return {.spec = spec,
          .worker = libexec_directory() / worker,
          .library = std::filesystem::canonical(library),
          .worker_arguments = {library}};
}

}  // namespace

std::function<Build()> locate_blas(const BuildSpec& spec) {
  Build build = build_that_loads(spec, "blas-worker", find_blas(spec));
  build.reports_release_version = spec.backend != "mkl";
  build.must_report_backend = spec.backend != "blas";
  return [build] { return build; };
}

std::vector<Condition> diagnose_blas(const std::string& backend) {
  if (const auto library = find_system_blas(backend)) return {{"system library", *library}};
  return {{"system library", "not found", system_blas_remedy(backend)}};
}

std::function<Build()> locate_mxnet(const BuildSpec& spec) {
  Build build = build_that_loads(spec, "mxnet-worker", find_mxnet(spec));
  // The default engine hands each call to another thread and back, which is no part of an operator.
  build.spec.environment.insert(build.spec.environment.begin(),
                                {"MXNET_ENGINE_TYPE", "NaiveEngine"});
  return [build] { return build; };
}

}  // namespace opdiff
