#pragma once

// Names Python packages, and asks pip about them. pip is run with the user's own settings, so that
// another index or a folder of wheels works as PyPI does.

#include <string>
#include <vector>

#include "harness/system/files.hpp"
#include "operators/core/params.hpp"

namespace opdiff {

// These three give the canonical spelling of "numpy=1.25.0,scipy=1.11", of a version, and of
// "timm" or "timm==1.0.9". They throw InputError.
std::string parse_pins(const std::string& text);
std::string parse_package_version(const std::string& text);
std::string parse_requirement(const std::string& text);

NamedTexts split_pins(const std::string& pins);

// PyPI takes "Foo_Bar" and "foo-bar" for one name.
std::string canonical_package(const std::string& name);

// Whether pip takes the published version for the typed one, as it does 2.9.0+cpu for 2.9.
bool is_release(const std::string& published, const std::string& typed);
bool is_prerelease(const std::string& version);

// pip's settings that say where packages come from, such as index-url, without their sections.
const NamedTexts& pip_sources();

// The package's versions for that Python, such as "3.11", the oldest first.
std::vector<std::string> published_versions(const std::string& package, const std::string& minor,
                                            bool needs_wheel);

// The remedy for a version that is not among those, which must not be empty.
std::string nearest_versions(const std::string& version, const std::vector<std::string>& published);

// What pip in that environment would install, with the `held` packages at those versions. If
// `keeps_installed`, what is there already is left out. Throws InputError.
NamedTexts resolve_packages(const Path& python, const std::vector<std::string>& requirements,
                            const NamedTexts& held, bool keeps_installed);

// Installs exactly these for `python`, with uv or else with the pip of `pip_python`.
void install_packages(const Path& pip_python, const Path& python, const NamedTexts& packages,
                      const std::string& activity);

}  // namespace opdiff
