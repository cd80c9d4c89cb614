#include "harness/machine/resources.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <tuple>

#include "harness/model/units.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

// This process's groups under both cgroup versions, with their ancestors: any may set a limit.
std::vector<Path> cgroup_directories(const Path& root, const std::string& controller) {
  std::vector<Path> directories;
  for (const std::string& line : split(read_file(root / "proc/self/cgroup"), '\n')) {
    const std::vector<std::string> fields = split(line, ':');
    if (fields.size() < 3) continue;
    const std::vector<std::string> controllers = split(fields[1], ',');
    const bool is_unified = controllers.empty();
    if (!is_unified && std::ranges::count(controllers, controller) == 0) continue;
    Path directory = root / "sys/fs/cgroup" / (is_unified ? "" : controller);
    directories.push_back(directory);
    for (const Path& name : Path(fields[2]).relative_path())
      directories.push_back(directory /= name);
  }
  return directories;
}

std::optional<double> read_quota_cpus(const Path& root) {
  std::optional<double> least;
  for (const Path& directory : cgroup_directories(root, "cpu")) {
    std::vector<std::string> pair = split(read_file(directory / "cpu.max"), ' ');
    if (pair.size() != 2) {
      pair = {read_file(directory / "cpu.cfs_quota_us"),
              read_file(directory / "cpu.cfs_period_us")};
    }
    const double quota_us = parse_real(pair[0]).value_or(0);
    const double period_us = parse_real(pair[1]).value_or(0);
    if (quota_us > 0 && period_us > 0) {
      least = std::min(least.value_or(quota_us / period_us), quota_us / period_us);
    }
  }
  return least;
}

std::int64_t within_memory_limits(const Path& root, std::int64_t available_bytes) {
  for (const Path& directory : cgroup_directories(root, "memory")) {
    auto limit = parse_integer(read_file(directory / "memory.max"));
    if (!limit) limit = parse_integer(read_file(directory / "memory.limit_in_bytes"));
    if (!limit) continue;
    // The page cache is left out: the kernel gives it up on demand.
    const std::string usage = read_file(directory / "memory.stat");
    std::int64_t used = 0;
    for (const char* key : {"anon ", "shmem ", "rss "})
      used += keyed_number(usage, key).value_or(0);
    available_bytes = std::clamp<std::int64_t>(*limit - used, 0, available_bytes);
  }
  return available_bytes;
}

Core read_core(int cpu, const Path& folder) {
  Core core{cpu};
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.path().filename().string().starts_with("node")) core.node = entry.path().filename();
  }
  core.cache = read_file(folder / "cache/index3/shared_cpu_list");
  return core;
}

}  // namespace

std::optional<std::int64_t> keyed_number(const std::string& text, const std::string& key) {
  const auto at = ("\n" + text).find("\n" + key);
  if (at == std::string::npos) return std::nullopt;
  return std::strtoll(text.c_str() + at + key.size(), nullptr, 10);
}

Resources read_resources(const std::vector<int>& allowed_cpus, const Path& root) {
  Resources resources;
  std::set<std::string> cores;
  std::vector<int> siblings;
  for (const int cpu : allowed_cpus) {
    const Path folder = root / fmt::format("sys/devices/system/cpu/cpu{}", cpu);
    const std::string core = read_file(folder / "topology/thread_siblings_list");
    const bool is_first = core.empty() || cores.insert(core).second;
    (is_first ? resources.cpus : siblings).push_back(cpu);
    if (is_first) resources.topology.push_back(read_core(cpu, folder));
  }
  resources.cores = static_cast<int>(resources.cpus.size());
  resources.cpus.insert(resources.cpus.end(), siblings.begin(), siblings.end());
  resources.quota_cpus = read_quota_cpus(root);

  const std::string memory = read_file(root / "proc/meminfo");
  resources.total_bytes = keyed_number(memory, "MemTotal:").value_or(0) * 1024;
  resources.available_bytes =
      within_memory_limits(root, keyed_number(memory, "MemAvailable:").value_or(0) * 1024);
  return resources;
}

const Resources& own_resources() {
  static const Resources resources = [] {
    cpu_set_t mask{};
    checked(sched_getaffinity(0, sizeof mask, &mask), "cannot read the affinity mask");
    std::vector<int> allowed;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &mask)) allowed.push_back(cpu);
    }
    return read_resources(allowed, "/");
  }();
  return resources;
}

int default_threads(const Resources& resources) {
  const double usable = resources.quota_cpus.value_or(resources.cores);
  return std::clamp(static_cast<int>(usable), 1, resources.cores);
}

std::vector<std::vector<int>> cpus_of_jobs(const Resources& resources, std::int64_t jobs,
                                           int threads) {
  const int usable = default_threads(resources);
  if (jobs > usable / threads) {
    throw InputError(fmt::format(
        "{} jobs of {} each do not fit on the {} that can be used; {}", jobs,
        counted(threads, "thread"), counted(usable, "core"),
        jobs <= usable ? fmt::format("--threads {} would fit", usable / jobs)
                       : fmt::format("the most is --jobs {} with --threads 1", usable)));
  }
  std::vector<Core> free = resources.topology;
  std::vector<std::vector<int>> all(jobs);
  for (std::vector<int>& cpus : all) {
    std::map<std::string, int> node_room;
    std::map<std::string, int> cache_room;
    for (const Core& core : free) {
      ++node_room[core.node];
      ++cache_room[core.node + core.cache];
    }
    std::ranges::stable_sort(free, {}, [&](const Core& core) {
      const int in_cache = cache_room[core.node + core.cache];
      return std::tuple(in_cache < threads, -node_room[core.node], core.node, -in_cache,
                        core.cache);
    });
    for (int thread = 0; thread < threads; ++thread) cpus.push_back(free[thread].cpu);
    free.erase(free.begin(), free.begin() + threads);
    std::ranges::sort(cpus);
  }
  return all;
}

void require_threads(const Resources& resources, std::int64_t threads) {
  if (threads > std::ssize(resources.cpus)) {
    throw InputError(fmt::format("{} threads do not fit the affinity mask; ask for {} or fewer",
                                 threads, resources.cpus.size()));
  }
  if (threads > 1 && resources.quota_cpus && static_cast<double>(threads) > *resources.quota_cpus) {
    throw InputError(fmt::format("{} threads exceed the cgroup's quota of {:g} CPUs; ask for fewer",
                                 threads, *resources.quota_cpus));
  }
}

}  // namespace opdiff
