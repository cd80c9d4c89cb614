#pragma once

// A Comparison is one run, as the store keeps it and every report prints it: the builds, the
// machine, and for each row its times, its accuracy and its verdict.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/model/conclusion.hpp"
#include "harness/model/figure.hpp"
#include "harness/model/hunt.hpp"
#include "harness/model/training.hpp"
#include "operators/core/params.hpp"
#include "operators/core/tensor.hpp"

namespace opdiff {

// A row's place in a sweep. Rows with the same title and value add up to one point.
// Without a variable it is a place in one of a model's alternatives, such as "precision=bf16".
struct SweepPlace {
  std::string title;
  std::string variable;
  double value = 0;
  std::optional<double> calls = {};
};

enum Side : std::size_t { kBase, kNew };
inline std::vector<std::string> names_of(Side /*tag*/) {
  return {"base", "new"};
}
constexpr std::array<Side, 2> kSides = {kBase, kNew};
constexpr Side other(Side side) {
  return side == kBase ? kNew : kBase;
}

template <typename Value>
using Sides = std::array<Value, 2>;

enum class Status { ok, wrong, failed, unsupported };
inline std::vector<std::string> names_of(Status /*tag*/) {
  return {"ok", "wrong", "failed", "unsupported"};
}

// Worst first. `ok` is for runs of one build, where a row's verdict is its status.
enum class Verdict { failed, wrong, slower, unsupported, unsure, faster, same, ok };
inline std::vector<std::string> names_of(Verdict /*tag*/) {
  return {"failed", "wrong", "slower", "unsupported", "unsure", "faster", "same", "ok"};
}

enum class NoteKind {
  weak_check,
  kernel_changed,
  reference_kernel,
  on_reference_kernel,
  hard_values,
  code_moved,
  first_call_grew,
  memory_grew,
  lost_digits,
  intermittent,
  two_modes,
  drifted,
  failed_rounds,
  disturbed,
  printed,
  undecided,
  unpaired,
  foreign,
  one_sided,
};
inline std::vector<std::string> names_of(NoteKind /*tag*/) {
  return {"weak_check",    "kernel_changed", "reference_kernel", "on_reference_kernel",
          "hard_values",   "code_moved",     "first_call_grew",  "memory_grew",
          "lost_digits",   "intermittent",   "two_modes",        "drifted",
          "failed_rounds", "disturbed",      "printed",          "undecided",
          "unpaired",      "foreign",        "one_sided"};
}

struct Note {
  NoteKind kind;
  std::string text;
};

struct SideResult {
  std::optional<Status> status;  // unknown until the accuracy check has run
  std::string reason;
  std::string kernel;
  std::optional<double> error;
  std::optional<double> call_ns;
  std::vector<Figure> figures = {};
  // The interval of call_ns; with too few rounds for one, their range.
  std::optional<double> low_ns = {};
  std::optional<double> high_ns = {};
  std::optional<double> value = {};  // of a result that is one number
};

std::optional<double> figure_of(const SideResult& side, const std::string& name);

// set_figure replaces the side's figure of that name, or adds it.
void set_figure(SideResult& side, const Figure& figure);

// How far the two sides' values of one output or gradient agree.
struct Agreement {
  std::string output;
  std::optional<double> digits;  // of the worst element; none where they agree bit for bit
};

// What a row is to a model. A `call` and a `kernel` are its parts, and are timed in place as the
// model runs. A call can also be made alone, as a case.
enum class ModelRole { plain, model, call, kernel };
inline std::vector<std::string> names_of(ModelRole /*tag*/) {
  return {"plain", "model", "call", "kernel"};
}

struct RoundTimes {
  Sides<double> call_ns{};
  double ratio = 1;
};

struct RowResult {
  std::string case_text;
  std::string op;
  Pass pass = Pass::forward;
  int threads = 1;
  double flops = 0;
  double bytes = 0;
  double tolerance = 0;
  double share = 0;  // of the report's chance of a false alarm
  double threshold = 0;

