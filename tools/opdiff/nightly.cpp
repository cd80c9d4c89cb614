#include "harness/history/nightly.hpp"

#include "harness/model/dates.hpp"
#include "harness/store/conclusions.hpp"
#include "harness/store/schema.hpp"
#include "harness/store/series_reader.hpp"
#include "harness/system/log.hpp"
#include "tools/opdiff/interpret.hpp"
#include "tools/opdiff/nights.hpp"
#include "tools/opdiff/second_opinion.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kLongestName = 200;

std::string checked_name(const std::string& what, const std::string& text) {
  if (!trim(text).empty() && text.size() <= kLongestName) return std::string(trim(text));
  throw InputError(what + " must have from 1 to 200 characters; is a variable unset?");
}

std::string revision_of(const Options& options, const BuildSpec& spec) {
  if (options.revision) return checked_name("--rev", *options.revision);
  if (spec.git) return short_hash(spec.git->commit.hash);
  if (!spec.version.empty()) return spec.version;
  throw InputError(
      "nightly needs --rev, to say what tonight's build is: a commit, a tag or a date");
}

std::string label_of(const BuildSpec& spec) {
  std::string label = spec.name;
  for (const auto& [name, value] : spec.environment) label += " " + join({name, value}, "=");
  return spec.device == "cpu" ? label : label + " on " + spec.device;
}

void identify_builds(SeriesNight& night, const ReadyRun& run) {
  const Rig& rig = *run.setup.rig;
  night.anchor_label = label_of(rig.builds[kBase].build.spec);
  night.anchor_identity = identity_of(rig.builds[kBase]);
  night.new_identity =
      identity_of(rig.builds[kNew]) + (rig.settings.delay[kNew] > 0 ? kDrillMark : "");
  night.cpu = run.record.machine.cpu;
}

int nightly(const Options& options, const std::vector<Destination>& destinations) {
  Options of_builds = options;
  of_builds.operands.erase(of_builds.operands.begin());
  const Job job = job_of("nightly", of_builds);
  SeriesNight night{{checked_name("SERIES", options.operands.front()),
                     revision_of(options, job.request.specs[kNew]),
                     options.date ? parse_option("--date", *options.date, parse_date) : utc_now()}};
  night.anchor_was_moved = options.anchor_moved;
  if (night.date > utc_now(-kDaySeconds))
    log_warning("--date is in the future, so this night will stand after those to come");

  ReadyRun run = make_ready(job);
  identify_builds(night, run);
  if (std::optional<RunPlan>& plan = run.record.plan) {
    plan->night = night;
    plan->rows_hash = hash_text(join({plan->rows_hash, night.series, night.revision}, "\n"));
  }
  Database database = open_store(options.database, Access::create);
  const Tonight tonight(load_series(database, night.series), night);
  const Comparison comparison = measure_and_store(
      run, database,
      {.wants_more = [&](const RowResult& row) { return !tonight.is_settled(run.record, row); }});

  if (options.shard) {
    deliver_run(destinations, options, database, run.record.id);
    log_info("this is one shard of a night; 'opdiff merge' adds the whole to its series");
    return run.record.state == RunState::finished ? kExitDone : kExitInterrupted;
  }
  // An interrupted night stays out of the series, so that what it saw is still new on the next.
  Conclusion conclusion{kExitInterrupted};
  if (run.record.state == RunState::finished) {
    run.setup = {};  // gives its tensors' memory back
    const SecondOpinions opinions =
        seek_second_opinions(job, tonight.suspects(comparison), database);
    conclusion = tonight.conclude(comparison, policy_of(options, job.config, night.date),
                                  stored_findings(database), opinions);
  }
  save_conclusion(database, run.record.id, conclusion);
  deliver_with_trends(destinations, options, database, run.record.id);
  return explain_exit(conclusion.exit_code);
}

}  // namespace

int run_nightly(const Options& options) {
  return run_leaving_no_stale_report("nightly", options, nightly);
}

}  // namespace opdiff
