#pragma once

// Releases by name: the catalogue in baselines/, and installing from it into the user's cache.

#include <optional>
#include <string>
#include <vector>

#include "harness/system/files.hpp"

namespace opdiff {

struct ReleaseSource {
  std::string conda_package;
  std::string conda_build;
  std::vector<std::string> versions;  // oldest first
};

std::optional<ReleaseSource> find_release_source(const std::string& backend);

// 3.12 and 3.12.0 are the same release.
bool is_same_version(const std::string& left, const std::string& right);

std::optional<Path> find_conda_client();
constexpr const char* kCondaRemedy =
    "put micromamba, mamba or conda on PATH (see https://mamba.readthedocs.io), or name an "
    "installed prefix as BACKEND:PATH";

bool is_installed(const std::string& backend, const std::string& version);

// The release's prefix. A version that the catalogue lacks is tried too: it may be newer.
Path install_release(const std::string& backend, const std::string& version);

}  // namespace opdiff
