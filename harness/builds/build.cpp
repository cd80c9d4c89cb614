#include "harness/builds/build.hpp"

#include <algorithm>
#include <future>

#include "harness/builds/backends.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

const BackendEntry& find_backend(const std::string& name,
                                 const std::vector<NamedBuild>& named = {}) {
  std::vector<std::string> names;
  for (const BackendEntry& backend : backends()) {
    if (equal_ignoring_case(backend.name, name)) return backend;
    names.push_back(backend.name);
  }
  if (name.find('/') != std::string::npos) {
    throw InputError("a path needs its backend before it, as in onednn:PATH or worker:PATH");
  }
  for (const NamedBuild& build : named) names.push_back(build.name);
  throw InputError(in_quotes(name) +
                   " is neither a backend nor under 'builds:' in the opdiff.yaml of this folder or "
                   "of --config; " +
                   suggest(name, names) + "; a Python package is written as in python@numpy=2.2.6");
}

void set_path(BuildSpec& spec, const Path& path) {
  std::error_code failure;
  spec.typed_path = std::filesystem::absolute(path);
  spec.path = std::filesystem::canonical(spec.typed_path, failure);
  if (failure) throw InputError(failure.message() + "; check the path");
}

// Parses the backend and version. A path is left unresolved in `typed_path`, since the caller knows
// which folder it starts from.
BuildSpec read_form(const std::string& text, const std::vector<NamedBuild>& named) {
  const auto mark = text.find_first_of("@:");
  const BackendEntry& backend = find_backend(text.substr(0, mark), named);
  BuildSpec spec;
  spec.name = backend.name + (mark == std::string::npos ? "" : text.substr(mark));
  spec.backend = backend.name;
  if (!backend.devices.empty()) spec.device = backend.devices.front();
  const char form = mark == std::string::npos ? ' ' : text[mark];
  if (backend.accepted_marks.find(form) == std::string::npos || mark + 1 == text.size()) {
    throw InputError("write it as " + backend.forms);
  }
  if (form == '@') spec.version = backend.read_version(text.substr(mark + 1));
  if (form == ':') spec.typed_path = with_home_expanded(text.substr(mark + 1));
  return spec;
}

BuildSpec read_named(const NamedBuild& entry, const std::string& suffix) {
  BuildSpec spec;
  try {
    spec = read_form(entry.build, {});
    if (entry.repository.empty() && !spec.typed_path.empty())
      set_path(spec, entry.folder / spec.typed_path);
  } catch (const InputError& error) {
    throw InputError(entry.place + ": " + error.what());
  }
  spec.name = entry.name + suffix;
  spec.environment = entry.environment;
  if (entry.repository.empty()) {
    if (suffix.empty()) return spec;
    throw InputError("its entry at " + entry.place + " has no repository; write just " +
                     entry.name);
  }
  if (suffix.starts_with(':') || suffix == "@")
    throw InputError("write it as " + entry.name + "@REVISION");
  spec.git = {entry, resolve_revision(entry, suffix.empty() ? "HEAD" : suffix.substr(1))};
  return spec;
}

BuildSpec read_spec(const std::string& text, const std::vector<NamedBuild>& named) {
  const std::string name = text.substr(0, text.find_first_of("@:"));
  if (const NamedBuild* entry = find_named_build(named, name))
    return read_named(*entry, text.substr(name.size()));
  if (equal_ignoring_case(name, "file"))
    throw InputError("saved results cannot run, and prove nothing; only compare takes them");
  BuildSpec spec = read_form(text, named);
  if (!spec.typed_path.empty()) set_path(spec, spec.typed_path);
  return spec;
}

