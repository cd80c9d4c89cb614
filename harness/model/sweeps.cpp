#include "harness/model/sweeps.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

std::optional<Bounded> total_time_ns(const std::vector<WeightedRow>& rows, Side side) {
  Bounded total;
  for (const auto& [row, calls] : rows) {
    const SideResult& result = row->sides[side];
    if (!result.call_ns) return std::nullopt;
    total.value += calls * *result.call_ns;
    total.low += calls * result.low_ns.value_or(*result.call_ns);
    total.high += calls * result.high_ns.value_or(*result.call_ns);
  }
  return total;
}

template <typename RatioOf>
std::optional<double> weighted_ratio(const std::vector<WeightedRow>& rows, RatioOf ratio_of) {
  double base_ns = 0;
  double new_ns = 0;
  for (const auto& [row, calls] : rows) {
    const std::optional<double> ratio = ratio_of(*row);
    if (!ratio) return std::nullopt;
    const double row_ns = calls * row->sides[kBase].call_ns.value_or(1);
    base_ns += row_ns;
    new_ns += row_ns * *ratio;
  }
  return new_ns / base_ns;
}

std::optional<double> flagged_ratio(const RowResult& row) {
  return row.verdict == Verdict::slower || row.verdict == Verdict::faster ? row.ratio : 1.0;
}

std::set<std::string> operators_of(const SweepPoint& point) {
  std::set<std::string> operators;
  for (const WeightedRow& member : point.rows) operators.insert(member.row->op);
  return operators;
}

// One operator that a build lacks must not cost a model its whole sweep.
void leave_out_untimed(Sweep& sweep) {
  std::set<std::string> timed;
  for (const SweepPoint& point : sweep.points) {
    for (const WeightedRow& member : point.rows) {
      if (member.row->sides[kBase].call_ns) timed.insert(member.row->op);
    }
  }
  const auto is_untimed = [&](const WeightedRow& member) {
    return !timed.contains(member.row->op);
  };
  for (SweepPoint& point : sweep.points) {
    if (std::ranges::all_of(point.rows, is_untimed)) continue;
    for (const WeightedRow& member : point.rows) {
      if (is_untimed(member)) sweep.untimed_operators.insert(member.row->op);
    }
    std::erase_if(point.rows, is_untimed);
  }
}

void characterise(Sweep& sweep) {
  double flops = 0;
  double bytes = 0;
  const double first_flops = sweep.points.front().total.flops;
  sweep.has_fixed_work = first_flops > 0;
  for (const SweepPoint& point : sweep.points) {
    flops += point.total.flops;
    bytes += point.total.bytes;
    if (operators_of(point) != operators_of(sweep.points.front())) sweep.has_like_points = false;
    if (std::abs(point.total.flops - first_flops) > first_flops / 100) sweep.has_fixed_work = false;
  }
  sweep.is_arithmetic = is_arithmetic(flops, bytes);
}

// Higher is better.
std::optional<Bounded> merit_of(const Sweep& sweep, const SweepPoint& point, Side side) {
  const std::optional<Bounded>& time = point.total.time_ns[side];
  if (!time || !point.total.is_right[side]) return std::nullopt;
  return sweep.has_fixed_work ? Bounded{-time->value, -time->high, -time->low}
                              : rate_of(sweep, point, side);
}

ModelEstimate estimate_from(const std::string& alternative, const std::vector<WeightedRow>& rows) {
  ModelEstimate estimate{alternative, rows.size()};
  std::map<std::string, std::vector<WeightedRow>> by_operator;
  for (const WeightedRow& member : rows) {
    if (!member.row->sides[kBase].call_ns) continue;
    estimate.timed_rows.push_back(member);
    by_operator[member.row->op + " " + name_of(member.row->pass)].push_back(member);
  }
  if (estimate.timed_rows.empty()) return estimate;
  estimate.total = add_up(estimate.timed_rows);
  for (const auto& [name, members] : by_operator)
    estimate.operators.emplace_back(name, add_up(members));
  const auto base_ns = [](const auto& part) {
    return part.second.time_ns[kBase].value_or(Bounded()).value;
  };
  std::ranges::stable_sort(estimate.operators,
                           [&](auto& left, auto& right) { return base_ns(left) > base_ns(right); });
  return estimate;
}

}  // namespace

