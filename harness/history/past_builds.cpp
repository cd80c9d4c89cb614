#include "harness/history/past_builds.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "harness/bisect/bisect.hpp"
#include "harness/builds/python_builds.hpp"
#include "harness/builds/releases.hpp"
#include "harness/model/shell.hpp"
#include "harness/runs/run.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/system/log.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

// The builds from the last good night's to the first bad one's, or none if they cannot be had.
std::vector<BuildSpec> builds_around(const Finding& finding, const RunSpec& tonight,
                                     const std::vector<SeriesNight>& nights,
                                     const std::string& tonights_revision, Database& database) {
  const auto build_at = [&](const std::string& revision) -> std::optional<BuildSpec> {
    if (revision == tonights_revision) return tonight.builds[kNew];
    const auto night = std::ranges::find(nights, revision, &SeriesNight::revision);
    if (night == nights.end()) return std::nullopt;
    return build_of_night(tonight.builds[kNew], *night, database);
  };
  try {
    // What the first night found lies between the anchor and that night.
    const auto good = finding.after.empty() ? tonight.builds[kBase] : build_at(finding.after);
    const auto bad = build_at(finding.since);
    if (good && bad) return builds_between(*good, *bad);
  } catch (const InputError& error) {
    log_detail("no commits to name for " + finding.since + ": " + error.what());
  }
  return {};
}

}  // namespace

// The database gives only the commit or the version: all else is as the user named it tonight.
std::optional<BuildSpec> build_of_night(const BuildSpec& tonight, const SeriesNight& night,
                                        Database& database) {
  const BuildRecord record = load_run(database, night.run_id).builds.back();
  const Params details(record.details);
  if (tonight.git && details.has("git_commit"))
    return at_commit(tonight, resolve_revision(tonight.git->entry, details.text("git_commit")));
  const std::vector<std::string> parts = split(record.name, '@');  // a release is BACKEND@VERSION
  if (tonight.version.empty() || parts.size() != 2 || parts[0] != tonight.backend)
    return std::nullopt;
  if (find_release_source(tonight.backend)) return at_release(tonight, parse_version(parts[1]));
  const BuildSpec earlier = at_release(tonight, parse_build(record.name).version);
  const auto name = &NamedTexts::value_type::first;
  const bool has_same_packages =
      std::ranges::equal(pins_of(earlier), pins_of(tonight), {}, name, name);
  return has_same_packages && !pins_of(tonight).empty() ? std::optional(earlier) : std::nullopt;
}

void add_leads(const RunSpec& tonight, const std::vector<SeriesNight>& earlier_nights,
               Database& database, Conclusion& conclusion) {
  RunSpec bisection = tonight;
  bisection.selection.pass.reset();
  // Every step of a bisection is one of new's builds, so new's options are given to both sides.
  bisection.rerun_options.of_side = {tonight.rerun_options.of_side[kNew], {}};
  std::map<std::pair<std::string, std::string>, std::vector<BuildSpec>> ranges;
  for (Finding& finding : conclusion.findings) {
    if (!is_regression(finding.kind) || finding.state == FindingState::fixed) continue;
    const auto [range, is_new] = ranges.try_emplace({finding.after, finding.since});
    std::vector<BuildSpec>& builds = range->second;
    if (is_new)
      builds = builds_around(finding, tonight, earlier_nights, conclusion.night.value().revision,
                             database);
    if (builds.empty()) continue;
    for (const BuildSpec& build : std::span(builds).subspan(1)) {
      if (build.git)
        finding.commits.push_back(short_hash(build.git->commit.hash) + " " +
                                  build.git->commit.subject);
    }
    std::vector<std::string> words = {"opdiff",
                                      "bisect",
                                      builds.front().name,
                                      builds.back().name,
                                      "--case",
                                      finding.row.case_text,
                                      "--pass",
                                      name_of(finding.row.pass)};
    std::ranges::copy(option_words(bisection, 1), std::back_inserter(words));
    finding.bisect_command = shell_command(words);
  }
}

}  // namespace opdiff
