#pragma once

// The processors and memory that this process may use.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/system/files.hpp"

namespace opdiff {

struct Resources {
  std::vector<int> cpus;  // of the affinity mask: one of each core first, then their siblings
  int cores = 1;
  std::optional<double> quota_cpus;  // the cgroup's
  std::int64_t total_bytes = 0;
  std::int64_t available_bytes = 0;  // within the cgroup's limit
};

// `root` holds proc and sys; tests give another.
Resources read_resources(const std::vector<int>& allowed_cpus, const Path& root);
const Resources& own_resources();

// One thread a core, within the quota: past it the kernel would freeze the worker mid-call.
int default_threads(const Resources& resources);

// Throws InputError if that many threads cannot run at once.
void require_threads(const Resources& resources, std::int64_t threads);

// The number after the key that starts a line, in files like /proc/meminfo.
std::optional<std::int64_t> keyed_number(const std::string& text, const std::string& key);

}  // namespace opdiff
