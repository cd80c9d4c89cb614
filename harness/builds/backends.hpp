#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/builds/build.hpp"
#include "harness/builds/releases.hpp"
#include "harness/machine/conditions.hpp"

namespace opdiff {

struct BackendEntry {
  std::string name;
  std::string summary;
  std::string forms;           // for people: "onednn, onednn@VERSION or onednn:PATH"
  std::string accepted_marks;  // '@', ':', and ' ' for the bare name

  // Finds or installs the library. What it returns makes the worker, and may run in any thread.
  std::function<std::function<Build()>(const BuildSpec&)> locate;

  // What the backend needs on this machine, for `doctor`. It installs nothing.
  std::function<std::vector<Condition>()> diagnose;
  std::vector<std::string> devices = {"cpu"};  // the default first; empty: whatever the user says
  std::function<std::string(const std::string&)> read_version = parse_version;
  // The catalogue's entries that it installs from, where that is not just its own name.
  std::vector<std::string> release_names = {};
};

const std::vector<BackendEntry>& backends();

// The backend's entries in the catalogue.
std::vector<std::pair<std::string, ReleaseSource>> release_sources(const BackendEntry& backend);

// The operators that it runs, each with its limit if it has one. Empty where only its worker knows.
NamedTexts supported_operators(const std::string& backend);

}  // namespace opdiff
