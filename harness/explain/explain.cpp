#include "harness/explain/explain.hpp"

#include "harness/builds/trust.hpp"
#include "harness/explain/extent.hpp"
#include "harness/model/units.hpp"
#include "harness/runs/run.hpp"
#include "harness/sampling/row_profiles.hpp"
#include "harness/system/log.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

constexpr double kSampledNs = 1.5 * kSecondNs;

// An ATen call of a model can be made alone. Any other part runs only within its model.
Row prepare_row(RunSpec spec, const RowResult& stored, std::optional<Run>& run,
                Explanation& explanation) {
  spec.selection.pass = stored.pass;
  spec.selection.cases = {stored.case_text};
  if (stored.role == ModelRole::call) {
    for (BuildSpec& build : spec.builds) build.workload = {.packages = build.workload.packages};
    spec.selection.settings.clear();
    explanation.notices.emplace_back(
        "the call is made alone here, with warmer caches than it has in the model");
  } else if (stored.role == ModelRole::kernel) {
    spec.selection.cases.clear();
    explanation.notices.emplace_back(
        "this row runs only within its model, so the whole model is sampled");
  }
  const std::vector<RowState>& states = run.emplace(prepare(spec)).states;
  const auto state = std::ranges::find_if(states, [&](const RowState& each) {
    return stored.role == ModelRole::kernel ? each.result.role == ModelRole::model
                                            : each.result.case_text == stored.case_text;
  });
  if (state == states.end())
    throw InputError("the builds no longer list " + in_quotes(stored.case_text) +
                     "; compare them again");
  return state->row;
}

void note_changed_builds(const RunRecord& now, Explanation& explanation) {
  for (const Side side : kSides) {
    const BuildRecord& stored = explanation.run.builds[side];
    const BuildRecord& build = now.builds[side];
    const Params then(stored.file_hashes);
    const bool has_changed =
        build.version != stored.version ||
        (then.has(build.library) &&
         !Params(build.file_hashes).is(build.library, then.text(build.library)));
    if (has_changed) explanation.notices.push_back(name_of(side) + " has changed since the run");
  }
  if (processors_of(now) != processors_of(explanation.run))
    explanation.notices.push_back("this is another processor than the run's: " +
                                  processors_of(now));
}

void sample_sides(Testbed& testbed, const Row& row, Explanation& explanation) {
  show_progress("sampling both builds");
  try {
    explanation.profiles = profile_rows(testbed, {row}, {kSampledNs, true}).front();
  } catch (const InputError& error) {
    explanation.notices.emplace_back(error.what());
  } catch (const WorkerFault& fault) {
    explanation.notices.push_back(std::string("it could not be sampled: ") + fault.what());
  }
}

}  // namespace

Explanation explain_row(const RunSpec& spec, const RunRecord& run, const RowResult& stored) {
  for (const BuildSpec& build : spec.builds) require_named_before(build);
  Explanation explanation{run, stored};
  std::optional<Run> again;
  const Row row = prepare_row(spec, stored, again, explanation);
  Testbed& testbed = *again.value().testbed;
  note_changed_builds(again.value().record, explanation);
  if (row.threads != stored.threads) {
    explanation.row.threads = row.threads;
    explanation.notices.push_back("the verdict is for " + counted(stored.threads, "thread") +
                                  ", but all else here is for " + std::to_string(row.threads));
  }
  spec.on_start();
  if (is_timeable(stored)) sample_sides(testbed, row, explanation);
  const bool is_slow = std::ranges::any_of(testbed.builds, starts_slowly);
  explanation.extent = map_extent(
      testbed, row, stored, spec.settings.budget_ns.value_or((is_slow ? 60 : 12) * kSecondNs));
  testbed.profile.log();
  return explanation;
}

}  // namespace opdiff
