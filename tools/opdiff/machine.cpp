// The verbs that tell how fit this machine is for timing: doctor looks at its settings, and
// selftest measures it.

#include <fmt/core.h>
#include <chrono>
#include <thread>

#include "harness/builds/backends.hpp"
#include "harness/machine/conditions.hpp"
#include "harness/selftest/selftest.hpp"
#include "reports/formats.hpp"
#include "reports/grid.hpp"
#include "tools/opdiff/inputs.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/run_flags.hpp"

namespace opdiff {
namespace {

struct SelftestArguments {
  RunFlags given;
  OutputFlags output{{"table", "json"}};

  Flags flags() {
    return given.row_flags() + given.builds.flags() + given.timing.flags() + output.format_flags();
  }

  int run(const Texts& operands) const {
    const RunSpec spec = spec_of(RunKind::compare, {operands[0]}, given);
    const Delivery delivery(kSelftest, output, run_inputs(given, operands));
    const SelftestResult result = run_selftest(delivery.guarded(spec));
    delivery.send([&](const Format& format, auto&) {
      return format.name == "json" ? render_selftest_json(result) : render_selftest_table(result);
    });
    return result.interrupted ? kExitInterrupted : kExitDone;
  }
};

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

struct DoctorArguments {
  MaybeText chosen_threads;

  Flags flags() { return {threads_flag(chosen_threads)}; }

  int run(const Texts& /*operands*/) const {
    const Resources& resources = own_resources();
    const int threads = threads_of(chosen_threads);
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
    return print_result(
        text +
        "\nA line marked ! has its remedy below it. Noise costs time, never a false verdict;\n"
        "'opdiff selftest BUILD' measures how much.\n");
  }
};

}  // namespace

const Verb kSelftest = {
    "selftest",
    "Measure false alarms and sensitivity on this machine, by comparing a build with itself",
    {"BUILD"},
    "opdiff selftest onednn --budget 5m",
    invocation<SelftestArguments>,
    true};

const Verb kDoctor = {"doctor",
                      "Show what disturbs timing here and what each backend lacks, with remedies",
                      {},
                      "opdiff doctor",
                      invocation<DoctorArguments>};

}  // namespace opdiff
