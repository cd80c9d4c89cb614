#include "harness/builds/python_builds.hpp"

#include <algorithm>

#include "harness/builds/pip.hpp"
#include "harness/builds/places.hpp"
#include "harness/builds/releases.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

std::string missing_package_remedy(const std::string& package) {
  return "name a release as " + package + "@VERSION, or an environment as " + package + ":PATH";
}

Path interpreter_in(const Path& prefix) {
  for (const Path& python : {prefix / "bin/python3", prefix / "bin/python", prefix / "python3"}) {
    if (is_executable(python)) return python;
  }
  throw InputError("there is no bin/python in " + prefix.string() +
                   "; name the folder of a Python environment");
}

Path find_interpreter(const BuildSpec& spec) {
  if (!spec.version.empty()) {
    return interpreter_in(
        install_release(spec.backend + (spec.device == "cpu" ? "" : "-cuda"), spec.version));
  }
  // An environment's interpreter is a link, and belongs to the environment only under that name.
  if (is_executable(spec.path)) return spec.typed_path;
  if (!spec.path.empty()) return interpreter_in(spec.path);
  const auto python = find_on_path("python3");
  if (python && (spec.backend == "python" || !python_package_folders(spec.backend).empty()))
    return *python;
  throw InputError("the python3 on PATH has no " + spec.backend + "; " +
                   missing_package_remedy(spec.backend));
}

std::string version_with(NamedTexts pins, std::size_t index, const std::string& version) {
  pins.at(index).second = version;
  std::vector<std::string> words;
  for (const auto& [name, pinned] : pins) words.push_back(join({name, pinned}, "="));
  return join(words, ",");
}

// The one package in which the builds differ.
std::size_t differing_pin(const NamedTexts& good, const NamedTexts& bad) {
  std::vector<std::size_t> differing;
  bool has_same_names = good.size() == bad.size();
  for (std::size_t i = 0; has_same_names && i < good.size(); ++i) {
    has_same_names = good[i].first == bad[i].first;
    if (good[i].second != bad[i].second) differing.push_back(i);
  }
  if (has_same_names && differing.size() == 1 && good[differing[0]].first != "python")
    return differing[0];
  throw InputError(
      "bisect walks the releases of one package; give both builds the same packages in the same "
      "order, and let one of them differ in its version");
}

}  // namespace

NamedTexts pins_of(const BuildSpec& spec) {
  if (spec.version.empty()) return {};
  if (spec.backend == "onnxruntime") return {{spec.backend, spec.version}};
  return spec.backend == "python" ? split_pins(spec.version) : NamedTexts();
}

PythonRequest request_python(const BuildSpec& spec) {
  PythonRequest request{spec.name, {}, pins_of(spec), spec.workload.packages};
  if (request.pins.empty()) {
    request.base = find_interpreter(spec);
    request.held = spec.version.empty() ? "" : spec.backend;
  }
  if (const auto source = find_release_source(request.held); source && spec.device == "cpu") {
    request.needing_pypi = source->needing_pypi;
    request.pypi_pins = {{spec.backend, spec.version}};
  }
  // The worker needs NumPy beside torch, and onnx to name the node at which two outputs part.
  const Params pins(request.pins);
  if (pins.has("torch") && !pins.has("numpy")) request.extras.emplace_back("numpy");
  if (pins.has("onnxruntime") && !pins.has("onnx")) request.extras.emplace_back("onnx");
  return request;
}

std::function<Build()> locate_framework(const BuildSpec& spec) {
  Build build{spec, spec.python, {}};
  build.needs_steady_heap = true;
  build.reports_release_version = pins_of(spec).empty() && files_of(spec.workload).empty();
  std::vector<std::string>& arguments = build.worker_arguments;
  // A release of ours must not pick up the user's packages, through PYTHONPATH or their home.
  if (!spec.version.empty()) arguments = {"-E", "-s"};
  arguments.insert(arguments.end(), {data_directory() / "operators/backends/python/worker.py",
                                     spec.backend, libexec_directory() / "libeviction.so"});
  const Workload& workload = spec.workload;
  for (const Path& script : workload.scripts) arguments.push_back("--script=" + script.string());
  if (!workload.model.empty()) {
    build.scratch = std::make_shared<TemporaryFolder>();
    arguments.insert(arguments.end(), {"--model=" + workload.model.string(),
                                       "--scratch=" + build.scratch->path().string()});
    for (const auto& [name, value] : workload.settings)
      arguments.push_back(join({"--set", name, value}, "="));
  }
  return [build] { return build; };
}

std::vector<Condition> diagnose_framework(const std::string& package) {
  const std::vector<Path> folders = python_package_folders(package);
  if (folders.empty()) return {{"system package", "not found", missing_package_remedy(package)}};
  return {{"system package", folders.front()}};
}

std::vector<BuildSpec> pypi_builds_between(const BuildSpec& good, const BuildSpec& bad) {
  const NamedTexts pins = pins_of(good);
  if (pins.empty() || good.backend != bad.backend) return {};
  const std::size_t index = differing_pin(pins, pins_of(bad));
  const std::string first = pins[index].second;
  const std::string last = pins_of(bad)[index].second;
  const std::string minor = choose_pythons({request_python(good), request_python(bad)}).back();
  const std::vector<std::string> versions = published_versions(pins[index].first, minor, false);
  const auto place_of = [&](const std::string& version) {
    return std::ranges::find_if(versions, [&](auto& each) { return is_release(each, version); });
  };
  if (place_of(last) == versions.end() || place_of(first) >= place_of(last))
    throw InputError(good.name + " does not come before " + bad.name +
                     "; give the older first, also to look for a speed-up");
  std::vector<BuildSpec> builds = {good};
  for (auto version = place_of(first) + 1; version != place_of(last); ++version) {
    if (is_prerelease(*version) && !is_prerelease(first) && !is_prerelease(last)) continue;
    builds.push_back(at_release(
        good, good.backend == "python" ? version_with(pins, index, *version) : *version));
  }
  builds.push_back(bad);
  return builds;
}

}  // namespace opdiff
