#include "harness/builds/onednn.hpp"

#include "harness/builds/places.hpp"
#include "harness/builds/releases.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr const char* kHeaders = "oneapi/dnnl";
constexpr const char* kSystemRemedy =
    "install it (sudo apt-get install libdnnl-dev), or name a release as onednn@VERSION";

bool has_header(const Path& include_directory, const char* name) {
  return path_exists(include_directory / kHeaders / name);
}

std::optional<Path> find_library(const Path& directory) {
  const auto library = find_shared_library(library_folders(directory), "libdnnl");
  return library ? std::optional(std::filesystem::canonical(*library)) : std::nullopt;
}

// A build tree holds only the generated headers; the others stay with the source.
std::optional<Path> source_headers_of(const Path& build_tree) {
  for (const std::string& line : split(read_file(build_tree / "CMakeCache.txt"), '\n')) {
    const Path include = Path(line.substr(line.find('=') + 1)) / "include";
    if (line.starts_with("CMAKE_HOME_DIRECTORY:") && has_header(include, "dnnl.hpp"))
      return include;
  }
  return std::nullopt;
}

std::optional<NativeLibrary> find_system_onednn() {
  for (const Path& prefix : system_prefixes()) {
    if (find_library(prefix) && has_header(prefix / "include", "dnnl.hpp")) {
      return find_onednn_in(prefix);
    }
  }
  return std::nullopt;
}

NativeLibrary find_onednn(const BuildSpec& spec) {
  if (!spec.version.empty()) return find_onednn_in(install_release(spec.backend, spec.version));
  if (!spec.path.empty()) return find_onednn_in(spec.path);
  if (auto native = find_system_onednn()) return *native;
  throw InputError(std::string("this system has no oneDNN with headers; ") + kSystemRemedy);
}

}  // namespace

NativeLibrary find_onednn_in(const Path& directory) {
  const auto library = find_library(directory);
  if (!library) {
    throw InputError("there is no libdnnl.so in lib, lib64 or src of " + directory.string() +
                     "; name the install prefix or the CMake build folder of a shared oneDNN");
  }
  NativeLibrary native{"onednn", {directory / "include"}, {}, *library};
  if (const auto source = source_headers_of(directory))
    native.include_directories.push_back(*source);
  if (!has_header(native.include_directories.front(), "dnnl_version.h") ||
      !has_header(native.include_directories.back(), "dnnl.hpp")) {
    throw InputError("the headers of oneDNN 2.3 or later are not in " +
                     (directory / "include" / kHeaders).string() +
                     "; install them too, or keep a build tree's source where it was configured");
  }
  for (const Path& include : native.include_directories) {
    native.header_directories.push_back(include / kHeaders);
  }
  return native;
}

std::function<Build()> locate_onednn(const BuildSpec& spec) {
  return [spec, native = find_onednn(spec)] {
    return Build{spec, compile_worker(spec.name, native), native.library, true};
  };
}

std::vector<Condition> diagnose_onednn() {
  const auto system = find_system_onednn();
  return {diagnose_compiler(), system ? Condition{"system library", system->library}
                                      : Condition{"system library", "not found", kSystemRemedy}};
}

}  // namespace opdiff
