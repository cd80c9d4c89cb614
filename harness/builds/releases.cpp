#include "harness/builds/releases.hpp"

#include <algorithm>

#include "harness/suites/yaml_file.hpp"
#include "harness/system/log.hpp"
#include "harness/system/process.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

// A conda prefix cannot be moved into place, so this file says that it is whole.
constexpr const char* kCompleteMark = ".opdiff-complete";

std::string without_trailing_zeros(std::string version) {
  while (version.ends_with(".0")) version.resize(version.size() - 2);
  return version;
}

Path release_prefix(const std::string& backend, const std::string& version) {
  return cache_directory() / "releases" / (backend + "-" + without_trailing_zeros(version));
}

std::string why_install_failed(const ReleaseSource& source, const std::string& version,
                               const ToolResult& result) {
  const auto is_it = [&](const std::string& known) { return is_same_version(known, version); };
  if (std::any_of(source.versions.begin(), source.versions.end(), is_it)) {
    return "installing it failed; check the network and the disk. The client said:" +
           last_lines(result.output, 8);
  }
  log_detail("the client said:" + last_lines(result.output, 8));
  return "this release is not in the catalogue, and installing it from conda-forge failed; " +
         suggest(version, source.versions);
}

}  // namespace

std::optional<ReleaseSource> find_release_source(const std::string& backend) {
  const YAML::Node catalogue = load_yaml(data_directory() / "baselines/releases.yaml");
  const YAML::Node entry = catalogue[backend];
  if (!entry) return std::nullopt;
  return ReleaseSource{entry["conda"]["package"].Scalar(), entry["conda"]["build"].Scalar(),
                       entry["versions"].as<std::vector<std::string>>()};
}

bool is_same_version(const std::string& left, const std::string& right) {
  return without_trailing_zeros(left) == without_trailing_zeros(right);
}

std::optional<Path> find_conda_client() {
  for (const char* name : {"micromamba", "mamba", "conda"}) {
    if (auto client = find_on_path(name)) return client;
  }
  return std::nullopt;
}

bool is_installed(const std::string& backend, const std::string& version) {
  std::error_code ignored;
  return std::filesystem::exists(release_prefix(backend, version) / kCompleteMark, ignored);
}

Path install_release(const std::string& backend, const std::string& version) {
  Path prefix = release_prefix(backend, version);
  if (is_installed(backend, version)) return prefix;
  const auto client = find_conda_client();
  if (!client) throw InputError(std::string("installing it needs a conda client; ") + kCondaRemedy);
  const Descriptor lock = lock_file(prefix.string() + ".lock");
  if (is_installed(backend, version)) return prefix;

  const ReleaseSource source = find_release_source(backend).value();
  log_info("installing " + backend + " " + version + " from conda-forge with " +
           client->filename().string());
  std::filesystem::remove_all(prefix);
  const ToolResult result =
      run_tool({{*client, "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels",
                 "--channel", "conda-forge",
                 source.conda_package + " ==" + version + " " + source.conda_build}});
  if (result.exit_code != 0) {
    std::filesystem::remove_all(prefix);
    throw InputError(why_install_failed(source, version, result));
  }
  write_file(prefix / kCompleteMark, "");
  return prefix;
}

}  // namespace opdiff
