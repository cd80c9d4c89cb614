#include "harness/machine/conditions.hpp"
#include "harness/model/shell.hpp"
#include "harness/model/units.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

constexpr const char* kCpus = "sys/devices/system/cpu/";

TEST_CASE("threads go one to a core before any shares one") {
  const Scratch root;
  for (const int cpu : {0, 1, 2, 3}) {
    root.write(kCpus + ("cpu" + std::to_string(cpu)) + "/topology/thread_siblings_list",
               cpu < 2 ? "0-1\n" : "2-3\n");
  }
  const Resources resources = read_resources({1, 2, 3}, root.path());
  CHECK(resources.cpus == std::vector{1, 2, 3});
  CHECK(default_threads(resources) == 2);
  CHECK(read_resources({0, 1, 2, 3}, root.path()).cpus == std::vector{0, 2, 1, 3});
  CHECK_REFUSED(require_threads(resources, 4), "affinity mask");
}

TEST_CASE("jobs get whole cores within one cache, and spread over the memory nodes") {
  // Two nodes of two caches of two cores, numbered across the nodes, with a second CPU each.
  const Scratch root;
  std::vector<int> cpus;
  for (int cpu = 0; cpu < 16; ++cpu) {
    const std::string folder = kCpus + ("cpu" + std::to_string(cpu));
    root.write(folder + "/topology/thread_siblings_list", std::to_string(cpu % 8));
    root.write(folder + "/node" + std::to_string(cpu % 2), "");
    root.write(folder + "/cache/index3/shared_cpu_list", std::to_string(cpu % 4));
    cpus.push_back(cpu);
  }
  const Resources resources = read_resources(cpus, root.path());
  using Cpus = std::vector<std::vector<int>>;
  CHECK(cpus_of_jobs(resources, 2, 2) == Cpus{{0, 4}, {1, 5}});
  CHECK(cpus_of_jobs(resources, 2, 4) == Cpus{{0, 2, 4, 6}, {1, 3, 5, 7}});
  CHECK(cpus_of_jobs(resources, 4, 1) == Cpus{{0}, {1}, {2}, {3}});
  CHECK_REFUSED(cpus_of_jobs(resources, 3, 4), "--threads 2 would fit");
  CHECK_REFUSED(cpus_of_jobs(resources, 9, 1), "the most is --jobs 8");
}

TEST_CASE("the tightest cgroup limit counts under either version") {
  const Scratch root;
  root.write("proc/meminfo", "MemTotal: 8000000 kB\nMemAvailable: 4000000 kB\n");
  SUBCASE("unified") {
    root.write("proc/self/cgroup", "0::/outer/inner\n");
    root.write("sys/fs/cgroup/outer/cpu.max", "250000 100000\n");
    root.write("sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n");
    root.write("sys/fs/cgroup/outer/inner/memory.max", "1000000\n");
  }
  SUBCASE("version 1") {
    root.write("proc/self/cgroup", "3:cpu,cpuacct:/job\n2:memory:/job\n");
    root.write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "250000\n");
    root.write("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
    root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1000000\n");
  }
  const Resources resources = read_resources({0, 1, 2, 3, 4, 5, 6, 7}, root.path());
  CHECK(default_threads(resources) == 2);
  CHECK(resources.available_bytes == 1'000'000);
  CHECK_REFUSED(require_threads(resources, 3), "quota of 2.5 CPUs");
}

TEST_CASE("each disturbing setting has a remedy and a quiet machine has no warning") {
  const Scratch root;
  const auto warnings_for = [&](const char* governor, const char* on, double quota_cpus) {
    root.write(kCpus + std::string("cpu0/cpufreq/scaling_governor"), governor);
    root.write(kCpus + std::string("cpufreq/boost"), on);
    root.write(kCpus + std::string("smt/active"), on);
    RunRecord run;
    record_conditions(run, read_settings({{0, 1}, 2, {}, quota_cpus}, 1, root.path()));
    CHECK(run.machine.conditions.size() == 4);
    return join(run.warnings, "\n");
  };
  CHECK(warnings_for("performance\n", "0\n", 2).empty());
  CHECK_CONTAINS(warnings_for("powersave\n", "1\n", 1),
                 "governor powersave; turbo on; SMT on; cgroup quota 1 CPUs");
}

TEST_CASE("load leaves out opdiff's own time and other CPUs") {
  const Scratch root;
  root.write("proc/stat",
             "cpu  9 9 9 9 9 9 9 9\ncpu0 400 0 100 400 0 0 0 100\ncpu1 999 0 0 0 0 0 0 0\n");
  CpuCounters after = read_cpu_counters({{0}, 1, {}}, root.path());
  after.own = 2;
  const std::vector<Condition> conditions = disturbances_between({}, after);
  CHECK(conditions.at(0).state == "30% from other programs");
  CHECK(conditions.at(1).state == "10.0%");
  CHECK_CONTAINS(conditions.at(1).remedy, "dedicated cores");
}

TEST_CASE("a printed duration reads back as no less") {
  for (std::int64_t ns = 1'000'000; ns < 100'000'000'000'000; ns += ns / 9) {
    const auto exact_ns = static_cast<double>(ns);
    const double read_ns = parse_duration_ns(format_duration(exact_ns));
    CHECK(read_ns >= exact_ns * (1 - 1e-12));
    CHECK(read_ns <= 2 * exact_ns);
  }
  CHECK_REFUSED(parse_duration_ns("2 days"), "not a duration");
  CHECK_REFUSED(parse_percentage("3"), "with its sign");
}

TEST_CASE("a shell reads a printed command back as its words") {
  const Words words = {"a b", "it's", "$(false)", "", "*", "x\"y\\", "dot:lhs=2x2"};
  CHECK(run_tool({{"/bin/sh", "-c", shell_command(Words{"printf", "%s|"} + words)}}).output ==
        join(words, "|") + "|");
}

}  // namespace
}  // namespace opdiff
