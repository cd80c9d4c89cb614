// Reads benchdnn's performance report. Its lines follow a template that the user may choose, and
// that benchdnn prints above them.
#include <algorithm>
#include <utility>

#include "harness/importers/benchdnn_problem.hpp"
#include "harness/importers/primitive_case.hpp"
#include "harness/importers/readers.hpp"
#include "harness/importers/sheet.hpp"
#include "harness/model/units.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

using Words = std::vector<std::string>;

// A problem maps to a case only under benchdnn's defaults: f32, no attributes, and the library's
// choice of format.
std::optional<RowResult> known_problem(const std::string& driver, const std::string& direction,
                                       const std::string& problem) {
  if (direction != "FWD_B" && direction != "FWD_D") return std::nullopt;
  ExecutedPrimitive executed{driver == "--conv" ? "convolution"
                             : driver == "--ip" ? "inner_product"
                                                : driver.substr(2),
                             "forward_training",
                             {{"src", "aBcd8b"}},
                             {{"src", "f32"}},
                             "",
                             {},
                             problem};
  if (direction == "FWD_B" && driver != "--matmul") executed.layouts.emplace_back("bia", "a");
  try {
    if (driver != "--matmul") executed.problem = complete_descriptor(driver.substr(2), problem);
    const MappedPrimitive mapped = map_primitive(executed);
    return mapped.differences.empty() ? known_row(parse_case(mapped.case_text), Pass::forward)
                                      : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// A description reads "--conv --dir=FWD_D mb1ic3...nalexnet:conv1", where n starts a name.
RowResult row_of(const std::string& description) {
  Words words = split(description, ' ');
  std::erase_if(words, [](const std::string& word) {
    return word.empty() || word.starts_with("--mode") || word.starts_with("--max-ms") ||
           word.starts_with("--fix-times");
  });
  const std::string name = join(words, " ");
  std::string direction = "FWD_B";
  for (const std::string& word : words) {
    if (word.starts_with("--dir=") || word.starts_with("--prop="))
      direction = word.substr(word.find('=') + 1);
  }
  std::erase(words, "--dir=" + direction);
  RowResult foreign =
      foreign_row(name, name, direction.starts_with("BWD") ? Pass::backward : Pass::forward);
  if (words.size() != 2 || (words[0] != "--conv" && words[0] != "--ip" && words[0] != "--matmul"))
    return foreign;
  std::string problem = words[1].substr(0, words[1].find('n'));
  if (problem.ends_with('_')) problem.pop_back();
  return known_problem(words[0], direction, problem).value_or(foreign);
}

struct PerfTemplate {
  Words columns = {};
  char separator = ',';
  std::string time = {};  // the column that is taken
};

// Returns nothing unless the line shows a template. Throws InputError if that has no time.
std::optional<PerfTemplate> template_in(const std::string& line, const std::string& place) {
  if (!(line.starts_with("Output template: ") || line.starts_with("Template entries: ") ||
        line.starts_with("perf,%")))
    return std::nullopt;
  const std::string text = line.starts_with("perf,") ? line : line.substr(line.find(':') + 2);
  PerfTemplate found;
  const std::size_t after_first = text.find('%', text.find('%') + 1) + 1;
  if (text.find(',') == std::string::npos && after_first < text.size())
    found.separator = text[after_first];
  found.columns = split(text, found.separator);
  for (const char* name : {"%-time%", "%time%", "%0time%", "%+time%"}) {
    if (found.time.empty() && std::ranges::count(found.columns, name) > 0) found.time = name;
  }
  if (found.time.empty())
    throw FileError(place + "the template has no time; add %-time% to benchdnn's --perf-template");
  return found;
}

struct PerfLine {
  std::string description;
  std::string kernel;
  std::optional<double> time_ms;
};

// The fields that the template has no columns for belong to the problem, which may hold commas.
std::optional<PerfLine> line_under(const PerfTemplate& format, const std::string& line) {
  const Words fields = split(line, format.separator);
  if (fields.size() < format.columns.size()) return std::nullopt;
  auto spare = static_cast<std::ptrdiff_t>(fields.size() - format.columns.size());
  const bool has_whole_problem = std::ranges::count(format.columns, "%prb%") > 0;
  PerfLine read;
  Words words;
  auto field = fields.begin();
  for (const std::string& column : format.columns) {
    const bool is_problem = column == "%prb%" || lower_case(column) == "%desc%";
    const auto end = field + 1 + (is_problem ? std::exchange(spare, 0) : 0);
    const std::string value = join({std::exchange(field, end), end}, {&format.separator, 1});
    if (column.find('%') == std::string::npos && value != column) return std::nullopt;
    if (column == format.time) read.time_ms = parse_real(value);
    if (column == "%impl%") read.kernel = value;
    if (value.empty() || has_whole_problem != (column == "%prb%")) continue;
    if (is_problem || column == "%attr%") words.push_back(value);
    if (column == "%driver%") words.insert(words.begin(), "--" + value);
    if (is_among(column,
                 " %dir% %prop% %cfg% %dt% %sdt% %ddt% %bia_dt% %tag% %stag% %wtag% %dtag% %alg% "
                 "%axis% %flags% "))
      words.push_back("--" + column.substr(1, column.size() - 2) + "=" + value);
  }
  read.description = join(words, " ");
  return read.time_ms && !words.empty() ? std::optional(read) : std::nullopt;
}

// Without its template, a line is one of benchdnn's own templates, which end in the least time, its
// rate, the mean time and its rate; or that of oneDNN's CI, which has the time after the problem.
std::optional<PerfLine> line_alone(const std::string& line) {
  const Words fields = split(line, ',');
  const auto numbers = std::find_if(fields.rbegin(), fields.rend(), [](auto& each) {
                         return !parse_real(each);
                       }).base();
  const std::ptrdiff_t count = fields.end() - numbers;
  if (count < 2 || numbers == fields.begin()) return std::nullopt;
  const auto first = std::find_if(fields.begin(), numbers - 1, [](const std::string& each) {
    return each.starts_with("--") || each.starts_with("FWD_") || each.starts_with("BWD_");
  });
  const bool has_options = first->starts_with("--") || first == numbers - 1;
  return PerfLine{
      has_options ? join({first, numbers}, ",") : "--dir=" + join({first, numbers}, " "),
      first - fields.begin() > 3 ? fields[2] : "", parse_real(fields.end()[count >= 5 ? -4 : -2])};
}

struct BenchdnnProblem {
  RowResult row;
  std::vector<double> times_ns = {};
};

}  // namespace

SavedSides read_benchdnn(const Path& path, const std::string& text) {
  SavedSides sides = {results_of_format("benchdnn")};
  SavedResults& results = sides.front();
  results.runnable = "onednn:PATH";
  std::optional<PerfTemplate> format;
  // A template starts a run. A problem's times in several runs are repetitions of one row.
  std::vector<BenchdnnProblem> problems;
  std::map<std::pair<std::string, int>, std::size_t> indices;
  std::map<std::string, int> uses_in_run;
  std::vector<std::size_t> skipped;
  for_each_line(text, [&](std::size_t number, const std::string& quoted) {
    std::string line = quoted;
    std::erase(line, '"');
    if (auto next = template_in(line, place_in(path, number))) {
      format = std::move(next);
      return uses_in_run.clear();
    }
    const bool is_result =
        line.starts_with("perf,cpu") || line.starts_with("perf,gpu") || line.starts_with("--mode=");
    if ((!format && !is_result) || line.find("_verbose,") != std::string::npos) return;
    const std::optional<PerfLine> read = format ? line_under(*format, line) : line_alone(line);
    if (!read) return is_result ? skipped.push_back(number) : void();
    const auto [found, is_new] = indices.emplace(
        std::pair(read->description, uses_in_run[read->description]++), problems.size());
    if (is_new) {
      require_row_limit(problems.size());
      problems.push_back({row_of(read->description)});
      problems.back().row.sides[kBase].kernel = read->kernel;
    }
    problems[found->second].times_ns.push_back(read->time_ms.value_or(0) * kMillisecondNs);
  });
  if (problems.empty()) return {};
  for (auto& [row, times_ns] : problems) add_timed(results, std::move(row), times_ns);
  results.reading = format
                        ? "benchdnn's " + format->time + " in ms"
                        : "benchdnn's least time in ms, by its place, since no template is shown";
  warn_of_skipped_lines(results, path, skipped);
  return sides;
}

}  // namespace opdiff
