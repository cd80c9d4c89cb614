#include "harness/builds/python_environments.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "harness/builds/pip.hpp"
#include "harness/builds/releases.hpp"
#include "harness/system/log.hpp"
#include "harness/system/process.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

const std::vector<std::string> kMinors = {"3.14", "3.13", "3.12", "3.11", "3.10", "3.9"};
// Each of these costs a run of pip, if the sides cannot agree on all at once.
constexpr std::size_t kMostPackagesTriedAlone = 12;

std::string lines_of(const NamedTexts& entries) {
  std::string text;
  for (const auto& [name, value] : entries) text += join({name, value}, "=") + "\n";
  return text;
}

NamedTexts entries_in(const std::string& text) {
  NamedTexts entries;
  for (const std::string& line : split(trim(text), '\n')) {
    const auto equals = line.find('=');
    if (equals != std::string::npos)
      entries.emplace_back(line.substr(0, equals), line.substr(equals + 1));
  }
  return entries;
}

std::string remembered(const std::string& question, const std::function<std::string()>& answer) {
  const Path folder = cache_directory() / "choices" /
                      ("pypi-" + hash_text(question + lines_of(pip_sources()) + release_suffix()));
  if (path_exists(folder / "answer")) return read_file(folder / "answer");
  std::string text = answer();
  const Descriptor lock = lock_file(folder / "lock");
  write_file(folder / "draft", text);
  std::filesystem::rename(folder / "draft", folder / "answer");
  return text;
}

// It is empty if the program does not run, as pyenv's stand-in for an unchosen version does not.
std::string ask_python(const Path& python, const std::string& code) {
  const ToolResult result = run_tool({{python, "-I", "-B", "-c", code}});
  return result.exit_code == 0 ? std::string(trim(result.output)) : "";
}

std::string minor_of(const Path& python) {
  return ask_python(python, "import sys; print(*sys.version_info[:2], sep='.')");
}

Path interpreter_for(const std::string& minor) {
  for (const std::string& name : {std::string("python3"), "python" + minor}) {
    const auto python = find_on_path(name);
    if (python && minor_of(*python) == minor)
      return ask_python(*python, "import sys; print(sys._base_executable)");
  }
  if (const auto uv = find_on_path("uv")) {
    const ToolResult found = run_tool({{*uv, "python", "find", "--system", "--quiet", minor}});
    if (found.exit_code == 0) return trim(found.output);
  }
  return naming_place("it needs Python " + minor + ", and python" + minor + " is not on PATH",
                      [&] { return install_release("cpython", minor) / "bin/python"; });
}

// The usual Python comes first, then the newest.
std::vector<std::string> minors_for(const PythonRequest& request) {
  if (const Params pins(request.pins); pins.has("python")) {
    for (const std::string& minor : kMinors) {
      if (pins.text("python") == minor) return {minor};
    }
    throw InputError("python=" + pins.text("python") + " is none of " + join(kMinors, ", "));
  }
  std::vector<std::string> minors = kMinors;
  if (const auto python = find_on_path("python3")) {
    const std::string usual = minor_of(*python);
    std::erase(minors, usual);
    if (std::ranges::count(kMinors, usual) > 0 ||
        version_numbers(usual) > version_numbers(kMinors[0]))
      minors.insert(minors.begin(), usual);
  }
  return minors;
}

bool is_among(const std::vector<std::string>& published, const std::string& version) {
  return std::ranges::any_of(published, [&](auto& each) { return is_release(each, version); });
}

// A misspelt version is told from one that has only no wheel, which pip then builds.
void require_published(const std::string& package, const std::string& version,
                       const std::vector<std::string>& minors) {
  std::vector<std::string> all;
  for (const std::string& minor : minors) {
    for (const std::string& each : published_versions(package, minor, false)) {
      if (std::ranges::count(all, each) == 0) all.push_back(each);
    }
    if (is_among(all, version) || (version.empty() && !all.empty())) return;
  }
  if (all.empty())
    throw InputError("pip finds no package " + in_quotes(package) +
                     "; check its name, the network and pip's settings");
  std::ranges::stable_sort(all, {}, version_numbers);
  throw InputError(package + " has no version " + version + "; " + nearest_versions(version, all));
}

// What an environment is built on: a bare interpreter, or another environment's packages too.
struct Foundation {
  Path python;
  std::vector<std::string> folders = {};
  NamedTexts installed = {};

  std::string identity() const {
    return python.string() + join(folders, ":") + lines_of(installed);
  }
};

