#pragma once

// The nightly job measures tonight's build against a pinned anchor, and adds the run to a series. A
// night that was split into shards is added when they are merged.

#include "harness/runs/run_spec.hpp"

namespace opdiff {

// The spec's builds are the anchor and tonight's. `night` needs only its series, revision, date and
// `anchor_was_moved`. The notices are added to its own.
RunOutcome run_night(const RunSpec& spec, const Night& night, bool is_strict,
                     const Path& database_path, const std::vector<std::string>& notices = {});

// merge_and_conclude joins shards, and gives a gate or a night the conclusion that no one shard
// could have. It starts no build, so a night gets no second opinions here.
RunOutcome merge_and_conclude(const std::vector<Path>& shards, const Config& config, bool is_strict,
                              const Path& database_path);

}  // namespace opdiff
