#include "harness/importers/log_suite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "harness/importers/primitive_case.hpp"
#include "harness/importers/sheet.hpp"
#include "harness/model/units.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

struct Tally {
  std::size_t calls = 0;
  double time_ms = 0;
  std::size_t first_line = 0;

  void add(const Tally& other) {
    first_line = calls == 0 ? other.first_line : std::min(first_line, other.first_line);
    calls += other.calls;
    time_ms += other.time_ms;
  }
};

struct Log {
  std::vector<std::pair<ExecutedPrimitive, Tally>> primitives;  // distinct, as they first appear
  std::map<std::string, Tally> remarks;
  Tally others;  // the calls that are no primitives
};

std::string identity_of(const ExecutedPrimitive& executed) {
  return join(
      {executed.primitive, executed.propagation, format_case({"", executed.layouts}),
       format_case({"", executed.requested}), executed.bias_mask, format_case({"", executed.types}),
       executed.attributes, format_case({"", executed.auxiliary}), executed.problem},
      ",");
}

Log read_log(const std::string& text) {
  Log log;
  std::map<std::string, std::size_t> indices;
  for_each_line(text, [&](std::size_t number, const std::string& line) {
    if (line.find(",exec,") == std::string::npos) return;
    const std::optional<ExecutedPrimitive> executed = parse_verbose_line(line);
    if (!executed) {
      const std::optional<double> partition_ms = partition_time_ms(line);
      const Tally tally{1, partition_ms.value_or(0), number};
      log.remarks[partition_ms ? "not mapped: partitions of the graph API"
                               : "not mapped: lines that are cut short"]
          .add(tally);
      log.others.add(tally);
      return;
    }
    const auto [found, is_new] = indices.emplace(identity_of(*executed), log.primitives.size());
    if (is_new) log.primitives.emplace_back(*executed, Tally());
    log.primitives[found->second].second.add({1, executed->time_ms, number});
  });
  return log;
}

std::string entry_line(const MappedPrimitive& mapped, std::size_t calls) {
  const CaseRequest request = parse_case(mapped.case_text);
  std::string line = "  - {op: " + request.op;
  for (const auto& [name, value] : request.params) line += fmt::format(", {}: {}", name, value);
  return line + fmt::format(", pass: {}, calls: {}}}\n", name_of(mapped.pass), calls);
}

std::string describe(const Tally& part, const Tally& all) {
  const std::string calls = counted(part.calls, "call");
  return all.time_ms > 0 ? fmt::format("{}, {:.1f}% of the logged time", calls,
                                       100 * part.time_ms / all.time_ms)
                         : calls;
}

std::vector<std::string> remark_lines(const std::map<std::string, Tally>& remarks,
                                      const Tally& all) {
  std::vector<std::pair<std::string, Tally>> sorted(remarks.begin(), remarks.end());
  std::ranges::stable_sort(
      sorted, [](auto& left, auto& right) { return left.second.time_ms > right.second.time_ms; });
  std::vector<std::string> lines;
  for (auto& [text, tally] : sorted) {
    std::ranges::replace_if(
        text, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '?');
    lines.push_back(
        fmt::format("{} ({}; first on line {})", text, describe(tally, all), tally.first_line));
  }
  return lines;
}

}  // namespace

// benchdnn and Google Benchmark may run under ONEDNN_VERBOSE too, and then their results count.
bool is_verbose_log(const std::string& text) {
  return text.find("_verbose,") != std::string::npos && text.find("\nperf,") == std::string::npos &&
         text.find("%-time%") == std::string::npos &&
         text.find("\"benchmarks\"") == std::string::npos;
}

LogSuite suite_from_log(const Path& path, const std::string& text) {
  Log log = read_log(text);
  if (log.primitives.empty()) {
    throw InputError(
        path.string() +
        " shows no primitive that oneDNN executed; run the model with ONEDNN_VERBOSE=1 "
        "(DNNL_VERBOSE=1 before 2.5), and save what it prints on stdout");
  }
  // One backward row gives all gradients, for which oneDNN runs two primitives.
  std::map<std::string, std::set<std::string>> propagations;
  for (const auto& [executed, tally] : log.primitives)
    propagations[executed.primitive + executed.problem].insert(executed.propagation);
  const auto is_half_of_backward = [&](const ExecutedPrimitive& executed) {
    const std::set<std::string>& all = propagations[executed.primitive + executed.problem];
    return executed.propagation.starts_with("backward_") && all.contains("backward_data") &&
           all.contains("backward_weights");
  };
  std::vector<std::pair<MappedPrimitive, std::size_t>> entries;
  std::map<std::pair<std::string, Pass>, std::size_t> indices;
  Tally all = log.others;
  Tally covered;
  for (const auto& [executed, tally] : log.primitives) {
    all.add(tally);
    try {
      ExecutedPrimitive whole = executed;
      if (is_half_of_backward(executed)) whole.propagation = "backward";
      const MappedPrimitive mapped = map_primitive(whole);
      covered.add(tally);
      for (const std::string& difference : mapped.differences)
        log.remarks["approximated: " + executed.primitive + ", as " + difference].add(tally);
      if (executed.propagation == "backward_data" && is_half_of_backward(executed)) continue;
      const auto [found, is_new] =
          indices.emplace(std::pair(mapped.case_text, mapped.pass), entries.size());
      if (is_new) entries.emplace_back(mapped, 0);
      entries[found->second].second += tally.calls;
    } catch (const InputError& error) {
      log.remarks["not mapped: " + executed.primitive + ", as " + error.what()].add(tally);
    }
  }
  LogSuite suite{"", counted(entries.size(), "row") + " for " + describe(covered, all),
                 remark_lines(log.remarks, all)};
  if (entries.empty())
    throw InputError(path.string() + " has no call that an operator stands for:\n  " +
                     join(suite.remarks, "\n  "));
  suite.yaml = "# " + suite.summary + "\n";
  for (const std::string& remark : suite.remarks) suite.yaml += "# " + remark + "\n";
  suite.yaml += "description: The calls of a oneDNN verbose log\ncases:\n";
  for (const auto& [mapped, calls] : entries) suite.yaml += entry_line(mapped, calls);
  return suite;
}

}  // namespace opdiff
