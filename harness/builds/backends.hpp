#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/builds/build.hpp"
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
};

const std::vector<BackendEntry>& backends();

}  // namespace opdiff
