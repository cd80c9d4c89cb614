#pragma once

#include "harness/builds/named_build.hpp"
#include "harness/model/comparison.hpp"

namespace opdiff {

// Runs each row once more on a stored run's oneDNN build, and writes its verbose log to the file.
// Gives the part of it that the rows' own calls made, without their preparation. Throws InputError
// if the build is not at hand as it was.
std::string capture_verbose_log(const BuildRecord& record, const std::vector<RowResult>& rows,
                                const std::vector<NamedBuild>& named, const Path& file);

}  // namespace opdiff
