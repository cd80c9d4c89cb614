#pragma once

// Gets small valid cases of PyTorch's operators from base's worker, which a hunt then has enlarged.
// Collecting them takes many seconds, so they are kept in the cache.

#include "harness/workers/testbed.hpp"

namespace opdiff {

using SamplesByOperator = std::map<std::string, std::vector<std::string>>;

// Throws InputError if the worker has none.
SamplesByOperator aten_samples(Testbed& testbed);

}  // namespace opdiff
