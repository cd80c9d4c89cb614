#include "harness/importers/saved_results.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/importers/cells.hpp"
#include "harness/model/units.hpp"
#include "harness/statistics/sign_test.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff {
namespace {

constexpr double kShortestNs = 1e-6;
constexpr double kLongestNs = 1e18;

void add_row(SavedResults& results, RowResult row) {
  require_row_limit(results.rows.size());
  results.rows.push_back(std::move(row));
}

}  // namespace

void require_row_limit(std::size_t count_so_far) {
  if (count_so_far >= kMostSavedRows)
    throw InputError("it is past the limit of 200,000 rows; split it");
}

SavedResults results_of_format(const std::string& format) {
  SavedResults results;
  results.build.backend = format;
  results.build.device = "cpu";
  results.build.threads = 0;
  return results;
}

std::optional<RowResult> known_row(const CaseRequest& request, Pass pass) {
  const Operator* op = find_operator(request.op);
  if (op == nullptr) return std::nullopt;
  try {
    const Case resolved = resolve_case(*op, request.params);
    if (pass == Pass::backward && resolved.passes.size() == 1) return std::nullopt;
    const PassSignature& signature = resolved.passes.at(static_cast<std::size_t>(pass));
    RowResult row = foreign_row(resolved.op, resolved.text, pass);
    row.notes.clear();
    row.flops = signature.work.flops;
    row.bytes = bytes_moved(signature);
    return row;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

RowResult foreign_row(const std::string& op, const std::string& name, Pass pass) {
  RowResult row;
  row.op = op;
  row.case_text = name;
  row.pass = pass;
  row.threads = 0;
  row.notes = {
      {NoteKind::foreign,
       "no case of opdiff's; to settle it, put it in a worker for each build, and compare those"}};
  return row;
}

RowResult named_row(const std::string& name, Pass pass) {
  try {
    return known_row(parse_case(name), pass).value_or(foreign_row(name, name, pass));
  } catch (const InputError&) {
    return foreign_row(name, name, pass);
  }
}

void add_timed(SavedResults& results, RowResult row, const std::vector<double>& times_ns) {
  const auto is_time = [](double ns) { return ns >= kShortestNs && ns <= kLongestNs; };
  if (times_ns.empty() || !std::ranges::all_of(times_ns, is_time)) {
    ++results.unread_times;
    return add_skipped(results, std::move(row), "it has no time above 0 that can be read");
  }
  SideResult& side = row.sides[kBase];
  side.call_ns = median(times_ns);
  if (times_ns.size() > 1) {
    side.low_ns = *std::ranges::min_element(times_ns);
    side.high_ns = *std::ranges::max_element(times_ns);
  }
  add_row(results, std::move(row));
}

void add_skipped(SavedResults& results, RowResult row, const std::string& reason) {
  row.sides[kBase].status = Status::unsupported;
  row.sides[kBase].reason = "skipped: " + reason;
  add_row(results, std::move(row));
}

void warn_of_skipped_lines(SavedResults& results, const Path& path,
                           const std::vector<std::size_t>& lines) {
  if (lines.empty()) return;
  results.warnings.push_back(fmt::format("{}: skipped {} with no time to read: {}", path.string(),
                                         counted(lines.size(), "line"), list_of_lines(lines)));
}

}  // namespace opdiff
