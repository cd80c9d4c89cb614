#pragma once

// A database may be a stranger's, so it must not choose the code that runs here. opdiff remembers
// the paths and packages that this user has given it, and takes only those from a stored run.

#include "harness/builds/build.hpp"

namespace opdiff {

void remember_as_named(const BuildSpec& spec);

bool was_named(const Path& path);

// Throws InputError for a path or a package of the build that this user has never named.
void require_named_before(const BuildSpec& spec);

// Of a stored run's variables, only these are set again. They choose among a library's kernels, and
// load nothing.
bool chooses_kernels(const std::string& variable);

}  // namespace opdiff
