#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/model/blame.hpp"
#include "harness/model/units.hpp"
#include "reports/figures.hpp"
#include "reports/panel.hpp"
#include "reports/wording.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kMostOperators = 8;
constexpr std::size_t kMostCasesOfOperator = 2;
constexpr std::size_t kLongestOperator = 36;
// An operator is named if it takes or loses this much of the model, or has a flagged row.
constexpr double kLeastNamedShare = 0.02;

bool is_flagged_part(const RowResult* row) {
  return row->verdict <= Verdict::slower || row->verdict == Verdict::faster;
}

// A row's verdict is the operator's if such rows make up most of its change, or of its time.
Cell operator_verdict(const BlamedOperator& blamed) {
  const auto& [base_ns, new_ns] = blamed.times_ns;
  if (base_ns == 0 || new_ns == 0)
    return {base_ns == 0 ? "only in new" : "only in base", Ink::yellow};
  const auto sum_of = [&](Verdict verdict, auto value_of) {
    double sum = 0;
    for (const RowResult* row : blamed.rows)
      sum += row->verdict == verdict ? value_of(time_in_model_ns(*row)) : 0;
    return sum;
  };
  const auto both = [](const Sides<double>& ns) { return ns[kBase] + ns[kNew]; };
  const double lost = lost_ns(blamed.times_ns);
  if (lost > 0 && sum_of(Verdict::slower, lost_ns) > lost / 2) return {"SLOWER", Ink::red};
  if (lost < 0 && sum_of(Verdict::faster, lost_ns) < lost / 2) return {"faster", Ink::green};
  const bool has_other_calls = std::ranges::any_of(blamed.rows, [](const RowResult* row) {
    return figure_of(row->sides[kBase], kCalls) != figure_of(row->sides[kNew], kCalls);
  });
  if (has_other_calls) return {"other calls", Ink::yellow};
  if (std::ranges::any_of(blamed.rows, is_flagged_part)) return "mixed";
  return sum_of(Verdict::same, both) > both(blamed.times_ns) / 2 ? "same" : "unsure";
}

std::string case_line(const RowResult& row, bool is_pair) {
  const double base = figure_of(row.sides[kBase], kCalls).value_or(0);
  const double changed = figure_of(row.sides[kNew], kCalls).value_or(base);
  std::string text = base == changed ? counted(static_cast<std::size_t>(base), "call")
                                     : fmt::format("{} -> {} calls", base, changed);
  if (is_pair && row.ratio)
    text += ", " + (has_proven_change(row) ? format_slowdown(*row.ratio) : change_and_verdict(row));
  const std::string inputs = inputs_of(row);
  return "    " + text + (inputs.empty() ? "" : ": " + inputs);
}

struct BlameTable {
  bool is_pair = false;
  double whole_ns = 0;  // of base
  Grid grid = {};

  void add(const Cell& name, const Sides<double>& times_ns, const Cell& verdict = "") {
    const double unit_ns = whole_ns >= 20 * kSecondNs       ? kSecondNs
                           : whole_ns >= 2 * kMillisecondNs ? kMillisecondNs
                                                            : kMicrosecondNs;
    const char* unit = unit_ns == kSecondNs ? "s" : unit_ns == kMillisecondNs ? "ms" : "us";
    const auto time = [&](double ns) { return fmt::format("{:.2f} {}", ns / unit_ns, unit); };
    if (!is_pair) {
      grid.push_back(
          {name, time(times_ns[kBase]), fmt::format("{:.1f}%", 100 * times_ns[kBase] / whole_ns)});
      return;
    }
    const double lost = lost_ns(times_ns);
    grid.push_back({name, time(times_ns[kBase]), time(times_ns[kNew]),
                    (lost >= 0 ? "+" : "-") + time(std::abs(lost)),
                    fmt::format("{:+.1f}%", 100 * lost / whole_ns), verdict});
  }

  void add_cases(const BlamedOperator& blamed, bool details) {
    std::size_t shown = 0;
    for (const RowResult* row : blamed.rows) {
      const bool has_changed = is_flagged_part(row) || figure_of(row->sides[kBase], kCalls) !=
                                                           figure_of(row->sides[kNew], kCalls);
      if (!details && ((is_pair && !has_changed) || shown == (is_pair ? kMostCasesOfOperator : 1)))
        continue;
      ++shown;
      grid.push_back(
          {{details ? case_line(*row, is_pair) : clipped(case_line(*row, is_pair), kPageWidth),
            Ink::dim}});
      if (!row->callers.empty())
        grid.push_back(
            {{clipped("      in " + row->callers, details ? 1000 : kPageWidth), Ink::dim}});
    }
  }
};

