#include "harness/builds/build.hpp"

#include <cstdlib>
#include <future>

#include "harness/builds/backends.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

const BackendEntry& find_backend(const std::string& name) {
  std::vector<std::string> names;
  for (const BackendEntry& backend : backends()) {
    if (equal_ignoring_case(backend.name, name)) return backend;
    names.push_back(backend.name);
  }
  if (name.find('/') != std::string::npos) {
    throw InputError("a path needs its backend before it, as in onednn:PATH or worker:PATH");
  }
  throw InputError("unknown backend " + in_quotes(name) + "; " + suggest(name, names));
}

// A shell expands ~ only at the start of a word, so not after "onednn:".
Path with_home_expanded(const std::string& path) {
  const char* home = std::getenv("HOME");
  return home != nullptr && path.starts_with("~/") ? Path(home) / path.substr(2) : Path(path);
}

BuildSpec read_spec(const std::string& text) {
  const auto mark = text.find_first_of("@:");
  const BackendEntry& backend = find_backend(text.substr(0, mark));
  BuildSpec spec;
  spec.name = backend.name + (mark == std::string::npos ? "" : text.substr(mark));
  spec.backend = backend.name;
  const char form = mark == std::string::npos ? ' ' : text[mark];
  if (backend.accepted_marks.find(form) == std::string::npos || mark + 1 == text.size()) {
    throw InputError("write it as " + backend.forms);
  }
  if (form == '@') {
    spec.version = text.substr(text[mark + 1] == 'v' ? mark + 2 : mark + 1);
    if (spec.version.empty() || !parse_integer(spec.version.substr(0, 1)) ||
        spec.version.find_first_not_of("0123456789.") != std::string::npos) {
      throw InputError("a version is numbers and dots; 'opdiff list backends' shows known ones");
    }
  } else if (form == ':') {
    std::error_code failure;
    spec.path = std::filesystem::canonical(with_home_expanded(text.substr(mark + 1)), failure);
    if (failure) throw InputError(failure.message() + "; check the path");
  }
  return spec;
}

template <typename Action>
auto naming_build(const std::string& name, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError("build " + in_quotes(name) + ": " + error.what());
  }
}

}  // namespace

BuildSpec parse_build(const std::string& text) {
  return naming_build(text, [&] { return read_spec(text); });
}

std::vector<Build> prepare_builds(const std::vector<BuildSpec>& specs) {
  // Everything is found or installed first, so that a bad name does not wait for a compiler.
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
