#include "reports/repro.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "harness/config/config.hpp"
#include "harness/repro/benchdnn.hpp"
#include "harness/repro/verbose_log.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/store/samples.hpp"
#include "harness/store/schema.hpp"
#include "harness/suites/rows.hpp"
#include "harness/system/log.hpp"
#include "operators/core/enum_names.hpp"
#include "reports/grid.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {
namespace {

// In any spelling, or as a glob that fits one case.
std::string find_case(const Comparison& comparison, const std::string& typed) {
  std::string wanted = canonical_case(typed);
  std::set<std::string> all;
  std::set<std::string> fitting;
  for (const RowResult& row : comparison.rows) {
    if (row.case_text == wanted) return wanted;
    all.insert(row.case_text);
    if (case_matches(wanted, row.case_text)) fitting.insert(row.case_text);
  }
  if (fitting.size() == 1) return *fitting.begin();
  const std::set<std::string>& offered = fitting.empty() ? all : fitting;
  std::vector<std::string> choices(offered.begin(), offered.end());
  choices.resize(std::min<std::size_t>(choices.size(), 20));
  throw InputError("run " + std::to_string(comparison.run.id) +
                   (fitting.empty() ? " has no case " : " has several cases that fit ") +
                   in_quotes(typed) + "; name one, such as:\n  " + join(choices, "\n  "));
}

// By default under a name that is free.
Path make_folder(const Options& options, const Comparison& comparison) {
  std::string op = comparison.rows.front().op.substr(0, 50);
  std::replace_if(
      op.begin(), op.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  const std::string name = "repro-" + std::to_string(comparison.run.id) + "-" + op;
  Path folder = options.folder.value_or(name);
  for (int number = 2; !options.folder && std::filesystem::exists(folder); ++number)
    folder = name + "-" + std::to_string(number);
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (!failure && std::filesystem::is_empty(folder)) return folder;
  throw InputError("-o " + in_quotes(folder.string()) + ": " +
                   (failure ? failure.message() : "that folder holds files") + "; name a new one");
}

std::string samples_of(Database& database, const Comparison& whole, const std::string& case_text) {
  std::string lines;
  read_samples(database, whole.run.id,
               [&](std::size_t position, int round, const RoundSample& sample) {
                 const RowResult& row = whole.rows.at(position);
                 if (row.case_text == case_text) lines += sample_lines(row.pass, round, sample);
               });
  return lines;
}

// Gives the benchdnn lines of the last side that has any.
std::string write_verbose_logs(const Comparison& comparison, const Config& config,
                               const Path& folder, NamedTexts& files) {
  std::string benchdnn;
  for (std::size_t index = 0; index < comparison.run.builds.size(); ++index) {
    const BuildRecord& build = comparison.run.builds[index];
    if (build.backend != "onednn") continue;
    const std::string side = name_of(kSides.at(index));
    const std::string name = side + "-verbose.log";
    try {
      const std::string lines =
          benchdnn_lines(capture_verbose_log(build, comparison.rows, config.builds, folder / name));
      if (!lines.empty()) benchdnn = lines;
      files.emplace_back(name, "oneDNN's verbose log of " + side + ", from one more call");
    } catch (const InputError& error) {
      log_warning("there is no verbose log of " + side + ": " + error.what());
    }
  }
  return benchdnn;
}

}  // namespace

int run_repro(const Options& options) {
  const Config config = load_config(options.config);
  Database database = open_store(options.database, Access::existing);
  const Comparison whole = load_comparison(database, find_run(database, options.operands[0]));
  const std::string case_text = find_case(whole, options.operands[1]);
  Comparison comparison{whole.run, whole.rows};
  std::erase_if(comparison.rows, [&](const RowResult& row) { return row.case_text != case_text; });

  const Path folder = make_folder(options, comparison);
  NamedTexts files;
  const auto write = [&](const std::string& name, const std::string& summary,
                         const std::string& content) {
    write_file(folder / name, content);
    files.emplace_back(name, summary);
  };
  for (std::size_t index = 0; index < comparison.run.builds.size(); ++index) {
    const Side side = kSides.at(index);
    write(name_of(side) + "-environment.txt",
          "the machine, and all that " + name_of(side) + " loaded",
          render_environment(comparison.run, side));
  }
  write("results.json", "the case's rows", render_json(comparison, {}));
  if (const std::string samples = samples_of(database, whole, case_text); !samples.empty()) {
    write("samples.csv", "the time of every batch", kSamplesHeading + samples);
  } else if (comparison.rows.front().rounds > 0) {
    log_warning("the run's samples were pruned; rerun.sh measures the case again");
  }
  write("rerun.sh", "measures the case again",
        "#!/bin/sh\n# Run it from the folder of the first run, where its paths and opdiff.yaml "
        "are.\n" +
            rerun_command(comparison) + "\n");
  const std::string benchdnn = write_verbose_logs(comparison, config, folder, files);
  if (!benchdnn.empty()) write("benchdnn.txt", "the same primitives for benchdnn", benchdnn);
  write("issue.md",
        "a draft of the report; read it for paths and variables that you would not share",
        render_issue(comparison, benchdnn, files));

  Grid grid;
  for (const auto& [name, summary] : files) grid.push_back({"  " + name, summary});
  print_result(folder.string() + "/\n" + render_grid(grid, "ll"));
  return kExitDone;
}

}  // namespace opdiff
