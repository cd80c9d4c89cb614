#include "tools/opdiff/second_opinion.hpp"

#include <fmt/core.h>

#include "harness/bisect/search.hpp"
#include "harness/builds/releases.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/system/interrupt.hpp"
#include "harness/system/log.hpp"
#include "operators/core/error.hpp"
#include "reports/wording.hpp"

namespace opdiff {
namespace {

// The database gives only the commit or the version: all else is as the user named it tonight.
std::optional<BuildSpec> earlier_build(const BuildSpec& tonight, const BuildRecord& record) {
  const Params details(record.details);
  if (tonight.git && details.has("git_commit"))
    return at_commit(tonight, resolve_revision(tonight.git->entry, details.text("git_commit")));
  if (tonight.version.empty() || !find_release_source(tonight.backend) ||
      !record.name.starts_with(tonight.backend + "@"))
    return std::nullopt;
  return at_release(tonight, parse_version(record.name.substr(tonight.backend.size() + 1)));
}

// `ratios` are those that the night saw.
void compare_directly(Job job, const SeriesNight& last_good, const std::map<RowKey, double>& ratios,
                      Database& database, SecondOpinions& opinions) {
  std::vector<BuildSpec>& specs = job.request.specs;
  const auto earlier =
      earlier_build(specs[kNew], load_comparison(database, last_good.run_id).run.builds.back());
  if (!earlier) return;
  log_info("confirming " + counted(ratios.size(), "row") + " against " + last_good.revision);
  job.verb = "confirm";
  job.options.side_environment[kBase] = job.options.side_environment[kNew];
  job.options.side_device[kBase] = job.options.side_device[kNew];
  specs[kBase] = *earlier;
  ReadyRun run = make_ready(job);
  // As when that night had other variables, or another command built it.
  if (identity_of(run.setup.rig->builds[kBase]) != last_good.new_identity) return;

  std::erase_if(run.setup.states, [&](const RowState& state) {
    return !ratios.contains(key_of(run.record, state.result));
  });
  const auto claimed = [&](const RowResult& row) { return ratios.at(key_of(run.record, row)); };
  for (RowState& state : run.setup.states) {
    state.result.threshold = half_of(claimed(state.result));
    state.result.share = 1 / static_cast<double>(ratios.size());
  }
  const Comparison direct = measure_and_store(run, database, {.wants_more = [&](auto& row) {
                                                return !is_clear_of_half(row, claimed(row));
                                              }});
  if (direct.run.state == RunState::interrupted) throw Interrupted();
  for (const RowResult& row : direct.rows) {
    if (!row.ratio) continue;
    const bool refutes = is_clear_of_half(row, claimed(row)) && !is_past_half(row, claimed(row));
    const std::string seen =
        refutes ? "it looked like " + format_speed_change(claimed(row)) + ", but is " : "it is ";
    opinions[key_of(run.record, row)] = {
        refutes, fmt::format("{}{} against {} itself (run {})", seen,
                             format_speed_change(*row.ratio), last_good.revision, direct.run.id)};
  }
}

}  // namespace

SecondOpinions seek_second_opinions(const Job& night, const std::vector<Suspect>& suspects,
                                    Database& database) {
  std::map<std::int64_t, std::pair<SeriesNight, std::map<RowKey, double>>> by_night;
  for (const auto& [row, ratio, last_good] : suspects) {
    by_night[last_good.run_id].first = last_good;
    by_night[last_good.run_id].second[row] = ratio;
  }
  SecondOpinions opinions;
  for (const auto& [run_id, group] : by_night) {
    try {
      compare_directly(night, group.first, group.second, database, opinions);
    } catch (const InputError& error) {
      log_warning("cannot confirm against " + group.first.revision + ": " + error.what());
    }
  }
  return opinions;
}

}  // namespace opdiff
