#include "reports/repro.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/model/shell.hpp"
#include "harness/model/units.hpp"
#include "operators/core/enum_names.hpp"
#include "reports/environment.hpp"
#include "reports/escaping.hpp"
#include "reports/grid.hpp"
#include "reports/summary.hpp"
#include "reports/wording.hpp"

namespace opdiff {
namespace {

std::string issue_title(const RunRecord& run, const RowResult& row) {
  const std::string subject = row.op + " " + name_of(row.pass) +
                              (inputs_of(row).empty() ? "" : " (" + inputs_of(row) + ")");
  const std::string verdict = name_of(row.verdict);
  if (run.builds.size() == 1)
    return fmt::format("{} is {} in {}", subject, verdict, build_label(run, kBase));
  const std::string base = build_label(run, kBase);
  const std::string changed = build_label(run, kNew);
  if (is_broken(row)) {
    const Status status = row.sides[kNew].status.value_or(Status::ok);
    const char* what = status == Status::wrong    ? "gives wrong results"
                       : status == Status::failed ? "fails"
                                                  : "is unsupported";
    return fmt::format("{} {} in {}, and not in {}", subject, what, changed, base);
  }
  if (!row.ratio || !has_proven_change(row))
    return fmt::format("{} in {} against {}: {}", subject, changed, base, verdict);
  return fmt::format("{} is {} in {} than in {}", subject, format_slowdown(*row.ratio), changed,
                     base);
}

std::string facts_table(const RunRecord& run, const std::vector<SideFact>& facts) {
  const bool is_pair = run.builds.size() > 1;
  std::string text = is_pair ? "| | Base | New |\n|---|---|---|\n" : "| | |\n|---|---|\n";
  for (const auto& [name, values] : facts) {
    std::vector<std::string> cells = {escaped(name), escaped(values[kBase])};
    if (is_pair) cells.push_back(escaped(values[kNew]));
    text += table_line(cells);
  }
  return text;
}

std::string row_section(const RunRecord& run, const RowResult& row) {
  std::string text = fmt::format("\n### {}: {}\n\n", escaped(row_name(row.case_text, row.pass)),
                                 name_of(row.verdict));
  if (row.ratio) {
    text += fmt::format("The change is {}{}, over {}.\n\n", format_speed_change(*row.ratio),
                        row.ratio_low ? ", with a 98% interval of " + format_interval(row) : "",
                        counted(row.rounds, "round"));
  }
  text += facts_table(run, row_facts(row)) + "\n- The tolerance for the error is " +
          format_error(row.tolerance) + ".\n";
  if (!row.agreements.empty())
    text += "- The two agree: " + escaped(describe_agreements(row)) + ".\n";
  if (!row.callers.empty()) text += "- The model calls it in " + escaped(row.callers) + ".\n";
  for (const std::string& remark : remarks_on(run, row)) text += "- " + escaped(remark) + "\n";
  return text;
}

}  // namespace

std::string render_issue(const Comparison& comparison, const std::string& explanation,
                         const std::string& benchdnn, const NamedTexts& attachments) {
  const RunRecord& run = comparison.run;
  const RowResult& worst = *std::ranges::min_element(comparison.rows, is_worse);
  std::string text = "# " + escaped(issue_title(run, worst)) + "\n\n## Measurements\n\n" +
                     escaped(conditions_line(run)) +
                     (worst.lacks_reference ? "." : ". Errors are relative to an f64 reference.");
  if (run.builds.size() > 1) {
    text +=
        " Each round is a fresh pair of processes that take turns on the same CPUs and inputs. A "
        "negative speed change is slower.";
  }
  text += "\n" + row_section(run, worst);
  for (const RowResult& row : comparison.rows) {
    if (&row != &worst) text += row_section(run, row);
  }
  for (const std::string& warning : warnings_of(run)) text += "\n> " + escaped(warning) + "\n";

  if (!explanation.empty()) text += "\n## Why\n\n" + std::string(trim(explanation)) + "\n";
  text += "\n## To reproduce\n\n" + command_block({rerun_command(comparison)});
  if (!worst.reproducer.empty()) {
    text += "\nOr without opdiff, run `" + reproducer_name(worst) + "` in each environment:\n\n";
    for (const std::string& line :
         split(trim(clipped(render_reproducer(run, worst), 10'000)), '\n'))
      text += "    " + printable_lines(line) + "\n";
  }
  if (!benchdnn.empty()) text += "\nOr with each build's benchdnn:\n\n";
  for (const std::string& line : split(trim(benchdnn), '\n')) text += command_block({line});

  text += "\n## Environment\n\n" + facts_table(run, build_facts(run, false)) + "\n";
  for (const auto& [name, value] : machine_facts(run))
    text += "- " + escaped(name) + ": " + escaped(value) + "\n";
  text += "\n## Attached\n\n";
  for (const auto& [file, content] : attachments)
    text += fmt::format("- `{}`: {}\n", file, content);
  return text;
}

std::string render_environment(const RunRecord& run, Side side) {
  const BuildRecord& build = run.builds.at(side);
  Grid grid;
  for (const auto& [name, values] : build_facts(run, false)) {
    if (!values[side].empty()) grid.push_back({name, values[side]});
  }
  for (const auto& [name, value] : machine_facts(run)) grid.push_back({name, value});
  std::string text = render_grid(grid, "ll") + "\nLoaded files, by their XXH3-128:\n";
  for (const auto& [path, hash] : build.file_hashes)
    text += printable(hash) + "  " + printable(path) + "\n";
  return text;
}

std::string reproducer_name(const RowResult& row) {
  return row.pass == Pass::forward ? "repro.py" : "repro-backward.py";
}

std::string render_reproducer(const RunRecord& run, const RowResult& row) {
  std::string text = "# " + printable(issue_title(run, row)) +
                     "\n# Run this file in each environment. opdiff measured:\n";
  for (std::size_t side = 0; side < run.builds.size(); ++side) {
    const std::optional<double>& call_ns = row.sides.at(side).call_ns;
    text += fmt::format("#   {}: {}\n", printable(build_label(run, side)),
                        call_ns ? format_time(*call_ns) : "no time");
  }
  if (is_part(row))
    text += "# Those times are from within the model, where the caches are colder.\n";
  text += fmt::format("import os, timeit\nos.environ.setdefault('OMP_NUM_THREADS', '{}')\n\n",
                      row.threads);
  // A case that makes its own tensors needs none of the user's files.
  const bool is_case = row.role == ModelRole::call || row.op.starts_with("aten.");
  return text + (is_case ? "" : run.preamble) + row.reproducer + R"(
call()
timer = timeit.Timer(call)
number, _ = timer.autorange()
times = sorted(timer.repeat(repeat=7, number=number))
print(f"{1e6 * times[3] / number:.3f} us a call, the median of 7 runs of {number} calls")
)";
}

std::string render_requirements(const NamedTexts& packages) {
  std::string text;
  for (const auto& [name, version] : packages)
    text +=
        printable(name == "python" ? "# Python " + version : join({name, version}, "==")) + "\n";
  return text;
}

std::string rerun_command(const Comparison& comparison) {
  // The program is never the database's to name.
  std::vector<std::string> words = comparison.run.rerun_words;
  words.resize(std::max<std::size_t>(words.size(), 1));
  words.front() = "opdiff";
  words.insert(words.end(), {"--case", comparison.rows.at(0).case_text});
  return shell_command(words);
}

std::string sample_lines(Pass pass, int round, const RoundSample& sample) {
  std::string text;
  for (const Side side : kSides) {
    const std::string start = fmt::format("{},{},{},", name_of(pass), round, name_of(side));
    for (std::size_t i = 0; i < sample.batches_ns[side].size(); ++i)
      text += fmt::format("{}{},{},{},\n", start, i + 1, sample.calls[side],
                          sample.batches_ns[side][i]);
    if (sample.failed_side == side) text += start + ",,," + text_field(sample.failure) + "\n";
  }
  return text;
}

}  // namespace opdiff
