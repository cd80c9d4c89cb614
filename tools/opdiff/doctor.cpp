#include <fmt/core.h>

#include <chrono>
#include <thread>

#include "harness/builds/backends.hpp"
#include "harness/machine/conditions.hpp"
#include "reports/grid.hpp"
#include "tools/opdiff/interpret.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {
namespace {

std::vector<Condition> timing_conditions(const Resources& resources, int threads) {
  const CpuCounters before = read_cpu_counters(resources, "/");
  std::this_thread::sleep_for(std::chrono::seconds(1));
  std::vector<Condition> conditions =
      disturbances_between(before, read_cpu_counters(resources, "/"));
  for (const Condition& setting : read_settings(resources, threads, "/")) {
    conditions.push_back(setting);
  }
  return conditions;
}

std::string section(const std::string& title, const std::vector<Condition>& conditions) {
  std::string text = "\n" + title + "\n";
  for (const Condition& condition : conditions) {
    const bool needs_remedy = !condition.remedy.empty();
    text += paragraph(fmt::format("{} {:<16}", needs_remedy ? "!" : " ", condition.name),
                      condition.state);
    if (needs_remedy) text += fmt::format("{:18}{}\n", "", condition.remedy);
  }
  return text;
}

}  // namespace

int run_doctor(const Options& options) {
  const Resources& resources = own_resources();
  const int threads = settings_of(options, {}).threads;
  const MachineRecord machine = describe_machine(resources);
  std::string text = paragraph(
      "", fmt::format("{}, {} on {}, {} of memory free; workers get {}", machine.cpu,
                      counted(resources.cpus.size(), "CPU"), counted(resources.cores, "core"),
                      format_bytes(static_cast<double>(resources.available_bytes)),
                      counted(threads, "thread")));
  text += section("Timing", timing_conditions(resources, threads));
  text += section("Installing releases",
                  {diagnose_installer(Installer::conda), diagnose_installer(Installer::venv)});
  for (const BackendEntry& backend : backends()) {
    const std::vector<Condition> needs = backend.diagnose();
    if (!needs.empty()) text += section("Backend " + backend.name, needs);
  }
  print_result(
      text +
      "\nA line marked ! has its remedy below it. Noise costs time, never a false verdict;\n"
      "'opdiff selftest BUILD' measures how much.\n");
  return kExitDone;
}

}  // namespace opdiff
