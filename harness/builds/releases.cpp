#include "harness/builds/releases.hpp"

#include <algorithm>

#include "harness/suites/yaml_file.hpp"
#include "harness/system/log.hpp"
#include "harness/system/process.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

// An environment cannot be moved into place, so this file says that it is whole.
constexpr const char* kCompleteMark = ".opdiff-complete";
constexpr const char* kNumbersAndDots = "0123456789.";

using InstallCommand = std::vector<std::string>;

std::string without_trailing_zeros(std::string version) {
  while (version.ends_with(".0")) version.resize(version.size() - 2);
  return version;
}

std::string numbers_of(const std::string& version) {
  std::string numbers = version.substr(0, version.find_first_not_of(kNumbersAndDots));
  if (numbers.ends_with('.')) numbers.pop_back();
  return without_trailing_zeros(numbers);
}

Path release_prefix(const std::string& name, const std::string& version) {
  return cache_directory() / "releases" /
         (name + "-" + without_trailing_zeros(version) + release_suffix());
}

// NVIDIA's wheels add a build number, so for pip 9.12 is 9.12.0.*.
std::string version_pattern(Installer installer, std::string version) {
  if (installer == Installer::conda ||
      version.find_first_not_of(kNumbersAndDots) != std::string::npos)
    return version;
  while (std::ranges::count(version, '.') < 2) version += ".0";
  return version + ".*";
}

std::vector<InstallCommand> install_commands(const ReleaseSource& source,
                                             const std::string& program, const std::string& version,
                                             const Path& prefix) {
  const auto pip_install = [](const std::string& python) {
    InstallCommand command = {python, "-I", "-m", "pip", "install", "--no-input"};
    command.insert(command.end(), {"--disable-pip-version-check", "--only-binary", ":all:"});
    return command;
  };
  std::vector<InstallCommand> commands;
  if (source.installer == Installer::conda) {
    commands = {{program, "create", "--yes", "--prefix", prefix, "--override-channels", "--channel",
                 "conda-forge"}};
  } else if (source.installer == Installer::venv) {
    commands = {{program, "-m", "venv", prefix}, pip_install(prefix / "bin/python")};
  } else {
    commands = {pip_install(program)};
    commands[0].insert(commands[0].end(), {"--no-deps", "--no-compile", "--target", prefix});
  }
  const std::string pattern = version_pattern(source.installer, version);
  for (const std::string& package : source.packages)
    commands.back().push_back(replace_all(package, "{version}", pattern));
  return commands;
}

std::optional<Path> find_installer(Installer installer) {
  if (installer != Installer::conda) return find_on_path("python3");
  for (const char* name : {"micromamba", "mamba", "conda"}) {
    if (auto client = find_on_path(name)) return client;
  }
  return std::nullopt;
}

std::string origin_of(const ReleaseSource& source) {
  return source.installer == Installer::conda ? "conda-forge" : "PyPI";
}

std::string why_install_failed(const ReleaseSource& source, const std::string& release,
                               const std::string& version, const std::string& output) {
  if (!source.advice.empty()) {
    return "installing " + release + " failed. " + source.advice +
           " The installer said:" + last_lines(output, 4);
  }
  const auto is_it = [&](const std::string& known) { return is_same_version(known, version); };
  if (source.versions.empty() || std::ranges::any_of(source.versions, is_it)) {
    return "installing " + release +
           " failed; check the version, the network and the disk. The installer said:" +
           last_lines(output, 8);
  }
  log_detail("the installer said:" + last_lines(output, 8));
  return release + " is not in the catalogue, and installing it from " + origin_of(source) +
         " failed (--verbose shows why); " + suggest(version, source.versions);
}

}  // namespace

std::optional<ReleaseSource> find_release_source(const std::string& name,
                                                 const std::string& machine) {
  const YAML::Node catalogue = load_yaml(data_directory() / "baselines/releases.yaml");
  const YAML::Node entry = catalogue[name];
  if (!entry) return std::nullopt;
  const auto field = [&](const char* key) {
    return entry[machine] && entry[machine][key] ? entry[machine][key] : entry[key];
  };
  return ReleaseSource{
      parse_name<Installer>(field("installer").Scalar(), "installer"),
      field("packages").as<std::vector<std::string>>(),
      field("versions").as<std::vector<std::string>>(), field("advice").as<std::string>(""),
      field("needing_pypi").as<std::vector<std::string>>(std::vector<std::string>())};
}

std::string release_suffix() {
  return architecture() == "x86_64" ? "" : "-" + architecture();
}

std::string parse_version(const std::string& text) {
  std::string version = lower_case(text).substr(text.starts_with('v') ? 1 : 0);
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.';
  };
  if (!parse_integer(version.substr(0, 1)) || !std::ranges::all_of(version, is_plain)) {
    throw InputError("a version is numbers and dots; 'opdiff list backends' shows known ones");
  }
  return version;
}

std::vector<std::int64_t> version_numbers(const std::string& version) {
  std::vector<std::int64_t> numbers;
  for (const std::string& part : split(version, '.'))
    numbers.push_back(
        parse_integer(part.substr(0, part.find_first_not_of("0123456789"))).value_or(0));
  while (!numbers.empty() && numbers.back() == 0) numbers.pop_back();
  return numbers;
}

bool is_same_version(const std::string& left, const std::string& right) {
  return numbers_of(left) == numbers_of(right);
}

Condition diagnose_installer(Installer installer) {
  const bool is_conda = installer == Installer::conda;
  const std::string name = is_conda ? "conda client" : "python3";
  if (const auto program = find_installer(installer)) return {name, *program};
  return {name, "not found",
          is_conda
              ? "put micromamba, mamba or conda on PATH (see https://mamba.readthedocs.io)"
              : "install it with pip and venv (sudo apt-get install python3-pip python3-venv)"};
}

bool is_installed(const std::string& name, const std::string& version) {
  return path_exists(release_prefix(name, version) / kCompleteMark);
}

Path install_release(const std::string& name, const std::string& version) {
  Path prefix = release_prefix(name, version);
  if (is_installed(name, version)) return prefix;
  const std::optional<ReleaseSource> source = find_release_source(name);
  if (!source)
    throw InputError("the catalogue has no releases of " + name +
                     "; name an installed one as BACKEND:PATH");
  const std::optional<Path> program = find_installer(source->installer);
  if (!program) {
    const Condition installer = diagnose_installer(source->installer);
    throw InputError("there is no " + installer.name + " to install it; " + installer.remedy +
                     ", or name an installed one as BACKEND:PATH");
  }
  return fill_release_folder(name, version, [&](const Path& folder) {
    const std::string release = name + " " + version;
    log_info("installing " + release + " from " + origin_of(*source) + " (once)");
    const auto show = tool_progress("installing " + release);
    for (const InstallCommand& command : install_commands(*source, *program, version, folder)) {
      const ToolResult result = run_tool({command}, show);
      if (result.exit_code != 0)
        throw InputError(why_install_failed(*source, release, version, result.output));
    }
    clear_progress();
  });
}

Path fill_release_folder(const std::string& name, const std::string& version,
                         const std::function<void(const Path&)>& fill) {
  Path prefix = release_prefix(name, version);
  if (is_installed(name, version)) return prefix;
  const Descriptor lock = lock_file(prefix.string() + ".lock");
  if (is_installed(name, version)) return prefix;
  std::filesystem::remove_all(prefix);
  try {
    fill(prefix);
  } catch (const InputError&) {
    std::filesystem::remove_all(prefix);
    throw;
  }
  write_file(prefix / kCompleteMark, "");
  return prefix;
}

}  // namespace opdiff
