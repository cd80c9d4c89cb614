#include "harness/workers/testbed.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/system/log.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

// Inputs beyond this are made anew when they are needed.
std::size_t kept_input_bytes() {
  constexpr std::int64_t kMostBytes = 200'000'000;
  return static_cast<std::size_t>(std::min(kMostBytes, own_resources().available_bytes / 4));
}

std::unique_ptr<Worker> start_process(const Testbed& testbed, const Build& build, int threads) {
  return std::make_unique<Worker>(build, first_cpus(testbed, threads), testbed.arena,
                                  testbed.settings.timeout_ns);
}

template <typename Action>
void naming_build(const std::vector<Build>& builds, std::size_t index, Action action) {
  const std::string side = builds.size() > 1 ? name_of(kSides.at(index)) + " " : "";
  naming_place(side + "build " + in_quotes(builds[index].spec.name), action);
}

// A model is run to be listed, so the other side waits meanwhile.
Listing list_rows(const Build& build, Worker& worker) {
  try {
    const std::vector<Message> lines = worker.ask_lines({"list"}, "listed");
    worker.pause();
    return listing_from(lines);
  } catch (const WorkerFault& fault) {
    if (fault.kind == FaultKind::error || build.spec.workload.model.empty())
      throw InputError(fault.what());
    worker.kill();
    return {.unloaded = {{build.spec.workload.model.filename(), fault.what()}}};
  }
}

// The time that each of the workers takes to start, of which one may be far the slower.
Sides<double> start_times_ns(const Sides<KeptWorker>& started) {
  Sides<double> times_ns{};
  for (bool is_waiting = true; std::exchange(is_waiting, false);) {
    for (const Side side : kSides) {
      if (!started[side].worker || times_ns[side] > 0) continue;
      times_ns[side] = started[side].worker->await_start_ns(kMillisecondNs).value_or(0);
      is_waiting = is_waiting || times_ns[side] == 0;
    }
  }
  return times_ns;
}

}  // namespace

double WallProfile::charge(const std::string& activity) {
  const std::int64_t before_ns = std::exchange(last_ns_, awake_ns());
  const auto elapsed_ns = static_cast<double>(last_ns_ - before_ns);
  activities_ns_[activity] += elapsed_ns;
  return elapsed_ns;
}

void WallProfile::move(double ns, const std::string& from, const std::string& to) {
  activities_ns_[from] -= ns;
  activities_ns_[to] += ns;
}

void WallProfile::log() const {
  std::vector<std::pair<double, std::string>> activities;
  double total_ns = 0;
  for (const auto& [name, ns] : activities_ns_) {
    activities.emplace_back(ns, name);
    total_ns += ns;
  }
  std::sort(activities.rbegin(), activities.rend());
  log_detail(fmt::format("where {:.2f} s of wall time went:", total_ns / kSecondNs));
  for (const auto& [ns, name] : activities)
    log_detail(fmt::format("{:9.3f} s {:4.0f}%  {}", ns / kSecondNs, 100 * ns / total_ns, name));
}

Testbed::Testbed(const std::vector<Build>& prepared, const Settings& chosen)
    : settings(chosen),
      cpus(own_resources().cpus),
      arena(kept_input_bytes()),
      random(static_cast<std::uint64_t>(chosen.seed)) {
  const int threads = settings.threads;
  for (std::size_t side = 0; side < prepared.size(); ++side) {
    naming_build(prepared, side, [&] {
      parents[side] = {start_process(*this, prepared[side], threads), threads};
    });
  }
  const Sides<double> times_ns = start_times_ns(parents);
  FileHashes hashes;
  builds.reserve(prepared.size());
  for (std::size_t side = 0; side < prepared.size(); ++side) {
    naming_build(prepared, side, [&] {
      builds.push_back(prove_build(prepared[side], *parents[side].worker,
                                   first_cpus(*this, threads), settings, hashes));
    });
    builds.back().start_ns = times_ns[side];
    const BuildRecord& record = builds.back().record;
    log_detail(fmt::format("{}: version {}, {}, worker {}", record.name, record.version,
                           record.library, prepared[side].worker.string()));
    start_ns = std::max(start_ns, times_ns[side]);
  }
  profile.charge("proving the builds");
  std::vector<Listing> listings;
  for (std::size_t side = 0; side < prepared.size(); ++side) {
    if (builds[side].lists_rows) {
      show_progress("listing the rows of " + prepared[side].spec.name);
      naming_build(prepared, side,
                   [&] { listings.push_back(list_rows(prepared[side], *parents[side].worker)); });
      clear_progress();
    }
    if (!builds[side].forks) parents[side] = {};
  }
  if (!listings.empty()) listing = join_listings(listings);
  profile.charge("listing the rows");
}

Testbed::Testbed(Testbed& first, std::vector<int> job_cpus)
    : settings(first.settings),
      cpus(std::move(job_cpus)),
      arena(kept_input_bytes()),
      builds(first.builds),
      random(first.random()),
      start_ns(first.start_ns) {}

void renew_parents(Testbed& testbed, const std::vector<Side>& order, int threads) {
  for (const KeptWorker& parent : testbed.parents) {
    if (parent.worker) parent.worker->kill();
  }
  testbed.parents = {};
  for (const Side side : order) {
    const ProvenBuild& proven = testbed.builds.at(side);
    if (proven.forks)
      testbed.parents[side] = {start_process(testbed, proven.build, threads), threads};
  }
}

std::unique_ptr<Worker> spawn_worker(Testbed& testbed, Side side, int threads) {
  const ProvenBuild& proven = testbed.builds.at(side);
  if (!proven.forks) return start_process(testbed, proven.build, threads);
  // A parent that fails is not put back.
  KeptWorker parent = std::exchange(testbed.parents[side], {});
  if (parent.threads != threads) parent = {start_process(testbed, proven.build, threads), threads};
  if (!parent.worker->is_parent()) return std::move(parent.worker);
  std::unique_ptr<Worker> child = parent.worker->fork();
  testbed.parents[side] = std::move(parent);
  return child;
}

void greet(const Testbed& testbed, Side side, Worker& worker) {
  require_unchanged(testbed.builds.at(side), worker.hello());
  if (const auto bytes = testbed.settings.most_worker_bytes) worker.limit_growth(*bytes);
}

OwnOperators own_operators(Testbed& testbed) {
  OwnOperators own{.names = {},
                   .describe = {},
                   .listed = testbed.listing.rows,
                   .variables = testbed.listing.variables};
  std::map<std::string, std::vector<Side>> owners;
  for (std::size_t side = 0; side < testbed.builds.size(); ++side) {
    for (const std::string& name : testbed.builds[side].own_operators) {
      if (owners[name].empty()) own.names.push_back(name);
      owners[name].push_back(static_cast<Side>(side));
    }
  }
  const auto workers = std::make_shared<Sides<std::unique_ptr<Worker>>>();
  own.describe = [&testbed, owners, workers](const CaseRequest& request) {
    // An ATen operator may exist, or take the case, in only one of the versions.
    const bool is_aten = !owners.contains(request.op);
    std::string reason;
    for (const Side side : owners.at(is_aten ? kAtenOperators : request.op)) {
      std::unique_ptr<Worker>& worker = (*workers)[side];
      try {
        if (!worker) worker = spawn_worker(testbed, side, testbed.settings.threads);
        return worker->describe(request);
      } catch (const WorkerFault& fault) {
        worker.reset();
        reason = fault.what();
        if (!is_aten) break;
      }
    }
    throw InputError(reason);
  };
  return own;
}

}  // namespace opdiff
