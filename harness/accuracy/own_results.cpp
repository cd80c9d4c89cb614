#include "harness/accuracy/own_results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "harness/model/printable.hpp"
#include "harness/model/units.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kMostAgreements = 8;

double typical_size(const std::vector<double>& values) {
  double squares = 0;
  double count = 0;
  for (const double value : values) {
    // An attention mask's "minus infinity" is the lowest number, and would hide all the others.
    if (!(std::abs(value) < 1e30)) continue;
    squares += value * value;
    ++count;
  }
  return std::max(std::sqrt(squares / std::max(count, 1.0)), std::numeric_limits<double>::min());
}

Accuracy compare_result(const OwnResult& expected, const OwnResult& actual) {
  if (expected.form != actual.form)
    return {std::nullopt, fmt::format("{} is {}, not {}", actual.name, actual.form, expected.form)};
  if (expected.values.size() != actual.values.size())
    return {std::nullopt, actual.name + " is of another type"};
  const double least_size = typical_size(expected.values);
  double worst = 0;
  std::size_t at = 0;
  for (std::size_t i = 0; i < actual.values.size(); ++i) {
    const double wanted = expected.values[i];
    const double value = actual.values[i];
    if (wanted == value || (std::isnan(wanted) && std::isnan(value))) continue;
    const double error = std::abs(value - wanted) / std::max(std::abs(wanted), least_size);
    if (error <= worst) continue;
    at = i;
    worst = std::isnan(error) ? HUGE_VAL : error;
    if (std::isinf(worst)) break;
  }
  if (worst <= expected.tolerance) return {worst, ""};
  const std::string fault = fmt::format("{} has {:.9g} in place of {:.9g}", actual.name,
                                        actual.values[at], expected.values[at]);
  if (std::isinf(worst)) return {std::nullopt, fault};
  return {worst, fmt::format("{} (error {}, tolerance {})", fault, format_error(worst),
                             format_error(expected.tolerance))};
}

std::vector<std::pair<const OwnResult*, const OwnResult*>> paired(const OwnResults& expected,
                                                                  const OwnResults& actual) {
  std::map<std::string, const OwnResult*> by_name;
  for (const OwnResult& each : expected) by_name.emplace(each.name, &each);
  std::vector<std::pair<const OwnResult*, const OwnResult*>> pairs;
  for (const OwnResult& each : actual) {
    if (by_name.contains(each.name)) pairs.emplace_back(by_name[each.name], &each);
  }
  return pairs;
}

// Gives the results of each call of a model, if the row is one.
Sides<OwnResults> try_afresh(Testbed& testbed, const Row& row, OwnEvidence& evidence) {
  Sides<OwnResults> traces;
  for (const Side side : std::span(kSides).first(testbed.builds.size())) {
    if (evidence.results[side].empty() || evidence.differs_from_itself) continue;
    try {
      const auto worker = spawn_worker(testbed, side, row.threads);
      greet(testbed, side, *worker);
      worker->prepare(testbed.arena.program_for(row));
      const OwnResults again = fetch_results(testbed, *worker, "plain", evidence.caveat);
      evidence.differs_from_itself = !compare_results(evidence.results[side], again).fault.empty();
      traces[side] = fetch_results(testbed, *worker, "trace", evidence.caveat);
    } catch (const WorkerFault&) {  // NOLINT(bugprone-empty-catch): the first results then stand
    }
  }
  return traces;
}

std::string parting_call(const Sides<OwnResults>& traces) {
  for (const auto& [base, changed] : paired(traces[kBase], traces[kNew])) {
    if (!compare_result(*base, *changed).fault.empty())
      return "; the sides first part at " + changed->name;
  }
  return traces[kBase].empty() ? "" : "; no call that both sides make is the first to differ";
}

