#pragma once

#include "tests/support/scratch.hpp"

namespace opdiff {

// Whether the release is installed, or may be: OPDIFF_TEST_INSTALL holds its name, or "all".
// oneDNN's are always wanted. Otherwise the test shows as skipped.
bool can_have_release(const std::string& name, const std::string& version);

// Holds a build to the reference, and to its line of the table of backends, on seeded random cases.
void check_random_cases(const Words& build_and_options, const std::string& backend,
                        const Words& known_wrong = {});

// The same over precisions, formats, modes and input values. A row may be unsupported, but some
// must run with each of these values. Only those that match a glob of `library_faults` may be
// wrong.
void check_random_axes(const Words& build_and_options, const Words& must_run,
                       const Words& library_faults = {});

}  // namespace opdiff
