#pragma once

// Makes the Python environments of a run's builds in the cache. The sides get the same Python and
// the same version of every other package, as far as their own packages allow. An environment of
// the user's is never changed: added packages go into one of opdiff's, which lies over it.

#include <string>
#include <vector>

#include "harness/system/files.hpp"
#include "operators/core/params.hpp"

namespace opdiff {

struct PythonRequest {
  std::string build_name;
  Path base = {};        // the interpreter of an environment to add to, or empty for a new one
  NamedTexts pins = {};  // of a new one; the name "python" chooses its interpreter
  std::vector<std::string> extras = {};  // requirements such as "timm" or "timm==1.0.9"
  std::string held = {};  // the package of `base` that must keep its version; if empty, all must
  // Some packages load only beside PyPI's build of the held one. If the extras bring one of them,
  // the build becomes a new environment with these pins.
  std::vector<std::string> needing_pypi = {};
  NamedTexts pypi_pins = {};
};

// Gives each request an interpreter. What was chosen is remembered, so that a later run gets the
// same packages and needs no network. Throws InputError.
std::vector<Path> provide_environments(std::vector<PythonRequest> requests);

// Gives each request for a new environment a Python that has wheels of its pins, such as "3.11".
std::vector<std::string> choose_pythons(const std::vector<PythonRequest>& requests);

}  // namespace opdiff