Foundation foundation_on(const Path& python) {
  constexpr const char* kDescribe =
      "import importlib.metadata as m, site, sys\n"
      "user = [site.getusersitepackages()] if sys.prefix == sys.base_prefix and USERS else []\n"
      "folders = user + site.getsitepackages(); print(':'.join(folders))\n"
      "for each in m.distributions(path=folders): print(each.metadata['Name'], each.version, "
      "sep='=')";
  const bool is_ours = python.string().starts_with(cache_directory().string());
  const std::string answer =
      ask_python(python, replace_all(kDescribe, "USERS", is_ours ? "False" : "True"));
  if (answer.empty())
    throw InputError(python.string() + " does not run as Python 3.9 or later; check the path");
  const auto end = std::min(answer.find('\n'), answer.size());
  std::map<std::string, std::string> installed;
  for (const auto& [name, version] : entries_in(answer.substr(end)))
    installed.emplace(canonical_package(name), version);
  return {python, split(answer.substr(0, end), ':'), {installed.begin(), installed.end()}};
}

// Without packages it is the environment whose pip chooses and installs those of the others.
Path make_environment(const Foundation& foundation, const std::optional<NamedTexts>& packages,
                      const std::string& build_name, const Path& pip_python = {}) {
  const std::string key = foundation.identity() + (packages ? "+" + lines_of(*packages) : "") +
                          (packages ? lines_of(pip_sources()) : "");
  const Path prefix =
      fill_release_folder("python", hash_text(key).substr(0, 16), [&](auto& folder) {
        if (packages) log_info("installing the packages of " + build_name + " (once)");
        std::vector<std::string> command = {foundation.python, "-I", "-B", "-m", "venv", folder};
        if (packages) command.emplace_back("--without-pip");
        const ToolResult made = run_tool({command});
        if (made.exit_code != 0)
          throw InputError(
              foundation.python.string() + " cannot make an environment; install its " +
              "venv (sudo apt-get install python3-venv). It said:" + last_lines(made.output, 4));
        const Path python = folder / "bin/python";
        if (packages) install_packages(pip_python, python, *packages, "installing " + build_name);
        // These come after the environment's own packages, and their .pth files count too.
        std::string lines;
        for (const std::string& each : foundation.folders)
          lines += "import site; site.addsitedir(" + nlohmann::json(each).dump() + ")\n";
        write_file(Path(ask_python(python, "import site; print(site.getsitepackages()[0])")) /
                       "zz-beneath.pth",
                   lines);
      });
  return prefix / "bin/python";
}

struct Demand {
  const PythonRequest* request = nullptr;
  Foundation foundation;
  std::vector<std::string> requirements = {};
  NamedTexts held = {};
  NamedTexts packages = {};  // as resolved

  std::string question() const {
    return foundation.identity() + join(requirements, " ") + "\n" + lines_of(held);
  }
};

template <typename Action>
auto naming_request(const PythonRequest& request, Action action) {
  return naming_place("build " + in_quotes(request.build_name), action);
}

Demand demand_of(const PythonRequest& request, const std::string& minor) {
  Demand demand{&request, request.base.empty() ? Foundation{interpreter_for(minor)}
                                               : foundation_on(request.base)};
  for (const auto& [name, version] : request.pins) {
    if (name != "python") demand.requirements.push_back(join({name, version}, "=="));
  }
  demand.requirements.insert(demand.requirements.end(), request.extras.begin(),
                             request.extras.end());
  for (const auto& package : demand.foundation.installed) {
    const auto is_replaced = [&](auto& extra) { return extra.starts_with(package.first + "=="); };
    const bool is_held = request.held.empty() ? std::ranges::none_of(request.extras, is_replaced)
                                              : package.first == request.held;
    // The chooser's own copies of these two hide those beneath.
    if (is_held && package.first != "pip" && package.first != "setuptools")
      demand.held.push_back(package);
  }
  return demand;
}

Path chooser_for(const Demand& demand) {
  return make_environment(demand.foundation, std::nullopt, demand.request->build_name);
}

NamedTexts resolve(const Demand& demand, NamedTexts wishes) {
  wishes.insert(wishes.end(), demand.held.begin(), demand.held.end());
  return resolve_packages(chooser_for(demand), demand.requirements, wishes,
                          !demand.request->base.empty());
}

NamedTexts resolve_alone(const Demand& demand) {
  try {
    return entries_in(remembered(demand.question(), [&] { return lines_of(resolve(demand, {})); }));
  } catch (const InputError&) {
    for (const std::string& extra : demand.request->extras) {
      const auto equals = std::min(extra.find("=="), extra.size());
      naming_place("--with", [&] {
        require_published(extra.substr(0, equals), extra.substr(std::min(equals + 2, extra.size())),
                          {minor_of(demand.foundation.python)});
      });
    }
    throw;
  }
}

// The other side's versions of the packages in which this one differs without having been told to.
NamedTexts wishes_from(const Demand& other, const Demand& demand) {
  const Params own(demand.packages);
  const Params pins(demand.request->pins);
  NamedTexts wishes;
  for (const auto& [name, version] : other.packages) {
    if (own.has(name) && own.text(name) != version && !pins.has(name))
      wishes.emplace_back(name, version);
  }
  return wishes;
}

