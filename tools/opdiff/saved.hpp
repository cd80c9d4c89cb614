#pragma once

// Runs that rest on results from a file.

#include "tools/opdiff/stored_run.hpp"

namespace opdiff {

bool is_saved_build(const std::string& operand);

// `compare` with file:PATH on either side. A build on the other is measured alone, as a run of its
// own.
int compare_with_saved(const Options& options);

// Throws InputError if -o names the file.
void refuse_overwriting(const Options& options, const Path& input);

int store_and_deliver(Comparison& comparison, const std::vector<Destination>& destinations,
                      const Options& options, Database& database);

}  // namespace opdiff
