// Releases by name: the catalogue in baselines/, and installing from it into the user's cache.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/machine/conditions.hpp"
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
};

std::optional<ReleaseSource> find_release_source(const std::string& name);

// Without a leading "v". Throws InputError for what is no version.
std::string parse_version(const std::string& text);

// 3.12, 3.12.0 and 3.12.0+cpu are the same release.
bool is_same_version(const std::string& left, const std::string& right);

// The program that installs, or what is missing and its remedy.
Condition diagnose_installer(Installer installer);

bool is_installed(const std::string& name, const std::string& version);

// The release's prefix. A version that the catalogue lacks is tried too: it may be newer.
Path install_release(const std::string& name, const std::string& version);

}  // namespace opdiff
