#include "harness/measurement/rig.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/measurement/accuracy.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

// Inputs beyond this are made anew for each round.
std::size_t kept_input_bytes() {
  constexpr std::int64_t kMostBytes = 4'000'000'000;
  return static_cast<std::size_t>(std::min(kMostBytes, own_resources().available_bytes / 4));
}

}  // namespace

double WallProfile::charge(const std::string& activity) {
  const std::int64_t before_ns = std::exchange(last_ns_, now_ns());
  const auto elapsed_ns = static_cast<double>(last_ns_ - before_ns);
  activities_ns_[activity] += elapsed_ns;
  return elapsed_ns;
}

void WallProfile::move(double ns, const std::string& from, const std::string& to) {
  activities_ns_[from] -= ns;
  activities_ns_[to] += ns;
}

Rig::Rig(const std::vector<Build>& prepared, const Settings& chosen)
    : settings(chosen), arena(kept_input_bytes()), random(static_cast<std::uint64_t>(chosen.seed)) {
  FileHashes hashes;
  builds.reserve(prepared.size());
  for (const Build& build : prepared) {
    try {
      builds.push_back(prove_build(build, settings.threads, arena, settings.timeout_ns, hashes));
    } catch (const InputError& error) {
      const std::string side = prepared.size() > 1 ? name_of(kSides.at(builds.size())) + " " : "";
      throw InputError(side + "build " + in_quotes(build.spec.name) + ": " + error.what());
    }
    start_ns += builds.back().start_ns;
  }
  profile.charge("proving the builds");
}

std::unique_ptr<Worker> spawn_worker(const Rig& rig, Side side, int threads) {
  return std::make_unique<Worker>(rig.builds.at(side).build, threads, rig.arena,
                                  rig.settings.timeout_ns);
}

void greet(const Rig& rig, Side side, Worker& worker) {
  require_unchanged(rig.builds.at(side), worker.hello());
}

OwnOperators own_operators(const Rig& rig) {
  OwnOperators own;
  std::map<std::string, Side> owners;
  for (std::size_t side = 0; side < rig.builds.size(); ++side) {
    for (const std::string& name : rig.builds[side].own_operators) {
      if (owners.emplace(name, static_cast<Side>(side)).second) own.names.push_back(name);
    }
  }
  const auto workers = std::make_shared<Sides<std::unique_ptr<Worker>>>();
  own.describe = [&rig, owners, workers](const CaseRequest& request) {
    const Side side = owners.at(request.op);
    std::unique_ptr<Worker>& worker = (*workers)[side];
    if (!worker) worker = spawn_worker(rig, side, rig.settings.threads);
    try {
      return worker->describe(request);
    } catch (const WorkerFault& fault) {
      throw InputError(fault.what());
    }
  };
  return own;
}

void require_memory(const std::vector<Row>& rows, const Resources& resources) {
  const auto available_bytes = static_cast<double>(resources.available_bytes);
  for (const Row& row : rows) {
    if (memory_needed_bytes(row) <= available_bytes) continue;
    throw InputError(fmt::format(
        "{} {} needs about {} of memory, and {} is available; shrink the case or leave it out",
        row.case_text, name_of(row.signature.pass), format_bytes(memory_needed_bytes(row)),
        format_bytes(available_bytes)));
  }
}

}  // namespace opdiff
