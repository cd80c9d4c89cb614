#pragma once

// Finds the processors and memory that this process may use. In a container or under taskset these
// are less than the machine has, so the affinity mask and the cgroup are read too.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/system/files.hpp"

namespace opdiff {

// A core, as the first of its CPUs, and what it shares with other cores.
struct Core {
  int cpu = 0;
  std::string node = {};   // of memory
  std::string cache = {};  // the CPUs that share its last-level cache
};

struct Resources {
  std::vector<int> cpus;  // the allowed CPUs: one of each core first, then their siblings
  int cores = 1;
  std::vector<Core> topology = {};
  std::optional<double> quota_cpus = {};  // the cgroup's quota, if it has one
  std::int64_t total_bytes = 0;
  std::int64_t available_bytes = 0;  // within the cgroup's limit
};

// `root` is the folder that holds proc and sys, so that a test can supply its own.
Resources read_resources(const std::vector<int>& allowed_cpus, const Path& root);
const Resources& own_resources();

// The default is one thread a core, within the quota. Past the quota the kernel would freeze the
// worker in the middle of a call.
int default_threads(const Resources& resources);

// Throws InputError if that many threads cannot run at once.
void require_threads(const Resources& resources, std::int64_t threads);

// The CPUs of each of several jobs. No two jobs share a core. As far as they fit, a job stays
// within one cache, or else one memory node, and the jobs spread over those. Throws InputError.
std::vector<std::vector<int>> cpus_of_jobs(const Resources& resources, std::int64_t jobs,
                                           int threads);

// Returns the number after a key that starts a line, in files like /proc/meminfo.
std::optional<std::int64_t> keyed_number(const std::string& text, const std::string& key);

}  // namespace opdiff
