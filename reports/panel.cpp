#include "reports/panel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/model/units.hpp"
#include "operators/core/enum_names.hpp"
#include "reports/summary.hpp"
#include "reports/wording.hpp"

namespace opdiff {
namespace {

Panel estimate_panel(const ModelEstimate& estimate) {
  const auto base_ns = [](const Total& total) {
    return total.time_ns[kBase].value_or(Bounded()).value;
  };
  const Total& all = estimate.total;
  const double all_ns = base_ns(all);
  Panel panel{"Estimate for the model" +
                  (estimate.alternative.empty() ? "" : ", with " + estimate.alternative),
              {"its calls take " + format_time(all_ns)},
              {{"operator", "time", "share"}}};
  if (all.ratio) {
    const std::string interval = format_interval(all.ratio_low, all.ratio_high);
    panel.lines[0] += fmt::format(
        " in base and {} in new: {}{}", format_time(all_ns * *all.ratio),
        format_speed_change(*all.ratio),
        interval.empty() ? ", with too few rounds for an interval" : " (" + interval + ")");
    panel.table[0] = {"operator", "base", "share", "new", "speed", "of the model"};
  }
  if (estimate.timed_rows.size() < estimate.weighted_rows) {
    panel.lines[0] +=
        fmt::format("; that leaves out {} of {} rows, which were not timed",
                    estimate.weighted_rows - estimate.timed_rows.size(), estimate.weighted_rows);
  }
  panel.lines.emplace_back(
      "each row's time alone, times its calls; what a model does between operators is not in it");
  for (const auto& [name, total] : estimate.operators) {
    const double ns = base_ns(total);
    std::vector<Cell>& cells = panel.table.emplace_back(
        std::vector<Cell>{name, format_time(ns), fmt::format("{:.1f}%", 100 * ns / all_ns)});
    if (!all.ratio) continue;
    const double ratio = total.ratio.value_or(1);
    cells.insert(cells.end(), {format_time(ns * ratio, ns), format_speed_change(ratio),
                               format_speed_change(1 + (ratio - 1) * ns / all_ns)});
  }
  return panel;
}

Panel values_panel(const Comparison& comparison) {
  const std::size_t sides = comparison.run.builds.size();
  Panel panel{"Results that are one number", {}, {{"", "value", "exact", "error", "time"}}};
  for (const RowResult& row : comparison.rows) {
    if (!row.sides[kBase].value && !row.sides[kNew].value) continue;
    panel.table.push_back({{row_name(row.case_text, row.pass), Ink::bold}});
    const int digits = row.value_type == ElementType::f64 ? 17 : 9;
    const auto text = [&](const std::optional<double>& value) {
      return value ? fmt::format("{:.{}g}", *value, digits) : "-";
    };
    for (std::size_t side = 0; side < sides; ++side) {
      const SideResult& result = row.sides.at(side);
      panel.table.push_back({sides > 1 ? "  " + name_of(kSides.at(side)) : "", text(result.value),
                             text(row.expected_value),
                             result.error ? format_error(*result.error) : "-",
                             result.call_ns ? format_time(*result.call_ns) : "-"});
    }
  }
  return panel;
}

}  // namespace

std::string alignment_of(const Panel& panel) {
  std::string alignment(panel.table.front().size(), 'r');
  std::fill_n(alignment.begin(), panel.text_columns, 'l');
  if (panel.table.front().back().text.empty()) alignment.back() = 'l';
  return alignment;
}

std::vector<Panel> panels_of(const Comparison& comparison, bool details) {
  if (comparison.training) return training_panels(comparison, *comparison.training, details);
  if (comparison.hunt) return hunt_panels(comparison, details);
  std::vector<Panel> panels = sweep_panels(comparison);
  if (const auto model = model_panel(comparison, details)) panels.insert(panels.begin(), *model);
  if (comparison.step_log)
    panels.push_back(log_panel(comparison.run, *comparison.step_log, details));
  if (Panel values = values_panel(comparison);
      values.table.size() > 1 && comparison.run.kind != RunKind::check)
    panels.push_back(std::move(values));
  for (const ModelEstimate& estimate : estimates_of(comparison))
    panels.push_back(estimate_panel(estimate));
  return panels;
}

Comparison without_rows_in_panels(const Comparison& comparison) {
  std::set<const RowResult*> drawn;
  for (const Sweep& sweep : sweeps_of(comparison)) {
    for (const SweepPoint& point : sweep.points) {
      for (const WeightedRow& member : point.rows) {
        if (point.rows.size() == 1 || member.row->verdict != Verdict::slower)
          drawn.insert(member.row);
      }
    }
  }
  Comparison rest{comparison.run, {}};
  for (const RowResult& row : comparison.rows) {
    const bool is_plain = !deserves_a_look(row) && reason_of(comparison.run, row).empty();
    if (!is_plain || (!comparison.training && !drawn.contains(&row) && !is_part(row)))
      rest.rows.push_back(row);
  }
  return rest;
}

}  // namespace opdiff
