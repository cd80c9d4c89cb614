#include "reports/summary.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <tuple>
#include "harness/model/blame.hpp"
#include "harness/model/shell.hpp"
#include "harness/model/units.hpp"
#include "operators/core/enum_names.hpp"
#include "reports/wording.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kMostRerunCases = 10;
constexpr std::size_t kMostWorstRows = 8;
constexpr std::size_t kMostMeans = 25;

bool is_alarming(const Note& note) {
  return note.kind == NoteKind::reference_kernel || note.kind == NoteKind::first_call_grew ||
         note.kind == NoteKind::memory_grew || note.kind == NoteKind::lost_digits ||
         note.kind == NoteKind::failed_rounds;
}

bool is_wrong_on_both_sides(const RowResult& row) {
  return row.sides[kBase].status == Status::wrong && row.sides[kNew].status == Status::wrong;
}

bool is_flagged(const RowResult& row) {
  return row.verdict <= Verdict::slower || is_broken(row) || deserves_a_look(row);
}

std::string counts_line(const Comparison& comparison) {
  std::map<Verdict, std::size_t> verdicts;
  std::map<NoteKind, std::size_t> notes;
  std::size_t wrong_bases = 0;
  for (const RowResult& row : comparison.rows) {
    ++verdicts[row.verdict];
    for (const Note& note : row.notes) ++notes[note.kind];
    if (row.sides[kBase].status == Status::wrong && row.verdict != Verdict::wrong) ++wrong_bases;
  }
  std::string line = count_verdicts({verdicts.begin(), verdicts.end()});
  const auto mention = [&](std::size_t count, const char* what) {
    if (count > 0) line += "; " + counted(count, "row") + what;
  };
  const auto both = std::ranges::count_if(comparison.rows, is_wrong_on_both_sides);
  mention(both, " wrong on both sides");
  mention(wrong_bases - both, " wrong in base");
  mention(notes[NoteKind::hard_values], " wrong in base with hard values");
  mention(notes[NoteKind::reference_kernel], " on a reference kernel");
  mention(notes[NoteKind::on_reference_kernel], comparison.run.builds.size() > 1
                                                    ? " on reference kernels in both builds"
                                                    : " on a reference kernel");
  mention(notes[NoteKind::first_call_grew], " with a slower first call");
  mention(notes[NoteKind::memory_grew], " with more memory");
  mention(notes[NoteKind::lost_digits], " less accurate");
  return line;
}

void add_geometric_means(const Comparison& comparison, Summary& summary) {
  std::map<std::string, std::vector<double>> log_ratios;
  std::vector<double> all;
  for (const RowResult& row : comparison.rows) {
    if (!row.ratio || row.role != ModelRole::plain) continue;
    if (!log_ratios.contains(row.op)) summary.operator_ratios.emplace_back(row.op, 1);
    log_ratios[row.op].push_back(std::log(*row.ratio));
    all.push_back(std::log(*row.ratio));
  }
  const auto geometric_mean = [](const std::vector<double>& logs) {
    double sum = 0;
    for (const double value : logs) sum += value;
    return std::exp(sum / static_cast<double>(logs.size()));
  };
  for (auto& [op, ratio] : summary.operator_ratios) ratio = geometric_mean(log_ratios[op]);
  if (summary.operator_ratios.size() > 1)
    summary.operator_ratios.emplace_back("all", geometric_mean(all));
  if (summary.operator_ratios.size() > kMostMeans)
    summary.operator_ratios = {summary.operator_ratios.back()};
}

std::string describe_worst(const RowResult& row) {
  const bool is_slower = row.verdict == Verdict::slower && row.ratio;
  return row_name(row.case_text, row.pass) + ", " +
         (is_slower ? format_speed_change(*row.ratio) : name_of(row.verdict));
}

}  // namespace

std::vector<CaseRows> group_by_case(const Comparison& comparison) {
  std::vector<CaseRows> cases;
  for (const RowResult& row : comparison.rows) {
    if (cases.empty() || cases.back().worst->case_text != row.case_text)
      cases.push_back({{}, &row});
    cases.back().passes.at(static_cast<std::size_t>(row.pass)) = &row;
    if (is_worse(row, *cases.back().worst)) cases.back().worst = &row;
  }
  return cases;
}

bool is_worse(const RowResult& left, const RowResult& right) {
  if (left.verdict != right.verdict) return left.verdict < right.verdict;
  if (left.verdict >= Verdict::same) return deserves_a_look(left) && !deserves_a_look(right);
  // A model's rows come first: its whole, and then its parts by the time that they lost.
  const auto rank = [](const RowResult& row) {
    return std::tuple(row.role == ModelRole::model, is_part(row),
                      is_part(row) ? lost_ns(time_in_model_ns(row)) : row.ratio.value_or(1));
  };
  return rank(left) > rank(right);
}

std::vector<const RowResult*> worst_first(const Comparison& comparison) {
  std::vector<const RowResult*> rows;
  rows.reserve(comparison.rows.size());
  for (const RowResult& row : comparison.rows) rows.push_back(&row);
  std::ranges::stable_sort(rows, [](auto* left, auto* right) { return is_worse(*left, *right); });
  return rows;
}

bool runs_on_neither_side(const RowResult& row) {
  return row.sides[kBase].status == Status::unsupported &&
         row.sides[kNew].status == Status::unsupported;
}

bool deserves_a_look(const RowResult& row) {
  return is_wrong_on_both_sides(row) || std::ranges::any_of(row.notes, is_alarming);
}

std::string count_verdicts(const std::vector<std::pair<Verdict, std::size_t>>& counts) {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts) {
    parts.push_back(std::to_string(count) + " " + name_of(verdict));
  }
  return join(parts, ", ");
}

std::vector<std::string> rerun_lines(const Comparison& comparison, bool takes_unsure) {
  std::vector<const RowResult*> flagged;
  for (const RowResult* row : worst_first(comparison)) {
    if (has_note(*row, NoteKind::foreign)) continue;
    if (is_flagged(*row) || (takes_unsure && row->verdict == Verdict::unsure && !is_cleared(*row)))
      flagged.push_back(row);
  }
  if (flagged.empty()) return {};
  std::vector<std::string> lines = {shell_command(comparison.run.rerun_words)};
  if (comparison.training) return lines;
  for (const RowResult* row : flagged) {
    const std::string line = shell_command({"--case", row->case_text});
    if (lines.size() <= kMostRerunCases && std::ranges::count(lines, line) == 0) {
      lines.push_back(line);
    }
  }
  return lines;
}

Summary summarise(const Comparison& comparison) {
  Summary summary;
  summary.counts = counts_line(comparison);
  if (!comparison.training && !comparison.hunt) add_geometric_means(comparison, summary);
  for (const RowResult* row : worst_first(comparison)) {
    if (row->verdict <= Verdict::slower && summary.worst.size() < kMostWorstRows)
      summary.worst.push_back(describe_worst(*row));
  }
  summary.rerun_lines = rerun_lines(comparison, comparison.run.is_unpaired);
  return summary;
}

}  // namespace opdiff
