#include "harness/builds/cuda.hpp"

#include <algorithm>
#include <cstdlib>

#include "harness/builds/places.hpp"
#include "harness/builds/releases.hpp"
#include "operators/core/case.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

// A family is cuDNN or cuBLAS. Each is several libraries and headers whose names start alike.
struct Family {
  std::string name;
  std::string main_library;
  std::string main_header;
};

const Family kCudnn{"cudnn", "libcudnn", "cudnn.h"};
const Family kCublas{"cublas", "libcublasLt", "cublasLt.h"};

struct Installation {
  Path main_library;
  std::vector<Path> libraries;
  std::vector<Path> headers;
};

struct Toolkit {
  Path root;
  Path runtime;
};

std::optional<Toolkit> toolkit_at(const Path& root) {
  const auto runtime = find_shared_library(library_folders(root), "libcudart");
  if (!runtime || !is_executable(root / "bin/nvcc")) return std::nullopt;
  return Toolkit{root, *runtime};
}

std::optional<Toolkit> find_toolkit(const Path& preferred) {
  if (auto toolkit = preferred.empty() ? std::nullopt : toolkit_at(preferred)) return toolkit;
  if (const Path home = environment_variable("CUDA_HOME"); !home.empty()) return toolkit_at(home);
  if (const auto nvcc = find_on_path("nvcc")) {
    if (auto toolkit = toolkit_at(std::filesystem::canonical(*nvcc).parent_path().parent_path()))
      return toolkit;
  }
  return toolkit_at("/usr/local/cuda");
}

std::optional<Installation> installation_at(const Path& prefix, const Family& family) {
  const auto library = find_shared_library(library_folders(prefix), family.main_library);
  if (!library) return std::nullopt;
  Installation found{*library, {}, {}};
  for (const Path& file : entries_of(library->parent_path())) {
    const std::string stem = library_stem(file);
    const bool is_member = stem == "lib" + family.name || stem == family.main_library ||
                           stem.starts_with("lib" + family.name + "_");
    if (is_member && file.filename() == stem + ".so" + library->extension().string())
      found.libraries.push_back(file);
  }
  // Debian keeps cuDNN's headers under the architecture's name.
  for (const Path& folder :
       {prefix / "include", prefix / "include" / library->parent_path().filename()}) {
    if (!path_exists(folder / family.main_header)) continue;
    for (const Path& file : entries_of(folder)) {
      if (file.filename().string().starts_with(family.name) && file.extension() == ".h")
        found.headers.push_back(file);
    }
    return found;
  }
  return std::nullopt;
}

// NVIDIA's wheels put each library into a folder of the package `nvidia`, or all into one.
std::optional<Installation> find_installation(std::vector<Path> prefixes,
                                              const std::vector<Path>& nvidia_packages,
                                              const Family& family) {
  for (const Path& package : nvidia_packages) {
    for (const Path& folder : entries_of(package)) prefixes.push_back(folder);
  }
  for (const Path& prefix : prefixes) {
    if (auto found = installation_at(prefix, family)) return found;
  }
  return std::nullopt;
}

std::optional<Installation> find_under(const Path& prefix, const Family& family) {
  std::vector<Path> packages = package_folders(prefix);
  for (Path& folder : packages) folder /= "nvidia";
  return find_installation({prefix}, packages, family);
}

std::optional<Installation> find_on_system(const Toolkit& toolkit, const Family& family) {
  if (auto found = find_installation({toolkit.root, "/usr/local", "/usr"}, {}, family))
    return found;
  return find_installation({}, python_package_folders("nvidia"), family);
}

std::string absence_remedy(const Family& family) {
  return "install it, or name a release as cuda@" + family.name +
         "=VERSION or a place as cuda:PATH";
}

// A library that the build does not name is taken from the system.
Installation choose_installation(const BuildSpec& spec, const Toolkit& toolkit,
                                 const Family& family) {
  const Params versions(parse_case("cuda:" + spec.version).params);
  std::optional<Installation> found;
  if (versions.has(family.name)) {
    const std::string major = toolkit.runtime.extension().string().substr(1);
    found = find_under(install_release(family.name + "-cu" + major, versions.text(family.name)),
                       family);
  } else {
    if (!spec.path.empty()) found = find_under(spec.path, family);
    if (!found) found = find_on_system(toolkit, family);
  }
  if (found) return *found;
  throw InputError("there is no " + family.main_library + ".so with its headers; " +
                   absence_remedy(family));
}