// Builds a commit, and says what Python environment the build needs, if any.
std::optional<PythonRequest> find_sources(BuildSpec& spec) {
  const BackendEntry& backend = find_backend(spec.backend);
  if (!backend.request_python &&
      !(files_of(spec.workload).empty() && spec.workload.packages.empty()))
    throw InputError(
        "it has no Python, so it takes no --script, --model or --with; name a build such as "
        "torch@2.14.1, python@numpy=2.2.6 or python:PATH");
  if (spec.git) set_path(spec, build_commit(spec.git->entry, spec.git->commit));
  return backend.request_python ? std::optional(backend.request_python(spec)) : std::nullopt;
}

template <typename Action>
auto naming_build(const std::string& name, Action action) {
  try {
    return action();
  } catch (const CommandFailure& failure) {
    throw CommandFailure("build " + in_quotes(name) + ": " + failure.summary, failure.output);
  } catch (const InputError& error) {
    throw InputError("build " + in_quotes(name) + ": " + error.what());
  }
}

}  // namespace

BuildSpec parse_build(const std::string& text, const std::vector<NamedBuild>& named) {
  return naming_build(text, [&] { return read_spec(text, named); });
}

BuildSpec at_commit(BuildSpec spec, const Commit& commit) {
  spec.git.value().commit = commit;
  spec.name = pinned_name(spec);
  return spec;
}

BuildSpec at_release(BuildSpec spec, const std::string& version) {
  spec.version = version;
  spec.name = spec.backend + "@" + version;
  return spec;
}

std::string pinned_name(const BuildSpec& spec) {
  return spec.git ? spec.git->entry.name + "@" + short_hash(spec.git->commit.hash) : spec.name;
}

void choose_device(BuildSpec& spec, const std::string& device) {
  const std::vector<std::string>& kinds = find_backend(spec.backend).devices;
  spec.device = device;
  if (kinds.empty()) return;
  const std::vector<std::string> parts = split(lower_case(trim(device)), ':');
  const std::string kind = parts.empty() ? "" : parts[0];
  const std::int64_t ordinal = parts.size() == 2 ? parse_integer(parts[1]).value_or(-1) : 0;
  if (parts.size() > (kind == "cpu" ? 1 : 2) || ordinal < 0 ||
      std::ranges::count(kinds, kind) == 0) {
    throw InputError("build " + in_quotes(spec.name) + " has no device " + in_quotes(device) +
                     "; it runs on " + join(kinds, " or ") +
                     (kinds.back() == "cuda" ? ", as in cuda:1" : "") +
                     ". In a comparison, --base-device and --new-device choose for one side");
  }
  spec.device = parts.size() == 2 ? kind + ":" + std::to_string(ordinal) : kind;
}

std::vector<Path> files_of(const Workload& workload) {
  std::vector<Path> files = workload.scripts;
  if (!workload.model.empty()) files.push_back(workload.model);
  return files;
}

std::vector<Build> prepare_builds(std::vector<BuildSpec> specs) {
  // Everything is found or installed first, so that a bad name does not wait for a compiler.
  std::vector<PythonRequest> requests;
  std::vector<BuildSpec*> requesting;
  for (BuildSpec& spec : specs) {
    if (const auto request = naming_build(spec.name, [&] { return find_sources(spec); })) {
      requests.push_back(*request);
      requesting.push_back(&spec);
    }
  }
  const std::vector<Path> interpreters = provide_environments(requests);
  for (std::size_t i = 0; i < requesting.size(); ++i) requesting[i]->python = interpreters[i];
  std::vector<std::function<Build()>> finishers;
  finishers.reserve(specs.size());
  for (const BuildSpec& spec : specs) {
    finishers.push_back(
        naming_build(spec.name, [&] { return find_backend(spec.backend).locate(spec); }));
  }
  std::vector<std::future<Build>> pending;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const bool is_repeat = i > 0 && specs[i].name == specs[0].name;
    pending.push_back(std::async(is_repeat ? std::launch::deferred : std::launch::async,
                                 [&, i] { return naming_build(specs[i].name, finishers[i]); }));
  }
  std::vector<Build> builds;
  builds.reserve(pending.size());
  for (auto& build : pending) builds.push_back(build.get());
  return builds;
}

}  // namespace opdiff
