#pragma once

// Installs a published release, such as onednn@3.13.4, into the user's cache. The catalogue in
// baselines/releases.yaml says which packages and installer each backend needs.

#include <optional>
#include <string>
#include <vector>

#include <functional>
#include "harness/machine/conditions.hpp"
#include "harness/machine/processor.hpp"
#include "harness/system/files.hpp"

namespace opdiff {

enum class Installer { conda, wheel, venv };
inline std::vector<std::string> names_of(Installer /*tag*/) {
  return {"conda", "wheel", "venv"};
}

struct ReleaseSource {
  Installer installer = Installer::conda;
  std::vector<std::string> packages;  // in which "{version}" stands for the version
  std::vector<std::string> versions;  // oldest first
  std::string advice;                 // what to do if installing fails, where that is known
  std::vector<std::string> needing_pypi =
      {};  // packages that are compiled against PyPI's build of it
};

std::optional<ReleaseSource> find_release_source(const std::string& name,
                                                 const std::string& machine = architecture());

// Machines of several architectures may share a cache. So except on x86-64, the name of a release's
// folder ends with the architecture, as in "-aarch64".
std::string release_suffix();

// Returns the version without a leading "v". Throws InputError if the text is not a version.
std::string parse_version(const std::string& text);

// 3.12, 3.12.0 and 3.12.0+cpu are the same release.
bool is_same_version(const std::string& left, const std::string& right);

// The numbers of a version, by which versions sort.
std::vector<std::int64_t> version_numbers(const std::string& version);

// Tells `doctor` where the installer is, or how to get it.
Condition diagnose_installer(Installer installer);

bool is_installed(const std::string& name, const std::string& version);

// Returns the cache's folder for that name and version. Unless it is whole, `fill` makes it first,
// while other processes wait.
Path fill_release_folder(const std::string& name, const std::string& version,
                         const std::function<void(const Path&)>& fill);

// Installs the release unless it is cached, and returns its prefix. A version that the catalogue
// lacks is tried too, since it may be newer than opdiff.
Path install_release(const std::string& name, const std::string& version);

}  // namespace opdiff
