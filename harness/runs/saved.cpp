#include "harness/runs/saved.hpp"

#include <algorithm>
#include <set>

#include "harness/importers/unpaired.hpp"
#include "harness/runs/run.hpp"
#include "harness/store/run_writer.hpp"
#include "harness/store/schema.hpp"
#include "harness/store/trainings.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

SavedResults read_saved(const Path& path, const std::string& name) {
  SavedSides found;
  try {
    found = read_results(path, read_text_file(path, kLongestResultsFile));
  } catch (const AmbiguousFile& error) {
    throw FileError(error.what() +
                    std::string(". That is an option of 'opdiff import', whose -o FILE.json saves "
                                "a file to compare with"));
  }
  log_reading(path, found);
  if (found.size() > 1)
    throw InputError(
        path.string() +
        " has two builds' times; save one build's, with 'opdiff measure BUILD -o FILE'");
  found[0].build.name = name;
  return std::move(found[0]);
}

// What the user did not choose follows the file. Its text becomes cases and settings, and never a
// build.
RunSpec spec_like(const SavedResults& saved, RunSpec spec) {
  const Params chosen(spec.rerun_options.shared);
  spec.kind = RunKind::measure;
  Settings& settings = spec.settings;
  if (saved.is_opdiffs && !chosen.has("threads")) {
    settings.threads = std::min(saved.build.threads, default_threads(own_resources()));
    spec.rerun_options.shared.emplace_back("threads", std::to_string(settings.threads));
  }
  if (saved.is_opdiffs && !chosen.has("timing")) {
    settings.timing = parse_name<Timing>(saved.timing, "--timing");
    spec.rerun_options.shared.emplace_back("timing", saved.timing);
  }
  settings.cold = settings.cold || (saved.is_opdiffs && saved.cache_mode == "cold");

  Selection& selection = spec.selection;
  if (!selection.suites.empty() || !selection.cases.empty() || lists_own_rows(spec)) return spec;
  std::set<Pass> passes;
  const bool may_have_own_operators =
      saved.is_opdiffs &&
      (spec.builds[0].backend == "worker" || spec.builds[0].backend == saved.build.backend);
  for (const RowResult& row : saved.rows) {
    if (has_note(row, NoteKind::foreign) && !may_have_own_operators) continue;
    selection.cases.push_back(row.case_text);
    passes.insert(row.pass);
  }
  if (passes.empty())
    throw InputError(saved.build.name +
                     " has no case that opdiff can run; 'opdiff import' compares two such files");
  if (!selection.pass && passes.size() == 1) selection.pass = *passes.begin();
  return spec;
}

void keep_chosen_rows(const Selection& selection, const SavedResults& other, SavedResults& saved) {
  std::set<std::string> cases;
  for (const RowResult& row : other.rows) cases.insert(row.case_text);
  std::erase_if(saved.rows, [&](const RowResult& row) {
    return selection.pass.value_or(row.pass) != row.pass ||
           !passes_filters(selection, row.case_text) ||
           (selection.suites.size() + selection.cases.size() > 0 && !cases.contains(row.case_text));
  });
}

RunOutcome store_unpaired(Comparison& comparison, const Path& database_path) {
  Database database = open_store(database_path, Access::create);
  RunRecord& run = comparison.run;
  { const RunWriter writer(database, run, comparison.rows); }
  if (comparison.step_log) save_step_log(database, run.id, *comparison.step_log);
  return {run.id, run.state == RunState::interrupted ? kExitInterrupted : kExitDone};
}

}  // namespace

std::optional<Path> saved_file_of(const std::string& build_name) {
  constexpr std::string_view kMark = "file:";
  if (!lower_case(build_name).starts_with(kMark)) return std::nullopt;
  return with_home_expanded(build_name.substr(kMark.size()));
}

RunOutcome compare_with_saved(const Sides<std::string>& names, const RunSpec& spec,
                              const Path& database_path) {
  const Selection& selection = spec.selection;
  SavedSides sides(kSides.size());
  std::optional<Side> live;
  for (const Side side : kSides) {
    if (const auto file = saved_file_of(names[side]))
      sides[side] = read_saved(*file, names[side]);
    else
      live = side;
  }
  if (!live && selection.suites.size() + selection.cases.size() > 0)
    throw InputError("between two files, choose rows with --filter");
  RunState state = RunState::finished;
  std::vector<std::string> options;
  if (live) {
    RunSpec alone = spec_like(sides[other(*live)], spec);
    alone.rerun_options.of_side[other(*live)].clear();
    Run run = prepare(alone);
    Database database = open_store(database_path, Access::create);
    const std::vector<RowResult> rows = measure(run, database).rows;
    const RunRecord& record = run.record;
    sides[*live] = {record.builds[0],
                    record.builds[0].name,
                    record.machine,
                    record.cache_mode,
                    record.timing,
                    rows,
                    {},
                    record.warnings};
    state = record.state;
    options = option_words(alone, kSides.size());
  }
  for (const Side side : kSides) keep_chosen_rows(selection, sides[other(side)], sides[side]);
  if (sides[kBase].rows.empty() && sides[kNew].rows.empty())
    throw InputError("no row is left to compare; check --filter and --pass");
  Comparison comparison = compare_unpaired(std::move(sides), {});
  RunRecord& run = comparison.run;
  run.kind = RunKind::compare;
  run.state = state;
  run.rerun_words.insert(run.rerun_words.end(), options.begin(), options.end());
  return store_unpaired(comparison, database_path);
}

RunOutcome store_import(SavedSides sides, const std::optional<StepRange>& steady,
                        const Path& database_path) {
  Comparison comparison = compare_unpaired(std::move(sides), steady);
  return store_unpaired(comparison, database_path);
}

}  // namespace opdiff
