#include "harness/builds/pip.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "harness/builds/releases.hpp"
#include "harness/system/log.hpp"
#include "harness/system/process.hpp"
#include "harness/system/temporary_folder.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kLongestPackageText = 200;

// A text that pip could take for an option, a path or a URL is no name and no version.
bool is_made_of(const std::string& text, std::string_view marks) {
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  return !text.empty() && text.size() <= kLongestPackageText && is_plain(text[0]) &&
         std::ranges::all_of(text, [&](char letter) {
           return is_plain(letter) || marks.find(letter) != std::string_view::npos;
         });
}

std::string parse_package(const std::string& text) {
  const std::string name(trim(text));
  const auto bracket = std::min(name.find('['), name.size());
  const std::string extras = name.substr(bracket);
  if (is_made_of(name.substr(0, bracket), "._-") &&
      (extras.empty() ||
       (extras.ends_with(']') && is_made_of(extras.substr(1, extras.size() - 2), "._-,"))))
    return canonical_package(name.substr(0, bracket)) + extras;
  throw InputError(in_quotes(name) + " is not a package's name; write one such as numpy, and " +
                   "give a version after '='");
}

std::pair<std::string, std::string> split_requirement(const std::string& text) {
  const auto equals = text.find('=');
  if (equals == std::string::npos) return {parse_package(text), ""};
  const std::size_t start = equals + (text.compare(equals, 2, "==") == 0 ? 2 : 1);
  return {parse_package(text.substr(0, equals)), parse_package_version(text.substr(start))};
}

std::vector<std::string> pip_command(const Path& python, const std::vector<std::string>& words) {
  std::vector<std::string> command = {python,      "-I", "-m", "pip", "--disable-pip-version-check",
                                      "--no-input"};
  command.insert(command.end(), words.begin(), words.end());
  return command;
}

ToolResult run_system_pip(const std::vector<std::string>& words) {
  const Condition installer = diagnose_installer(Installer::venv);
  if (!installer.remedy.empty()) throw InputError("there is no python3; " + installer.remedy);
  return run_tool({pip_command(installer.state, words)});
}

std::string pins_text(const NamedTexts& packages) {
  std::string text;
  for (const auto& [name, version] : packages) text += join({name, version}, "==") + "\n";
  return text;
}

// uv reads none of pip's settings.
std::vector<std::string> uv_options() {
  std::vector<std::string> options = {"--index-strategy=unsafe-best-match"};
  for (const auto& [name, value] : pip_sources()) {
    std::istringstream words(value);
    for (std::string word; name != "no-index" && words >> word;)
      options.push_back("--" + join({name, word}, "="));
    if (name == "no-index" && value != "0" && !equal_ignoring_case(value, "false"))
      options.emplace_back("--no-index");
  }
  return options;
}

}  // namespace

std::string canonical_package(const std::string& name) {
  return replace_all(replace_all(lower_case(name), "_", "-"), ".", "-");
}

std::string parse_package_version(const std::string& text) {
  std::string version = lower_case(trim(text));
  if (version.starts_with('v')) version.erase(0, 1);
  if (is_made_of(version, ".+!_-") && parse_integer(version.substr(0, 1))) return version;
  throw InputError(in_quotes(text) + " is not a version; write one such as 1.25.0");
}

std::string parse_requirement(const std::string& text) {
  const auto [name, version] = split_requirement(text);
  return version.empty() ? name : name + "==" + version;
}

NamedTexts split_pins(const std::string& pins) {
  NamedTexts packages;
  for (const std::string& word : split_outside_brackets(pins)) {
    if (word.find('=') == std::string::npos)
      throw InputError("write each package with its version, as in python@numpy=1.25.0; the " +
                       std::string("interpreter's own is given as python=3.11"));
    const auto pin = split_requirement(word);
    if (Params(packages).has(pin.first)) throw InputError(pin.first + " is given twice; keep one");
    packages.push_back(pin);
  }
  return packages;
}

std::string parse_pins(const std::string& text) {
  std::vector<std::string> words;
  for (const auto& [name, version] : split_pins(text)) words.push_back(join({name, version}, "="));
  return join(words, ",");
}

bool is_release(const std::string& published, const std::string& typed) {
  if (typed.find('+') != std::string::npos) return published == typed;
  const std::string bare = published.substr(0, published.find('+'));
  return bare == typed || (bare.find_first_not_of("0123456789.") == std::string::npos &&
                           typed.find_first_not_of("0123456789.") == std::string::npos &&
                           is_same_version(bare, typed));
}

bool is_prerelease(const std::string& version) {
  return version.substr(0, version.find('+')).find_first_of("abcd") != std::string::npos;
}

