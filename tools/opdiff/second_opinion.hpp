#pragma once

#include "harness/history/nightly.hpp"
#include "tools/opdiff/stored_run.hpp"

namespace opdiff {

// A ratio to the anchor can move with the machine's state, which a direct comparison cannot be
// fooled by. So each suspect is compared with its last good night's build, where that is a commit
// or a release and can be had again. The runs are stored. Throws Interrupted.
SecondOpinions seek_second_opinions(const Job& night, const std::vector<Suspect>& suspects,
                                    Database& database);

}  // namespace opdiff
