#pragma once

#include "harness/model/selftest.hpp"

namespace opdiff {

// Fills in the supported threshold and budget, and the advice, from the trials' counts.
void advise(SelftestResult& result);

}  // namespace opdiff