// The first few, and the last where it gained much: what took the place of another operator.
bool is_named(const Blame& blame, std::size_t index, const BlameTable& table, std::size_t named) {
  const BlamedOperator& blamed = blame.operators[index];
  const double least_ns = kLeastNamedShare * table.whole_ns;
  if (table.is_pair && lost_ns(blamed.times_ns) < -least_ns) return true;
  const bool is_large = std::ranges::max(blamed.times_ns) >= least_ns;
  return (named < kMostOperators &&
          (is_large || std::ranges::any_of(blamed.rows, is_flagged_part))) ||
         std::ranges::max(blamed.times_ns) >= 5 * least_ns;
}

std::string title_of(const RunRecord& run, const Blame& blame) {
  if (blame.whole == nullptr) return "Calls of the model";
  const RowResult& whole = *blame.whole;
  std::string title = model_headline(run, whole);
  if (!whole.ratio) return title;
  const Sides<double> times_ns = time_in_model_ns(whole);
  title += fmt::format(": {} -> {}", format_time(times_ns[kBase]), format_time(times_ns[kNew]));
  if (!whole.ratio_low || !whole.ratio_high) return title;
  return fmt::format("{} (between {} and {})", title, format_slowdown(*whole.ratio_low),
                     format_slowdown(*whole.ratio_high));
}

}  // namespace

std::string model_headline(const RunRecord& run, const RowResult& whole) {
  if (whole.verdict == Verdict::wrong) return "The model gives other results";
  if (!is_timeable(whole)) return "The model does not run";
  if (run.builds.size() == 1) {
    const std::optional<double>& call_ns = whole.sides[kBase].call_ns;
    return call_ns ? "The model takes " + format_time(*call_ns) : "The model runs";
  }
  if (whole.verdict == Verdict::same) return "The model takes the same time";
  if (!has_proven_change(whole) && whole.ratio_low > 1 + whole.threshold)
    return "The model looks " + format_slowdown(whole.ratio.value_or(1)) +
           ", which is not yet proven";
  if (!has_proven_change(whole)) return "The model's change is unsure";
  return "The model is " + format_slowdown(whole.ratio.value_or(1));
}

std::optional<Panel> model_panel(const Comparison& comparison, bool details) {
  const std::optional<Blame> blame = blame_of(comparison);
  if (!blame) return std::nullopt;
  const Sides<double> whole_ns =
      blame->coverage ? time_in_model_ns(*blame->whole) : blame->parts_ns;
  BlameTable table{comparison.run.builds.size() > 1, std::max(whole_ns[kBase], 1.0)};
  table.grid = {table.is_pair
                    ? std::vector<Cell>{"operator", "base", "new", "lost", "of the model", ""}
                    : std::vector<Cell>{"operator", "time", "share"}};
  if (!blame->coverage) table.grid[0][table.is_pair ? 4 : 2] = "of these calls";
  std::size_t named = 0;
  Sides<double> others_ns{};
  for (std::size_t index = 0; index < blame->operators.size(); ++index) {
    const BlamedOperator& blamed = blame->operators[index];
    if (details || is_named(*blame, index, table, named)) {
      ++named;
      table.add({details ? blamed.op : clipped(blamed.op, kLongestOperator), Ink::bold},
                blamed.times_ns, operator_verdict(blamed));
      table.add_cases(blamed, details);
    } else {
      for (const Side side : kSides) others_ns[side] += blamed.times_ns[side];
    }
  }
  if (named < blame->operators.size())
    table.add(counted(blame->operators.size() - named, "other operator"), others_ns);
  Panel panel{title_of(comparison.run, *blame)};
  if (blame->coverage) {
    table.add("no operator",
              {whole_ns[kBase] - blame->parts_ns[kBase], whole_ns[kNew] - blame->parts_ns[kNew]});
    panel.lines.push_back(
        fmt::format("the operators, timed as the model runs, account for {:.0f}% of its time; the "
                    "rest is spent "
                    "between them, or is noise",
                    100 * *blame->coverage));
  }
  panel.table = table.grid;
  if (blame->whole == nullptr) return panel;
  if (const std::string reason = reason_of(comparison.run, *blame->whole); !reason.empty())
    panel.lines.insert(panel.lines.begin(), reason);
  for (const Figure& figure : further_figures(blame->whole->sides[kBase])) {
    std::string line = figure.name + " " + format_figure(figure);
    if (const auto value = figure_of(blame->whole->sides[kNew], figure.name))
      line += " -> " + format_figure({figure.name, figure.unit, *value});
    panel.lines.push_back(line);
  }
  return panel;
}

}  // namespace opdiff
