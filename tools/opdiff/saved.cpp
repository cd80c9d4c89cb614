#include "tools/opdiff/saved.hpp"

#include <algorithm>
#include <set>

#include "harness/importers/readers.hpp"
#include "harness/importers/unpaired.hpp"
#include "harness/store/run_writer.hpp"
#include "harness/store/schema.hpp"
#include "harness/store/trainings.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/core/text.hpp"
#include "tools/opdiff/interpret.hpp"

namespace opdiff {
namespace {

constexpr std::string_view kSavedMark = "file:";

SavedResults read_saved(const Options& options, const std::string& operand) {
  const Path path = with_home_expanded(operand.substr(kSavedMark.size()));
  refuse_overwriting(options, path);
  SavedSides found = read_results(path, read_text_file(path, kLongestResultsFile));
  if (found.size() > 1)
    throw InputError(
        path.string() +
        " has two builds' times; save one build's, with 'opdiff measure BUILD -o FILE'");
  found[0].build.name = operand;
  return found[0];
}

// What the user leaves open follows the file. Its text becomes cases and settings, and never a
// build.
Options options_like(const SavedResults& saved, Options options, Side side) {
  options.operands = {options.operands[side]};
  options.side_environment[kBase] = options.side_environment[side];
  options.side_device[kBase] = options.side_device[side];
  options.side_environment[kNew].clear();
  options.side_device[kNew].reset();
  if (!options.timing && saved.build.threads > 0) options.timing = saved.timing;
  options.cold = options.cold || (saved.build.threads > 0 && saved.cache_mode == "cold");
  if (!options.threads && saved.build.threads > 0)
    options.threads =
        std::to_string(std::min(saved.build.threads, default_threads(own_resources())));
  if (!options.suites.empty() || !options.cases.empty()) return options;
  std::set<Pass> passes;
  const bool may_have_own_operators =
      saved.build.threads > 0 && options.operands[0].starts_with("worker:");
  for (const RowResult& row : saved.rows) {
    if (has_note(row, NoteKind::foreign) && !may_have_own_operators) continue;
    options.cases.push_back(row.case_text);
    passes.insert(row.pass);
  }
  if (passes.empty())
    throw InputError(saved.build.name +
                     " has no case that opdiff can run; 'opdiff import' compares two such files");
  if (!options.pass && passes.size() == 1) options.pass = name_of(*passes.begin());
  return options;
}

void keep_chosen_rows(const Options& options, const SavedResults& other, SavedResults& saved) {
  const Selection selection = selection_of(options);
  std::set<std::string> cases;
  for (const RowResult& row : other.rows) cases.insert(row.case_text);
  std::erase_if(saved.rows, [&](const RowResult& row) {
    const auto matches = [&](const std::string& glob) { return case_matches(glob, row.case_text); };
    return selection.pass.value_or(row.pass) != row.pass ||
           (!selection.filters.empty() &&
            std::none_of(selection.filters.begin(), selection.filters.end(), matches)) ||
           (selection.suites.size() + selection.cases.size() > 0 && !cases.contains(row.case_text));
  });
}

}  // namespace

bool is_saved_build(const std::string& operand) {
  return lower_case(operand).starts_with(kSavedMark);
}

int compare_with_saved(const Options& options) {
  if (options.shard || options.resume || options.inject || options.merge_base)
    throw InputError(
        "--shard, --resume, --inject and --merge-base need two builds that can run; leave them out "
        "with file:");
  const std::vector<Destination> destinations = destinations_of(options);
  SavedSides sides(kSides.size());
  std::optional<Side> live;
  for (const Side side : kSides) {
    if (is_saved_build(options.operands[side]))
      sides[side] = read_saved(options, options.operands[side]);
    else
      live = side;
  }
  if (!live && options.suites.size() + options.cases.size() > 0)
    throw InputError("between two files, choose rows with --filter");
  std::optional<ReadyRun> run;
  if (live) run = make_ready(job_of("measure", options_like(sides[other(*live)], options, *live)));
  Database database = open_store(options.database, Access::create);
  if (live && run) {
    const auto [record, rows, conclusion, training, log] = measure_and_store(*run, database);
    sides[*live] = {record.builds[0],
                    record.builds[0].name,
                    record.machine,
                    record.cache_mode,
                    record.timing,
                    rows,
                    {},
                    record.warnings};
  }
  for (const Side side : kSides) keep_chosen_rows(options, sides[other(side)], sides[side]);
  if (sides[kBase].rows.empty() && sides[kNew].rows.empty())
    throw InputError("no row is left to compare; check --filter and --pass");
  Comparison comparison = compare_unpaired(sides, {});
  comparison.run.verb = "compare";
  if (run) {
    comparison.run.state = run->record.state;
    const std::vector<std::string>& measuring = run->record.rerun_words;
    comparison.run.rerun_words.insert(comparison.run.rerun_words.end(), measuring.begin() + 3,
                                      measuring.end());
  }
  return store_and_deliver(comparison, destinations, options, database);
}

void refuse_overwriting(const Options& options, const Path& input) {
  for (const std::string& output : options.outputs) {
    std::error_code ignored;
    if (std::filesystem::equivalent(input, output, ignored) ||
        std::filesystem::equivalent(input, output.substr(output.find(':') + 1), ignored))
      throw InputError("-o " + in_quotes(output) +
                       ": that is the file to read; choose another name");
  }
}

int store_and_deliver(Comparison& comparison, const std::vector<Destination>& destinations,
                      const Options& options, Database& database) {
  { const RunWriter writer(database, comparison.run, comparison.rows); }
  if (comparison.step_log) save_step_log(database, comparison.run.id, *comparison.step_log);
  deliver_run(destinations, options, database, comparison.run.id);
  return comparison.run.state == RunState::interrupted ? kExitInterrupted : kExitDone;
}

}  // namespace opdiff