void note_agreements(const Sides<OwnResults>& results, RowResult& row) {
  for (const auto& [base, changed] : paired(results[kBase], results[kNew])) {
    if (base->values.empty() || row.agreements.size() == kMostAgreements) continue;
    const double error = compare_result(*base, *changed).error.value_or(1);
    row.agreements.push_back(
        {base->name, error == 0 ? std::nullopt : std::optional(std::max(0.0, -std::log10(error)))});
  }
}

}  // namespace

OwnResults fetch_results(const Testbed& testbed, Worker& worker, const std::string& kind,
                         std::string& caveat) {
  OwnResults results;
  for (const Message& line : worker.ask_lines(Message{"results"}.add("kind", kind), "done")) {
    if (const auto text = line.find("caveat"); text && !text->empty()) caveat = printable(*text);
    if (line.verb != "result") continue;
    results.push_back({printable(line.text("name")), printable(line.text("form")),
                       testbed.arena.read_results(line.integer("offset"), line.integer("count")),
                       line.real("tolerance")});
  }
  return results;
}

Sides<Accuracy> assess_sides(OwnEvidence& evidence) {
  if (evidence.exact.empty()) {
    // A side that computes in a shorter type is allowed that type's rounding.
    OwnResults& base = evidence.results[kBase];
    for (const auto& [expected, actual] : paired(base, evidence.results[kNew])) {
      base.at(static_cast<std::size_t>(expected - base.data())).tolerance =
          std::max(expected->tolerance, actual->tolerance);
    }
    return {Accuracy(), compare_results(base, evidence.results[kNew])};
  }
  Sides<Accuracy> sides;
  for (const Side side : kSides)
    sides[side] = compare_results(evidence.exact, evidence.results[side]);
  // New is not to blame where base only just keeps to the tolerance.
  if (sides[kBase].fault.empty() && sides[kNew].error &&
      *sides[kNew].error < 2 * sides[kBase].error.value_or(0))
    sides[kNew].fault.clear();
  return sides;
}

Accuracy compare_results(const OwnResults& expected, const OwnResults& actual) {
  Accuracy worst;
  for (const auto& [wanted, given] : paired(expected, actual)) {
    Accuracy accuracy = compare_result(*wanted, *given);
    if (!accuracy.fault.empty()) return accuracy;
    worst.error = std::max(worst.error, accuracy.error);
  }
  return worst;
}

void gather_results(const Testbed& testbed, Side side, Worker& worker, OwnEvidence& evidence) {
  OwnResults& results = evidence.results[side];
  results = fetch_results(testbed, worker, "plain", evidence.caveat);
  if (results.empty()) return;
  const OwnResults again = fetch_results(testbed, worker, "plain", evidence.caveat);
  evidence.differs_from_itself |= !compare_results(results, again).fault.empty();
  if (side == kBase) evidence.exact = fetch_results(testbed, worker, "exact", evidence.caveat);
}

void judge_own_results(Testbed& testbed, const Row& row, OwnEvidence& evidence, RowResult& result) {
  const Sides<Accuracy> sides = assess_sides(evidence);
  Sides<OwnResults> traces;
  if (!sides[kBase].fault.empty() || !sides[kNew].fault.empty())
    traces = try_afresh(testbed, row, evidence);
  set_note(result, NoteKind::weak_check,
           evidence.differs_from_itself
               ? "its results differ from call to call or from process to process, so they are "
                 "not compared; is it random, or does it change its inputs?"
               : evidence.caveat);
  if (evidence.differs_from_itself) return;
  for (const OwnResult& each : evidence.exact.empty() ? evidence.results[kBase] : evidence.exact)
    result.tolerance = std::max(result.tolerance, each.tolerance);
  note_agreements(evidence.results, result);
  for (const Side side : kSides) {
    SideResult& judged = result.sides[side];
    if (judged.status != Status::ok) continue;
    judged.error = sides[side].error;
    if (sides[side].fault.empty()) continue;
    judged.status = Status::wrong;
    judged.reason = sides[side].fault + parting_call(traces);
  }
}

}  // namespace opdiff
