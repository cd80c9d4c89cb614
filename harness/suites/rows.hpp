#pragma once

// From what the user asked for to the rows that are measured.

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/machine/resources.hpp"
#include "harness/model/comparison.hpp"
#include "harness/suites/entry.hpp"
#include "operators/core/case.hpp"

namespace opdiff {

// What a worker says of a row of a script, a model or a benchmark program. The times are from one
// look, and steer only the schedule and the thresholds.
struct ListedRow {
  std::string case_text;
  std::string reproducer = {};
  ModelRole role = ModelRole::plain;
  std::string callers = {};
  Sides<double> calls{};  // in one pass through the model
  Sides<double> call_ns{};
  Sides<std::vector<Figure>> figures = {};
  // These are of the model, for its whole and for each part.
  std::string model_case = {};
  Sides<double> model_ns{};
  std::size_t part_count = 0;
  bool times_whole_with_parts = false;  // in the same turns, so that they meet the same noise
};

// What the suites, or a worker's list, say of a row beside its case.
struct RowUse {
  std::optional<double> calls = {};
  std::vector<SweepPlace> sweeps = {};
  std::optional<ListedRow> listed = {};
};

struct SelectedCase : Case {
  std::array<RowUse, 2> uses = {};  // by Pass
};

struct Row {
  std::string case_text;
  std::string op;
  Params params;
  PassSignature signature;
  std::string caveat;
  int threads = 1;
  const Operator* reference = nullptr;  // null for an operator that only a worker knows
  RowUse use = {};
};

inline ModelRole role_of(const Row& row) {
  return row.use.listed ? row.use.listed->role : ModelRole::plain;
}

struct Selection {
  std::vector<std::string> suites;  // with no cases either: the default suite
  std::vector<std::string> cases;
  std::vector<std::string> filters;  // globs; a row must match one
  std::optional<Pass> pass;
  std::vector<Axis> settings = {};
  std::string driver = {};  // of benchdnn, for a batch file that names none
};

// The operators that workers bring themselves.
struct OwnOperators {
  std::vector<std::string> names;
  std::function<Case(const CaseRequest&)> describe;
  std::string advice = {};  // ends the message about an operator that nobody knows
  // These take the default suite's place. If a selection names some as cases, it gets only those.
  std::vector<ListedRow> listed = {};
  std::vector<std::string> variables = {};  // of the listed rows, for --set
};

// Every operator of PyTorch is a worker's own, under this one name.
constexpr const char* kAtenOperators = "aten.*";
// Says how the batch files among the suites were read, and what they lose.
std::vector<std::string> suite_remarks(const Selection& selection);

bool names_aten_case(const Selection& selection);

// Whether the glob fits the operator or the whole case, in any letter case.
bool case_matches(const std::string& glob, const std::string& case_text);

// passes_filters is true if there are no filters, or one of them fits the case.
bool passes_filters(const Selection& selection, const std::string& case_text);

// Text that is no case of the registry, such as a glob, stays as it is.
std::string canonical_case(const std::string& text);

// Throws InputError, naming the place.
Case resolve_placed(const PlacedCase& placed, const OwnOperators& own = {});

// A case that is named twice is measured once, and its calls add up. Throws InputError, naming the
// place.
std::vector<SelectedCase> select_cases(const Selection& selection, const OwnOperators& own = {});

// Throws InputError if there is no row, or one wants more threads than the machine has.
std::vector<Row> rows_of(const std::vector<SelectedCase>& cases, int threads,
                         const Resources& resources);

}  // namespace opdiff