  Sides<SideResult> sides;
  Verdict verdict = Verdict::unsure;
  std::optional<double> ratio;  // new time over base time
  std::optional<double> ratio_low;
  std::optional<double> ratio_high;
  // A wider interval, which holds for all rows of the report at once.
  std::optional<double> proven_low;
  std::optional<double> proven_high;
  // The ratio of the times of all batches, which also shows a slowdown in only some of them.
  std::optional<double> total_ratio;
  int rounds = 0;  // failed ones included
  int failed_rounds = 0;
  std::optional<double> decided_after_ns;  // of the budget
  std::vector<Note> notes;
  std::vector<Agreement> agreements;
  std::optional<double> expected_value;       // the reference's, of a result that is one number
  ElementType value_type = ElementType::f32;  // of that number
  bool lacks_reference = false;  // only a worker knows the operator, so new is held to base
  std::optional<double> calls;   // in one pass through the suite's model
  std::vector<SweepPlace> sweeps;
  std::vector<RoundTimes> round_times;  // loaded only for the reports that draw them
  ModelRole role = ModelRole::plain;
  std::string callers;     // of a model's part: its modules, or its nodes
  std::string reproducer;  // Python that defines call(), after the run's preamble
};

inline bool is_part(const RowResult& row) {
  return row.role == ModelRole::call || row.role == ModelRole::kernel;
}

// The side whose model makes this call, if the other's does not. Such a row has nothing to be
// compared with, and its verdict is `ok`.
std::optional<Side> only_caller(const RowResult& row);

// Wrong, failed or unsupported in new, and not so in base.
inline bool is_broken(const std::optional<Status>& base, const std::optional<Status>& changed) {
  return changed.value_or(Status::ok) != Status::ok && changed != base;
}
inline bool is_broken(const RowResult& row) {
  return is_broken(row.sides[kBase].status, row.sides[kNew].status);
}

// A row is timeable if both sides can run it, rightly or wrongly.
bool is_timeable(const RowResult& row);

// A row's verdict is its worst status, and the verdict on its speed only where both sides are fit.
void set_verdict(RowResult& row, Verdict speed_verdict, std::size_t side_count);

bool has_note(const RowResult& row, NoteKind kind);

// set_note replaces the note of that kind, or removes it if the text is empty.
void set_note(RowResult& row, NoteKind kind, const std::string& text);

inline bool has_proven_change(const RowResult& row) {
  return row.verdict == Verdict::slower || row.verdict == Verdict::faster;
}

// worst_ratio is the larger of a timed row's two estimates.
inline double worst_ratio(const RowResult& row) {
  return std::max(row.ratio.value_or(1), row.total_ratio.value_or(0));
}

// A row is cleared if it is proven to be no slower than the threshold allows, whether it is the
// same or faster. This asks of a slowdown all that the verdict `same` does.
inline bool is_cleared(const RowResult& row) {
  return row.ratio_high && std::max(*row.ratio_high, worst_ratio(row)) < 1 + row.threshold;
}

// A row is suspect if it has no verdict, and no estimate that lies within the threshold either.
inline bool is_suspect(const RowResult& row) {
  return row.verdict == Verdict::unsure && (!row.ratio || worst_ratio(row) >= 1 + row.threshold);
}

// A row is unmeasured if a failure that is not new's own kept the sides from being compared.
inline bool is_unmeasured(const RowResult& row) {
  return row.verdict == Verdict::failed && !is_broken(row);
}

struct BuildRecord {
  std::string name;
  std::string backend;
  std::string version;
  std::string library;
  std::string device;
  int threads = 1;
  NamedTexts environment;  // the variables that can change speed or results
  NamedTexts details;
  NamedTexts file_hashes;
  NamedTexts packages = {};  // of a Python environment that ran a script or a model
};

struct MachineRecord {
  std::string cpu;
  std::string system;
  int cpus = 0;
  std::int64_t memory_bytes = 0;
  NamedTexts conditions;
};

// What another run must share with this one, to continue it or to be another of its shards.
struct RunPlan {
  std::string rows_hash;                // of the whole suite's rows, and of how they are timed
  std::vector<std::string> identities;  // of the builds
  std::int64_t shard = 1;               // from 1; 0 in a run that was merged from shards
  std::int64_t shards = 1;
  std::vector<std::int64_t> positions = {};  // of a shard's rows in the whole suite
  bool has_whole_suites = true;
  std::optional<Night> night = {};  // that the shards are of
  std::string sources = {};         // tells apart the merges of different shards
};

// A run that was killed stays `running`.
enum class RunState { running, finished, interrupted };
inline std::vector<std::string> names_of(RunState /*tag*/) {
  return {"running", "finished", "interrupted"};
}

// RunKind is the job that made a run. `confirm` is a night's direct comparison with an earlier
// build.
enum class RunKind { compare, gate, nightly, confirm, bisect, train, measure, check, import, hunt };
inline std::vector<std::string> names_of(RunKind /*tag*/) {
  return {"compare", "gate",    "nightly", "confirm", "bisect",
          "train",   "measure", "check",   "import",  "hunt"};
}

struct RunRecord {
  std::int64_t id = 0;
  std::string uuid;
  RunKind kind = RunKind::compare;
  bool is_unpaired = false;  // the times of one side at least come from a file
  std::string started_at;    // ISO 8601, UTC
  std::string opdiff_version;
  RunState state = RunState::running;
  std::string suite;
  std::int64_t seed = 0;
  double threshold = 0;
  std::string cache_mode;
  std::string timing;
  std::optional<double> budget_ns;
  double spent_ns = 0;                   // of the budget
  std::vector<std::string> rerun_words;  // the command again, less its choice of rows
  std::vector<std::string> warnings;
  MachineRecord machine;
  std::vector<BuildRecord> builds;  // base, then new if there is one
  std::optional<RunPlan> plan;
  std::string preamble;  // Python that loads the user's files, for the rows' reproducers
};

// The CPU and any GPU, by their models.
std::string processors_of(const RunRecord& run);

struct Comparison {
  RunRecord run;
  std::vector<RowResult> rows;  // in the suite's order
  std::optional<Conclusion> conclusion = {};
  std::optional<Training> training = {};
  std::optional<StepLog> step_log = {};
  std::optional<Hunt> hunt = {};
};

// reason_of says why each side is not `ok`, as in "new wrong: ...". It is empty if both are.
std::string reason_of(const RunRecord& run, const RowResult& row);

inline RowKey key_of(const RunRecord& run, const RowResult& row) {
  return {row.case_text, row.pass, row.threads, run.cache_mode, run.timing};
}

}  // namespace opdiff