bool grant(Demand& demand, const NamedTexts& wishes) {
  try {
    if (!wishes.empty()) demand.packages = resolve(demand, wishes);
    return true;
  } catch (const InputError& error) {
    log_detail(error.what());
    return false;
  }
}

// New yields first, so that a series' anchor keeps its packages from night to night.
void reconcile(Demand& base, Demand& changed) {
  if (grant(changed, wishes_from(base, changed)) || grant(base, wishes_from(changed, base))) return;
  for (const auto& [demand, other] : {std::pair(&changed, &base), std::pair(&base, &changed)}) {
    NamedTexts wishes = wishes_from(*other, *demand);
    wishes.resize(std::min(wishes.size(), kMostPackagesTriedAlone));
    NamedTexts granted;
    for (const auto& wish : wishes) {
      granted.push_back(wish);
      if (!grant(*demand, granted)) granted.pop_back();
    }
  }
}

void reconcile_once(Demand& base, Demand& changed) {
  if (wishes_from(base, changed).empty() && wishes_from(changed, base).empty()) return;
  const std::string both = remembered(base.question() + "\f" + changed.question(), [&] {
    reconcile(base, changed);
    return lines_of(base.packages) + "\f" + lines_of(changed.packages);
  });
  base.packages = entries_in(split(both, '\f').at(0));
  changed.packages = entries_in(split(both, '\f').at(1));
}

void move_to_pypi_if_needed(PythonRequest& request) {
  if (request.extras.empty() || request.needing_pypi.empty()) return;
  const Params added(resolve_alone(demand_of(request, "")));
  for (const std::string& package : request.needing_pypi) {
    if (!added.has(package)) continue;
    log_info(package + " loads only beside PyPI's " + request.held + ", so " + request.build_name +
             " is that wheel in this run");
    request = {request.build_name, {}, request.pypi_pins, request.extras};
    request.extras.emplace_back("numpy");
    return;
  }
}

std::vector<std::string> find_pythons(const std::vector<PythonRequest>& requests) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> wheels;
  const auto has_wheels = [&](const PythonRequest& request, const std::string& minor) {
    return std::ranges::all_of(request.pins, [&](const auto& pin) {
      if (pin.first == "python") return pin.second == minor;
      const auto [found, is_new] = wheels.try_emplace({pin.first, minor});
      if (is_new) found->second = published_versions(pin.first, minor, true);
      return is_among(found->second, pin.second);
    });
  };
  std::vector<std::vector<std::string>> choices;
  choices.reserve(requests.size());
  for (const PythonRequest& request : requests)
    choices.push_back(naming_request(request, [&] { return minors_for(request); }));
  for (const std::string& minor : choices.front()) {
    if (std::ranges::all_of(requests, [&](auto& each) { return has_wheels(each, minor); }))
      return std::vector(requests.size(), minor);
  }
  std::vector<std::string> minors;
  for (const PythonRequest& request : requests) {
    const std::vector<std::string>& own = choices[minors.size()];
    const auto found =
        std::ranges::find_if(own, [&](auto& each) { return has_wheels(request, each); });
    for (const auto& pin : found == own.end() ? request.pins : NamedTexts()) {
      if (pin.first != "python")
        naming_request(request, [&] { require_published(pin.first, pin.second, own); });
    }
    minors.push_back(found == own.end() ? own.front() : *found);
  }
  return minors;
}

}  // namespace

std::vector<std::string> choose_pythons(const std::vector<PythonRequest>& requests) {
  if (std::ranges::all_of(requests, [](auto& request) { return request.pins.empty(); }))
    return std::vector<std::string>(requests.size());
  std::string question = "which Python";
  for (const PythonRequest& request : requests) question += "\f" + lines_of(request.pins);
  return split(remembered(question, [&] { return join(find_pythons(requests), " "); }), ' ');
}

std::vector<Path> provide_environments(std::vector<PythonRequest> requests) {
  for (PythonRequest& request : requests)
    naming_request(request, [&] { move_to_pypi_if_needed(request); });
  const std::vector<std::string> minors = choose_pythons(requests);
  std::vector<Path> interpreters;
  std::vector<Demand> demands;
  for (const PythonRequest& request : requests) {
    const std::string& minor = minors.at(interpreters.size());
    interpreters.push_back(request.base);
    if (request.pins.empty() && request.extras.empty()) continue;
    naming_request(request, [&] {
      demands.push_back(demand_of(request, minor));
      demands.back().packages = resolve_alone(demands.back());
    });
  }
  if (demands.size() == 2) reconcile_once(demands[0], demands[1]);
  for (const Demand& demand : demands) {
    const PythonRequest& request = *demand.request;
    if (!request.base.empty() && demand.packages.empty()) continue;
    interpreters.at(static_cast<std::size_t>(&request - requests.data())) =
        naming_request(request, [&] {
          return make_environment(demand.foundation, demand.packages, request.build_name,
                                  chooser_for(demand));
        });
  }
  return interpreters;
}

}  // namespace opdiff
