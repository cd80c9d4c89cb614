#include "tools/opdiff/setup.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/system/log.hpp"

namespace opdiff {
namespace {

std::vector<Row> rows_for(const Request& request, const OwnOperators& own) {
  std::vector<Row> rows =
      rows_of(select_cases(request.selection, own), request.settings.threads, own_resources());
  require_memory(rows, own_resources());
  return rows;
}

}  // namespace

Request check_request(std::vector<BuildSpec> specs, const Settings& settings, Selection selection) {
  Request request{std::move(specs), settings, std::move(selection), {}};
  if (std::none_of(request.specs.begin(), request.specs.end(),
                   [](const BuildSpec& spec) { return spec.backend == "worker"; })) {
    request.rows = rows_for(request, {});
  }
  return request;
}

Setup set_up(const Request& request) {
  auto rig = std::make_unique<Rig>(prepare_builds(request.specs), request.settings);
  for (const ProvenBuild& build : rig->builds) {
    log_detail(fmt::format("{}: version {}, {}, worker {}", build.record.name, build.record.version,
                           build.record.library, build.build.worker.string()));
  }
  std::vector<RowState> states =
      initial_states(request.rows.empty() ? rows_for(request, own_operators(*rig)) : request.rows,
                     request.settings.threshold);
  return {std::move(rig), std::move(states)};
}

void log_wall_profile(const WallProfile& profile) {
  std::vector<std::pair<double, std::string>> activities;
  double total_ns = 0;
  for (const auto& [name, ns] : profile.activities_ns()) {
    activities.emplace_back(ns, name);
    total_ns += ns;
  }
  std::sort(activities.rbegin(), activities.rend());
  log_detail(fmt::format("where {:.2f} s of wall time went:", total_ns / kSecondNs));
  for (const auto& [ns, name] : activities) {
    log_detail(fmt::format("{:9.3f} s {:4.0f}%  {}", ns / kSecondNs, 100 * ns / total_ns, name));
  }
}

}  // namespace opdiff
