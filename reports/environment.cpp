#include "reports/environment.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/model/units.hpp"
#include "operators/core/enum_names.hpp"
#include "reports/figures.hpp"
#include "reports/wording.hpp"

namespace opdiff {
namespace {

void add_facts(std::vector<SideFact>& facts, Side side, const NamedTexts& entries) {
  for (const auto& entry : entries) {
    if (entry.second.empty()) continue;
    auto found = std::ranges::find_if(
        facts, [&](auto& fact) { return fact.name == entry.first && fact.values[side].empty(); });
    if (found == facts.end()) found = facts.insert(found, {entry.first, {}});
    found->values[side] = entry.second;
  }
}

}  // namespace

std::vector<SideFact> build_facts(const RunRecord& run, bool with_files) {
  std::vector<SideFact> facts;
  std::vector<SideFact> files;
  for (std::size_t index = 0; index < run.builds.size(); ++index) {
    const BuildRecord& build = run.builds[index];
    const Side side = kSides.at(index);
    add_facts(facts, side,
              {{"build", build.name},
               {"backend", build.backend},
               {"version", build.version},
               {"library", build.library},
               {"device", build.device},
               {"threads", std::to_string(build.threads)}});
    add_facts(facts, side, build.details);
    add_facts(facts, side, build.environment);
    const NamedTexts& others = run.builds.at(run.builds.size() - 1 - index).packages;
    for (const auto& package : build.packages) {
      if (with_files || std::ranges::count(others, package) == 0)
        add_facts(facts, side, {{"package " + package.first, package.second}});
    }
    for (const auto& [path, hash] : build.file_hashes) {
      const std::string name = path.substr(path.rfind('/') + 1);
      add_facts(files, side,
                {{"file " + name.substr(0, name.find(".so")), name + " " + hash.substr(0, 12)}});
    }
  }
  if (with_files) facts.insert(facts.end(), files.begin(), files.end());
  return facts;
}

std::vector<SideFact> row_facts(const RowResult& row) {
  std::vector<SideFact> facts;
  for (const Side side : kSides) {
    const SideResult& result = row.sides[side];
    add_facts(facts, side,
              {{"status", result.status ? name_of(*result.status) : ""},
               {"kernel", result.kernel},
               {"time", result.call_ns ? format_time(*result.call_ns) : ""},
               {"rate", format_rate(row, result.call_ns)},
               {"error", result.error ? format_error(*result.error) : ""}});
    for (const Figure& figure : result.figures)
      add_facts(facts, side, {{figure.name, format_figure(figure)}});
  }
  return facts;
}

NamedTexts machine_facts(const RunRecord& run) {
  NamedTexts facts = {
      {"processor", fmt::format("{}, {}", run.machine.cpu, counted(run.machine.cpus, "CPU"))},
      {"memory", format_bytes(static_cast<double>(run.machine.memory_bytes))},
      {"system", run.machine.system}};
  facts.insert(facts.end(), run.machine.conditions.begin(), run.machine.conditions.end());
  facts.emplace_back("measured", fmt::format("{} by opdiff {}, seed {}", run.started_at,
                                             run.opdiff_version, run.seed));
  return facts;
}

}  // namespace opdiff