Total add_up(const std::vector<WeightedRow>& rows) {
  Total total;
  for (const auto& [row, calls] : rows) {
    total.flops += calls * row->flops;
    total.bytes += calls * row->bytes;
    for (const Side side : kSides) total.is_right[side] &= row->sides[side].status == Status::ok;
  }
  for (const Side side : kSides) total.time_ns[side] = total_time_ns(rows, side);
  total.ratio = weighted_ratio(rows, [](const RowResult& row) { return row.ratio; });
  total.ratio_low = weighted_ratio(rows, [](const RowResult& row) { return row.ratio_low; });
  total.ratio_high = weighted_ratio(rows, [](const RowResult& row) { return row.ratio_high; });
  const double flagged = weighted_ratio(rows, flagged_ratio).value_or(1);
  if (std::abs(std::log(flagged)) >= std::log1p(rows.front().row->threshold))
    total.leader = flagged > 1 ? kBase : kNew;
  return total;
}

std::vector<Sweep> sweeps_of(const Comparison& comparison) {
  std::vector<Sweep> sweeps;
  std::map<std::pair<std::string, std::string>, std::map<double, std::vector<WeightedRow>>> members;
  for (const RowResult& row : comparison.rows) {
    for (const auto& [title, variable, value, calls] : row.sweeps) {
      if (variable.empty()) continue;
      auto& points = members[{title, variable}];
      if (points.empty()) sweeps.push_back({title, variable});
      points[value].push_back({&row, calls.value_or(1)});
    }
  }
  for (Sweep& sweep : sweeps) {
    for (const auto& [value, rows] : members[{sweep.title, sweep.variable}])
      sweep.points.push_back({value, rows});
    leave_out_untimed(sweep);
    for (SweepPoint& point : sweep.points) point.total = add_up(point.rows);
    characterise(sweep);
  }
  std::erase_if(sweeps, [](const Sweep& sweep) {
    return sweep.points.size() < 2 ||
           std::ranges::none_of(sweep.points, [](const SweepPoint& point) {
             return point.total.time_ns[kBase].has_value();
           });
  });
  return sweeps;
}

std::optional<Bounded> rate_of(const Sweep& sweep, const SweepPoint& point, Side side) {
  const std::optional<Bounded>& time = point.total.time_ns[side];
  if (!time) return std::nullopt;
  const double work = sweep.is_arithmetic ? point.total.flops : point.total.bytes;
  return Bounded{work / time->value, work / time->high, work / time->low};
}

std::vector<const SweepPoint*> best_points(const Sweep& sweep, Side side) {
  std::vector<std::pair<Bounded, const SweepPoint*>> rivals;
  for (const SweepPoint& point : sweep.points) {
    if (const auto merit = merit_of(sweep, point, side)) rivals.emplace_back(*merit, &point);
  }
  if (rivals.empty()) return {};
  const auto [best_merit, best] = *std::ranges::max_element(
      rivals, [](auto& left, auto& right) { return left.first.value < right.first.value; });
  std::vector<const SweepPoint*> points = {best};
  for (const auto& [merit, point] : rivals) {
    if (point != best && merit.high >= best_merit.low) points.push_back(point);
  }
  return points;
}

std::vector<std::pair<const SweepPoint*, const SweepPoint*>> crossings_of(const Sweep& sweep) {
  std::vector<std::pair<const SweepPoint*, const SweepPoint*>> crossings;
  const SweepPoint* last_led = nullptr;
  for (const SweepPoint& point : sweep.points) {
    if (!point.total.leader) continue;
    if (last_led != nullptr && last_led->total.leader != point.total.leader)
      crossings.emplace_back(last_led, &point);
    last_led = &point;
  }
  return crossings;
}

std::vector<ModelEstimate> estimates_of(const Comparison& comparison) {
  std::map<std::string, std::vector<WeightedRow>> alternatives;
  for (const RowResult& row : comparison.rows) {
    if (row.calls && !is_part(row)) alternatives[""].push_back({&row, *row.calls});
    for (const SweepPlace& place : row.sweeps) {
      if (place.variable.empty())
        alternatives[place.title].push_back({&row, place.calls.value_or(1)});
    }
  }
  std::vector<ModelEstimate> estimates;
  for (const auto& [alternative, rows] : alternatives) {
    if (ModelEstimate estimate = estimate_from(alternative, rows); !estimate.timed_rows.empty())
      estimates.push_back(std::move(estimate));
  }
  return estimates;
}

}  // namespace opdiff
