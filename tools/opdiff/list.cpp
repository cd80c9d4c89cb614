// The verb that lists operators, suites, cases, backends, runs or series.

#include <map>

#include "harness/builds/backends.hpp"
#include "harness/builds/releases.hpp"
#include "harness/store/run_reader.hpp"
#include "harness/store/schema.hpp"
#include "harness/store/series_reader.hpp"
#include "harness/suites/suite.hpp"
#include "harness/system/log.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/registry/registry.hpp"
#include "reports/grid.hpp"
#include "reports/summary.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/run_flags.hpp"

namespace opdiff {
namespace {

enum class Topic { ops, suites, cases, backends, runs, series };
std::vector<std::string> names_of(Topic /*tag*/) {
  return {"ops", "suites", "cases", "backends", "runs", "series"};
}

// "kernel" is required, "[stride]" may be left out, and "[pool_type=max|avg]" has its default
// first.
std::string params_text(const std::vector<ParamSpec>& specs, bool are_attributes = false) {
  std::vector<std::string> words;
  for (const ParamSpec& spec : specs) {
    if (spec.is_attribute != are_attributes) continue;
    std::string word = spec.name;
    if (!spec.choices.empty() || !spec.fallback.empty()) {
      word += "=" + (spec.choices.empty() ? spec.fallback : join(spec.choices, "|"));
    }
    if (spec.kind == ParamKind::text) word += "|...";
    words.push_back(spec.presence == Presence::required ? word : "[" + word + "]");
  }
  return join(words, " ");
}

std::string list_operators() {
  std::string text;
  for (const Operator& op : registered_operators()) {
    text += paragraph("", op.name + ": " + op.summary) + paragraph("    ", params_text(op.params));
    if (const std::string attributes = params_text(op.params, true); !attributes.empty())
      text += paragraph("    ", "attributes: " + attributes);
  }
  return text + "\nEvery case also takes " + params_text(common_params()) +
         ".\nWhat is in brackets may be left out. Example: "
         "dot:lhs=64x32,rhs=8x32,transpose_b=true\n";
}

std::string list_suites() {
  Grid grid;
  for (const std::string& name : built_in_suites()) {
    const Suite suite = load_suite(name);
    grid.push_back({name, counted(suite.cases.size(), "case"), suite.description});
  }
  return render_grid(grid, "lrl");
}

std::string list_cases(const Selection& selection) {
  // Only PyTorch could tell whether an ATen case is valid, so it is listed as it was written.
  const auto as_written = [](const CaseRequest& request) {
    return Case{request.op, format_case(request), {}, {}, ""};
  };
  const OwnOperators none{{kAtenOperators},
                          as_written,
                          "\nFor a worker's own operators, run 'opdiff check worker:PATH'"};
  std::string text;
  for (const Case& each : select_cases(selection, none)) text += each.text + "\n";
  for (const std::string& remark : suite_remarks(selection)) log_warning(remark);
  return text;
}

// The reference runs everything, and is left out for room.
std::string support_table() {
  Grid grid = {{""}};
  for (const Operator& op : registered_operators()) grid.push_back({op.name});
  std::string limits;
  std::map<std::string, std::size_t> numbers;
  for (const BackendEntry& backend : backends()) {
    const Params support(supported_operators(backend.name));
    if (support.all().empty() || backend.name == "reference") continue;
    grid[0].emplace_back(backend.name);
    std::size_t line = 0;
    for (const Operator& op : registered_operators()) {
      Cell& cell = grid[++line].emplace_back(support.has(op.name) ? "yes" : "-");
      if (!support.has(op.name) || support.text(op.name).empty()) continue;
      const auto [numbered, is_new] = numbers.emplace(support.text(op.name), numbers.size() + 1);
      const std::string mark = "(" + std::to_string(numbered->second) + ")";
      cell.text += " " + mark;
      if (is_new) limits += paragraph(mark + " ", numbered->first);
    }
  }
  return render_grid(grid, std::string(grid[0].size(), 'l')) + "\n" + limits;
}

std::string list_backends() {
  std::string text = support_table() + "\n";
  for (const BackendEntry& backend : backends()) {
    text += backend.name + ": " + backend.summary + "\n    named " + backend.forms + "\n";
    for (const auto& [name, source] : release_sources(backend)) {
      std::vector<std::string> releases;
      for (const std::string& version : source.versions) {
        releases.push_back(version + (is_installed(name, version) ? " (installed)" : ""));
      }
      text += paragraph(name == backend.name ? "    releases " : "    releases of " + name + ": ",
                        join(releases, ", "));
    }
  }
  return text;
}

std::string list_stored_runs(const Path& path) {
  Database database = open_store(path, Access::existing);
  Grid grid = {{"run", "started", "command", "verdicts"}};
  for (const auto& [run, counts] : list_runs(database)) {
    std::string command = name_of(run.kind);
    for (const BuildRecord& build : run.builds) command += " " + build.name;
    const bool is_whole = run.state == RunState::finished;
    grid.push_back({std::to_string(run.id), run.started_at, command,
                    count_verdicts(counts) + (is_whole ? "" : " (not finished)")});
  }
  return render_grid(grid, "rlll");
}

std::string list_stored_series(const Path& path) {
  Database database = open_store(path, Access::existing);
  Grid grid = {{"series", "nights", "last", "revision"}};
  for (const auto& [name, nights, date, revision] : list_series(database))
    grid.push_back({name, std::to_string(nights), date, revision});
  return render_grid(grid, "lrll");
}

struct ListArguments {
  SelectionFlags selection;
  OutputFlags output;

  Flags flags() { return selection.flags() + output.database_flag(); }

  int run(const Texts& operands) const {
    switch (parse_name<Topic>(operands[0], "list")) {
      case Topic::ops:
        return print_result(list_operators());
      case Topic::suites:
        return print_result(list_suites());
      case Topic::cases:
        return print_result(list_cases(selection_of(selection)));
      case Topic::backends:
        return print_result(list_backends());
      case Topic::series:
        return print_result(list_stored_series(output.database));
      case Topic::runs:
        break;
    }
    return print_result(list_stored_runs(output.database));
  }
};

}  // namespace

const Verb kList = {"list",
                    "Show what there is",
                    {"ops|suites|cases|backends|runs|series"},
                    "opdiff list cases --suite quick",
                    invocation<ListArguments>};

}  // namespace opdiff
