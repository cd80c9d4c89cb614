#pragma once

// Gives sampled code a name that is short, and the same in two releases of a library.

#include <map>

#include "harness/model/profile.hpp"
#include "harness/sampling/perf.hpp"

namespace opdiff {

// Leaves out parameters and template arguments. Of the arguments it keeps the function that a
// lambda was written in, since a framework's kernels are lambdas in one shared loop.
std::string short_function_name(const std::string& symbol);

// `generated` has the kernels' names of the files that a compiler made as the worker ran.
std::string name_of_frame(const Frame& frame, const std::map<std::string, std::string>& generated);

Activity activity_of(const Frame& frame);

}  // namespace opdiff
