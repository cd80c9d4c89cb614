#include "harness/model/blame.hpp"

#include <algorithm>
#include <map>

namespace opdiff {

Sides<double> time_in_model_ns(const RowResult& row) {
  const double base_ns = row.sides[kBase].call_ns.value_or(0);
  const double new_ns = row.ratio ? base_ns * *row.ratio : row.sides[kNew].call_ns.value_or(0);
  return {base_ns * figure_of(row.sides[kBase], kCalls).value_or(1),
          new_ns * figure_of(row.sides[kNew], kCalls).value_or(1)};
}

std::optional<Blame> blame_of(const Comparison& comparison) {
  Blame blame;
  std::map<std::string, BlamedOperator> operators;
  for (const RowResult& row : comparison.rows) {
    if (row.role == ModelRole::model) blame.whole = &row;
    if (!is_part(row) || row.rounds == row.failed_rounds) continue;
    BlamedOperator& blamed = operators.try_emplace(row.op, BlamedOperator{row.op}).first->second;
    blamed.rows.push_back(&row);
    for (const Side side : kSides) {
      blamed.times_ns[side] += time_in_model_ns(row)[side];
      blame.parts_ns[side] += time_in_model_ns(row)[side];
    }
  }
  if (blame.whole == nullptr && operators.empty()) return std::nullopt;

  const auto rank = [&](const Sides<double>& times_ns) {
    return comparison.run.builds.size() > 1 ? -lost_ns(times_ns) : -times_ns[kBase];
  };
  for (auto& [op, blamed] : operators) {
    std::ranges::stable_sort(blamed.rows, {},
                             [&](const RowResult* row) { return rank(time_in_model_ns(*row)); });
    blame.operators.push_back(blamed);
  }
  std::ranges::stable_sort(blame.operators, {},
                           [&](const BlamedOperator& each) { return rank(each.times_ns); });
  if (blame.whole != nullptr && blame.whole->sides[kBase].call_ns && !operators.empty()) {
    const Sides<double> whole_ns = time_in_model_ns(*blame.whole);
    blame.coverage =
        (blame.parts_ns[kBase] + blame.parts_ns[kNew]) / (whole_ns[kBase] + whole_ns[kNew]);
  }
  return blame;
}

}  // namespace opdiff