// cuDNN and cuBLAS open NVRTC by its name, and would get the first that the loader finds. The
// worker is linked against one, with its builtins: that of the cuDNN's own wheels, or else the
// toolkit's.
std::vector<Path> nvrtc_libraries(const Path& cudnn, const Toolkit& toolkit) {
  const Path packages = cudnn.parent_path().parent_path().parent_path();
  const std::string major = toolkit.runtime.extension().string().substr(1);
  std::vector<Path> folders = {cudnn.parent_path(), packages / "cuda_nvrtc/lib",
                               packages / ("cu" + major) / "lib", toolkit.runtime.parent_path()};
  std::erase_if(folders, [&](auto& each) { return !path_exists(each / ("libnvrtc.so." + major)); });
  if (folders.empty()) return {};
  std::vector<Path> libraries = {folders.front() / ("libnvrtc.so." + major)};
  if (const auto builtins = find_shared_library({folders.front()}, "libnvrtc-builtins"))
    libraries.push_back(*builtins);
  return libraries;
}

// The driver is detected by its device file, since asking it would load it into this process.
Condition diagnose_gpu() {
  if (std::getenv("OPDIFF_ASSUME_GPU") != nullptr) return {"GPU", "assumed"};
  if (path_exists("/dev/nvidiactl") || path_exists("/dev/dxg"))
    return {"GPU", "a driver is loaded"};
  return {"GPU", "no NVIDIA GPU with a driver",
          "use a machine that has one (for a container, docker run --gpus all)"};
}

Condition diagnose_toolkit(const std::optional<Toolkit>& toolkit) {
  if (toolkit) return {"toolkit", toolkit->root};
  return {"toolkit", "no CUDA toolkit",
          "install one, and put its nvcc on PATH or its folder in CUDA_HOME"};
}

void require_all(const std::vector<Condition>& needs) {
  std::vector<std::string> lacks;
  for (const Condition& need : needs) {
    if (!need.remedy.empty()) lacks.push_back(need.state + "; " + need.remedy);
  }
  if (!lacks.empty()) throw InputError("there is " + join(lacks, ". And there is "));
}

}  // namespace

std::string parse_cuda_versions(const std::string& text) {
  Params versions;
  for (const std::string& part : split(lower_case(text), ',')) {
    const std::vector<std::string> halves = split(part, '=');
    if (halves.size() != 2 || (halves[0] != kCudnn.name && halves[0] != kCublas.name) ||
        versions.has(halves[0])) {
      throw InputError("write it as cuda@cudnn=VERSION,cublas=VERSION, or with one of the two");
    }
    versions.set(halves[0], parse_version(halves[1]));
  }
  return format_case({"", versions.all()}).substr(1);
}

NativeLibrary find_cuda(const BuildSpec& spec) {
  const std::optional<Toolkit> found = find_toolkit(spec.path);
  require_all({diagnose_toolkit(found)});
  const Toolkit& toolkit = found.value();
  if (!spec.path.empty() && toolkit.root != spec.path && !find_under(spec.path, kCudnn) &&
      !find_under(spec.path, kCublas)) {
    throw InputError(spec.path.string() +
                     " holds no toolkit, cuDNN or cuBLAS; name a prefix with include and lib, or a "
                     "Python environment");
  }
  NativeLibrary native{.backend = "cuda",
                       .include_directories = {toolkit.root / "include"},
                       .header_directories = {},
                       .library = {},
                       .further_libraries = {toolkit.runtime},
                       .nvcc = toolkit.root / "bin/nvcc"};
  for (const Family* family : {&kCudnn, &kCublas}) {
    const Installation installation = choose_installation(spec, toolkit, *family);
    if (family == &kCudnn) native.library = std::filesystem::canonical(installation.main_library);
    native.further_libraries.insert(native.further_libraries.end(), installation.libraries.begin(),
                                    installation.libraries.end());
    native.chosen_headers.insert(native.chosen_headers.end(), installation.headers.begin(),
                                 installation.headers.end());
  }
  std::ranges::copy(nvrtc_libraries(native.library, toolkit),
                    std::back_inserter(native.further_libraries));
  return native;
}

std::function<Build()> locate_cuda(const BuildSpec& spec) {
  require_all({diagnose_gpu(), diagnose_toolkit(find_toolkit(spec.path))});
  return [spec, native = find_cuda(spec)] {
    return Build{.spec = spec,
                 .worker = compile_worker(spec.name, native),
                 .library = native.library,
                 .further_libraries = native.further_libraries,
                 .reports_release_version = false};
  };
}

std::vector<Condition> diagnose_cuda() {
  const std::optional<Toolkit> toolkit = find_toolkit({});
  std::vector<Condition> needs = {diagnose_gpu(), diagnose_toolkit(toolkit)};
  if (!toolkit) return needs;
  for (const Family* family : {&kCudnn, &kCublas}) {
    const auto found = find_on_system(*toolkit, *family);
    needs.push_back(found ? Condition{family->name, found->main_library}
                          : Condition{family->name, "not found", absence_remedy(*family)});
  }
  return needs;
}

}  // namespace opdiff
