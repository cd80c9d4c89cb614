#pragma once

// Lists the backends. A backend is opdiff's adapter for one family of builds, such as oneDNN or
// PyTorch, and its entry says how such a build is named, found and diagnosed.

#include <functional>
#include <string>
#include <vector>

#include "harness/builds/build.hpp"
#include "harness/builds/python_environments.hpp"
#include "harness/builds/releases.hpp"
#include "harness/machine/conditions.hpp"

namespace opdiff {

struct BackendEntry {
  std::string name;
  std::string summary;
  std::string forms;           // for people: "onednn, onednn@VERSION or onednn:PATH"
  std::string accepted_marks;  // what may follow the name: '@', ':', or ' ' for nothing

  // `locate` finds or installs the library. The function that it returns makes the worker, and may
  // run in any thread, so that both sides compile at once.
  std::function<std::function<Build()>(const BuildSpec&)> locate;

  // `diagnose` tells `doctor` what the backend needs on this machine. It installs nothing.
  std::function<std::vector<Condition>()> diagnose;
  std::vector<std::string> devices = {"cpu"};  // the default first; empty: whatever the user says
  std::function<std::string(const std::string&)> read_version = parse_version;
  // These name the backend's entries in the catalogue, if they differ from its own name.
  std::vector<std::string> release_names = {};
  // A backend that runs in Python says here which environment, before `locate` is called.
  std::function<PythonRequest(const BuildSpec&)> request_python = {};
  // opdiff.yaml may give a build this backend's name, since it could before the backend was added.
  bool yields_its_name = false;
};

const std::vector<BackendEntry>& backends();

// The backend's entries in the catalogue.
std::vector<std::pair<std::string, ReleaseSource>> release_sources(const BackendEntry& backend);

// Lists the backend's operators, each with its limitation if it has one. The list is empty if only
// the worker knows them.
NamedTexts supported_operators(const std::string& backend);

}  // namespace opdiff
