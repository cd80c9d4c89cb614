#include "harness/bisect/bisect.hpp"

#include <fmt/core.h>

#include <cmath>

#include "harness/bisect/search.hpp"
#include "harness/model/shell.hpp"
#include "harness/runs/run.hpp"
#include "harness/store/schema.hpp"
#include "harness/system/interrupt.hpp"
#include "harness/system/log.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

// A step that is still unclear keeps its rounds and goes on, with twice the budget each time.
constexpr int kAttempts = 3;

struct Search {
  RunSpec spec;
  std::vector<BuildSpec> builds;
  Database database;
  FindingKind kind = FindingKind::slower;
  double whole_ratio = 1;  // of BAD over GOOD
};

Run prepare_pair(RunSpec spec, const BuildSpec& base, const BuildSpec& tested) {
  spec.builds = {base, tested};
  return prepare(spec);
}

Comparison measure_step(Search& search, Run& run, const StopRule& rule) {
  Comparison comparison = measure(run, search.database, rule);
  if (comparison.run.state == RunState::interrupted) throw Interrupted();
  return comparison;
}

BisectStep step_of(std::size_t base, std::size_t tested, const RunRecord& run, const RowResult& row,
                   StepOutcome outcome) {
  log_info(fmt::format("{} is {}{}", run.builds[kNew].name, name_of(outcome),
                       row.ratio ? ": " + format_speed_change(*row.ratio) : ""));
  return {base, tested, outcome, row.ratio, row.rounds, run.id, reason_of(run, row)};
}

// Nothing while it is unclear. A confirmation needs the verdict, and a step only the right side
// of half the change.
std::optional<StepOutcome> outcome_of(const Search& search, const RowResult& row, bool confirms) {
  if (search.kind == FindingKind::broken)
    return is_broken(row) ? StepOutcome::bad : StepOutcome::good;
  if (is_broken(row) || row.verdict == Verdict::failed || !row.ratio) return StepOutcome::skipped;
  if (confirms ? row.verdict == Verdict::unsure : !is_clear_of_half(row, search.whole_ratio))
    return std::nullopt;
  return is_past_half(row, search.whole_ratio) ? StepOutcome::bad : StepOutcome::good;
}

BisectStep test_candidate(Search& search, std::size_t base, std::size_t tested, bool confirms) {
  log_info((confirms ? "confirming " : "trying ") + search.builds[tested].name);
  std::optional<Run> run;
  try {
    run = prepare_pair(search.spec, search.builds.at(base), search.builds.at(tested));
  } catch (const InputError& error) {
    log_info("skipping " + std::string(error.what()));
    const auto* failure = dynamic_cast<const CommandFailure*>(&error);
    return {.base = base,
            .tested = tested,
            .remark = failure != nullptr ? failure->summary : error.what()};
  }
  for (int attempt = 1;; ++attempt) {
    const Comparison comparison =
        measure_step(search, *run,
                     {.wants_more = [&](auto& row) { return !outcome_of(search, row, confirms); }});
    const RowResult& row = comparison.rows.at(0);
    if (const auto outcome = outcome_of(search, row, confirms))
      return step_of(base, tested, comparison.run, row, *outcome);
    if (attempt == kAttempts) {
      const bool is_bad = !confirms && is_past_half(row, search.whole_ratio);
      return step_of(base, tested, comparison.run, row,
                     is_bad ? StepOutcome::bad : StepOutcome::good);
    }
    run->testbed->settings.budget_ns = 2 * comparison.run.budget_ns.value_or(0);
    log_info("that is unclear, so it gets more rounds");
  }
}

// Half of the change divides good from bad, so its size must be known well.
bool needs_a_closer_look(const RowResult& row) {
  if (is_broken(row) || !has_proven_change(row)) return false;
  return !row.ratio_low ||
         std::log(row.ratio_high.value() / *row.ratio_low) > std::abs(std::log(row.ratio.value()));
}

Bisection compare_ends(Search& search, Run run) {
  if (run.states.front().row.case_text != run.states.back().row.case_text &&
      !lists_own_rows(search.spec))
    throw InputError("bisect follows one case; give one --case");
  const Comparison ends = measure_step(search, run, {.wants_more = needs_a_closer_look});
  const auto chosen = row_to_bisect(ends.rows);
  if (!chosen) {
    std::vector<std::string> verdicts;
    for (const RowResult& row : ends.rows)
      if (verdicts.size() < 4 && !is_part(row))
        verdicts.push_back((lists_own_rows(search.spec) ? row.case_text : name_of(row.pass)) +
                           " is " + name_of(row.verdict));
    throw InputError(
        fmt::format("there is no proven change to look for: {} ('opdiff report {}'); check the "
                    "case, or try a lower "
                    "--threshold or a larger --budget",
                    join(verdicts, ", "), ends.run.id));
  }
  const RowResult& row = *chosen->first;
  search.kind = chosen->second;
  search.whole_ratio = row.ratio.value_or(1);

  search.spec.config.thresholds.clear();
  // The filter leaves out a file's other rows where a candidate does not list this one.
  search.spec.selection = {{}, {row.case_text}, {row.case_text}, row.pass};
  Settings& settings = search.spec.settings;
  if (search.kind == FindingKind::broken) {
    settings.budget_ns = kMillisecondNs;  // the check says it all
  } else {
    settings.threshold = half_of(search.whole_ratio);
  }

  Bisection bisection{key_of(ends.run, row), search.kind};
  for (const BuildSpec& build : search.builds)
    bisection.candidates.push_back({build.name, build.git ? build.git->commit.subject : ""});
  bisection.steps.push_back(step_of(0, search.builds.size() - 1, ends.run, row, StepOutcome::bad));
  return bisection;
}

std::string advice_for(const Search& search, const Bisection& bisection) {
  const BuildSpec& culprit = search.builds.at(bisection.first_bad);
  const BisectStep& confirmation = bisection.steps.back();
  if (!bisection.is_confirmed) return "";
  const std::vector<Commit> parents =
      culprit.git ? parents_of(culprit.git->entry, culprit.git->commit) : std::vector<Commit>();
  if (parents.size() > 1) {
    const Commit fork = merge_base(culprit.git.value().entry, parents[0], parents[1]);
    return "it is a merge; to look inside: " +
           shell_command({"opdiff", "bisect", at_commit(culprit, fork).name,
                          at_commit(culprit, parents[1]).name, "--case", bisection.row.case_text});
  }
  return "for a report: " +
         shell_command({"opdiff", "repro", std::to_string(confirmation.run_id.value()),
                        bisection.row.case_text});
}

}  // namespace

Bisection run_bisect(const RunSpec& spec, const std::vector<BuildSpec>& candidates,
                     const Path& database_path) {
  Run ends = prepare_pair(spec, candidates.front(), candidates.back());
  Search search{spec, candidates, open_store(database_path, Access::create)};
  Bisection bisection = compare_ends(search, std::move(ends));
  find_culprit(bisection, {[&](std::size_t base, std::size_t tested) {
                             return test_candidate(search, base, tested, false);
                           },
                           [&](std::size_t base, std::size_t tested) {
                             return test_candidate(search, base, tested, true);
                           }});
  bisection.advice = advice_for(search, bisection);
  return bisection;
}

}  // namespace opdiff