const NamedTexts& pip_sources() {
  static const NamedTexts sources = [] {
    // The environment outranks the files, and `install` outranks `global`.
    std::map<std::string, std::string> found;
    const std::vector<std::string> lines = split(run_system_pip({"config", "list"}).output, '\n');
    for (const char* section : {"global.", "install.", ":env:."}) {
      for (const char* name : {"index-url", "extra-index-url", "find-links", "no-index"}) {
        const std::string start = std::string(section) + name + "='";
        for (const std::string& line : lines) {
          if (!line.starts_with(start)) continue;
          const std::string value = line.substr(start.size(), line.size() - start.size() - 1);
          found[name] = replace_all(value, "\\n", " ");
        }
      }
    }
    return NamedTexts(found.begin(), found.end());
  }();
  return sources;
}

std::vector<std::string> published_versions(const std::string& package, const std::string& minor,
                                            bool needs_wheel) {
  std::vector<std::string> words = {"index", "versions",
                                    "--pre", "--python-version",
                                    minor,   package.substr(0, package.find('['))};
  words.emplace_back(needs_wheel ? "--only-binary=:all:" : "--ignore-requires-python");
  // `index` does not read the section [install] of pip's files.
  for (const std::string& option : uv_options()) {
    if (!option.starts_with("--index-strategy")) words.push_back(option);
  }
  constexpr std::string_view kLead = "Available versions:";
  std::vector<std::string> versions;
  const ToolResult result = run_system_pip(words);
  for (const std::string& line : split(result.output, '\n')) {
    if (!line.starts_with(kLead)) continue;
    for (const std::string& each : split(line.substr(kLead.size()), ','))
      versions.emplace(versions.begin(), trim(each));
  }
  if (versions.empty() && result.output.find("No matching distribution") == std::string::npos)
    throw InputError(
        "pip cannot list the versions of " + package +
        "; check that python3 has pip 21.2 or later. It said:" + last_lines(result.output, 4));
  return versions;
}

std::string nearest_versions(const std::string& version,
                             const std::vector<std::string>& published) {
  std::vector<std::string> versions = published;
  if (!is_prerelease(version) && !std::ranges::all_of(versions, is_prerelease))
    std::erase_if(versions, is_prerelease);
  const std::ptrdiff_t place = std::ranges::count_if(versions, [&](const std::string& each) {
    return std::pair(version_numbers(each), each) < std::pair(version_numbers(version), version);
  });
  return "the nearest are " + join({versions.begin() + std::max<std::ptrdiff_t>(place - 2, 0),
                                    versions.begin() + std::min(place + 2, std::ssize(versions))},
                                   ", ");
}

NamedTexts resolve_packages(const Path& python, const std::vector<std::string>& requirements,
                            const NamedTexts& held, bool keeps_installed) {
  if (requirements.empty()) return {};
  const TemporaryFolder folder;
  const Path report = folder.path() / "report.json";
  write_file(folder.path() / "held.txt", pins_text(held));
  std::vector<std::string> words = {
      "install", "--dry-run",    "--prefer-binary",         "--report",
      report,    "--constraint", folder.path() / "held.txt"};
  if (!keeps_installed) words.emplace_back("--ignore-installed");
  words.insert(words.end(), requirements.begin(), requirements.end());
  const std::string wanted = join(requirements, ", ");
  const ToolResult result =
      run_tool({pip_command(python, words)}, tool_progress("choosing versions for " + wanted));
  clear_progress();
  const auto json = nlohmann::json::parse(read_file(report), nullptr, false);
  if (result.exit_code != 0 || !json.contains("install"))
    throw InputError("pip finds no way to install " + wanted +
                     "; check the names and versions. It said:" + last_lines(result.output, 14));
  NamedTexts packages;
  for (const auto& each : json["install"])
    packages.emplace_back(canonical_package(each["metadata"]["name"]), each["metadata"]["version"]);
  std::ranges::sort(packages);
  return packages;
}

void install_packages(const Path& pip_python, const Path& python, const NamedTexts& packages,
                      const std::string& activity) {
  if (packages.empty()) return;
  const TemporaryFolder folder;
  const Path list = folder.path() / "packages.txt";
  write_file(list, pins_text(packages));
  if (const auto uv = find_on_path("uv")) {
    std::vector<std::string> command = uv_options();
    command.insert(command.begin(), {*uv, "pip", "install", "--python", python, "--no-deps",
                                     "--no-config", "--compile-bytecode", "-r", list});
    const ToolResult result = run_tool({command}, tool_progress(activity));
    if (result.exit_code == 0) return clear_progress();
    // It lacks pip's certificates and credentials, which the index may want.
    log_detail("uv failed, so pip is tried. It said:" + last_lines(result.output, 8));
  }
  const ToolResult result =
      run_tool({pip_command(pip_python, {"--python", python, "install", "--no-deps",
                                         "--ignore-installed", "--prefer-binary", "-r", list})},
               tool_progress(activity));
  clear_progress();
  if (result.exit_code != 0)
    throw InputError(activity + " failed; check the network and the disk. pip said:" +
                     last_lines(result.output, 8));
}

}  // namespace opdiff
