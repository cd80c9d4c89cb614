// The verb that writes a folder on one case of a stored run.

#include <algorithm>

#include "harness/repro/repro.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/store/samples.hpp"
#include "harness/store/schema.hpp"
#include "harness/system/log.hpp"
#include "operators/core/enum_names.hpp"
#include "reports/explanation.hpp"
#include "reports/grid.hpp"
#include "reports/repro.hpp"
#include "reports/summary.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/stored_flags.hpp"

namespace opdiff {
namespace {

// Unless the user names the folder, it gets a name that is free.
Path make_folder(const MaybeText& named, const Comparison& comparison) {
  std::string op = comparison.rows.front().op.substr(0, 50);
  std::ranges::replace_if(
      op, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  const std::string name = "repro-" + std::to_string(comparison.run.id) + "-" + op;
  Path folder = named.value_or(name);
  for (int number = 2; !named && std::filesystem::exists(folder); ++number)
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

// write_verbose_logs returns the benchdnn lines of the last side that has any.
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

// The rest of the folder is of use even where the builds are not at hand.
std::optional<Explanation> try_explaining(const Comparison& comparison, const RunFlags& given) {
  const RowResult& worst = *std::ranges::min_element(comparison.rows, is_worse);
  if (comparison.run.builds.size() < 2 || comparison.run.is_unpaired ||
      comparison.run.kind == RunKind::train || (!has_proven_change(worst) && !is_broken(worst)))
    return std::nullopt;
  try {
    Explanation explanation = explain_stored(comparison.run, worst, given);
    for (const std::string& notice : explanation.notices) log_warning(notice);
    return explanation;
  } catch (const InputError& error) {
    log_warning(std::string("the change is not explained: ") + error.what());
    return std::nullopt;
  }
}

struct ReproArguments {
  MaybeText named_folder;
  bool skips_explaining = false;
  RunFlags given;
  OutputFlags output;

  Flags flags() {
    return Flags{{"-o,--output", "FOLDER", &named_folder,
                  "A new or empty folder (repro-RUN-OPERATOR)"},
                 {"--no-explain", "", &skips_explaining,
                  "Leave out what 'opdiff explain' finds, which takes a while"},
                 {"--env", "K=V", &given.builds.environment,
                  "A variable for the workers that explain it"},
                 config_flag(given.builds.config)} +
           reworded(given.builds.side_flags(), {{"--base-device", ""}, {"--new-device", ""}}) +
           output.database_flag();
  }

  int run(const Texts& operands) const {
    const Config config = load_config(given.builds.config);
    Database database = open_store(output.database, Access::existing);
    const Comparison whole = load_comparison(database, find_run(database, operands[0]));
    const std::string case_text = find_case(whole, operands[1]);
    Comparison comparison{whole.run, whole.rows};
    std::erase_if(comparison.rows,
                  [&](const RowResult& row) { return row.case_text != case_text; });

    const Path folder = make_folder(named_folder, comparison);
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
    for (const RowResult& row : comparison.rows) {
      if (row.role == ModelRole::kernel)
        log_info("this row runs only within its model; the model's own row has a repro.py");
      if (row.reproducer.empty()) continue;
      write(reproducer_name(row),
            "times the " + (row.pass == Pass::forward ? std::string("call") : "backward pass") +
                " without opdiff; run it in each environment",
            render_reproducer(comparison.run, row));
    }
    for (std::size_t index = 0; index < comparison.run.builds.size(); ++index) {
      const std::string side = name_of(kSides.at(index));
      if (const NamedTexts& packages = comparison.run.builds[index].packages; !packages.empty())
        write(side + "-requirements.txt", side + "'s packages, for pip install -r",
              render_requirements(packages));
    }
    const std::string benchdnn = write_verbose_logs(comparison, config, folder, files);
    if (!benchdnn.empty()) write("benchdnn.txt", "the same primitives for benchdnn", benchdnn);
    const auto explanation = skips_explaining ? std::nullopt : try_explaining(comparison, given);
    if (explanation)
      write("why.html", "the functions that lost the time, and how far the change reaches",
            render_explanation_html(*explanation));
    write("issue.md",
          "a draft of the report; read it for paths and variables that you would not share",
          render_issue(comparison, explanation ? explanation_sections(*explanation) : "", benchdnn,
                       files));

    Grid grid;
    for (const auto& [name, summary] : files) grid.push_back({"  " + name, summary});
    return print_result(folder.string() + "/\n" + render_grid(grid, "ll"));
  }
};

}  // namespace

const Verb kRepro = {"repro",
                     "Write a folder on one case of a stored run, to attach to a report upstream",
                     {"RUN", "CASE"},
                     "opdiff repro latest dot:lhs=1024x1024,rhs=1024x1024",
                     invocation<ReproArguments>};

}  // namespace opdiff
