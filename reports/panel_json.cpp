#include "reports/json_values.hpp"

#include "harness/model/blame.hpp"
#include "harness/model/sweeps.hpp"
#include "operators/core/enum_names.hpp"

namespace opdiff {
namespace {

template <typename ValueOf>
void add_sides(Json& json, const std::string& suffix, ValueOf value_of) {
  for (const Side side : kSides) json[name_of(side) + suffix] = value_of(side);
}

Json total_json(Json json, const Total& total) {
  for (const auto& [suffix, field] :
       {std::pair("_ns", &Bounded::value), std::pair("_low_ns", &Bounded::low),
        std::pair("_high_ns", &Bounded::high)}) {
    for (const Side side : kSides) {
      const std::optional<Bounded>& time = total.time_ns[side];
      json[name_of(side) + suffix] = time ? Json((*time).*field) : Json();
    }
  }
  json.update({{"ratio", or_null(total.ratio)},
               {"ratio_low", or_null(total.ratio_low)},
               {"ratio_high", or_null(total.ratio_high)},
               {"leader", total.leader ? Json(name_of(*total.leader)) : Json()},
               {"flops", total.flops},
               {"bytes", total.bytes}});
  return json;
}

Json sweep_json(const Sweep& sweep) {
  Json json = {{"title", sweep.title},
               {"variable", sweep.variable},
               {"fixed_work", sweep.has_fixed_work},
               {"crossings", Json::array()}};
  add_sides(json, "_best", [&](Side side) {
    const auto best = best_points(sweep, side);
    return best.empty() ? Json() : Json(best.front()->value);
  });
  for (const auto& [before, after] : crossings_of(sweep))
    json["crossings"].push_back({before->value, after->value});
  for (const SweepPoint& point : sweep.points)
    json["points"].push_back(total_json({{"value", point.value}}, point.total));
  return json;
}

Json call_json(const TrainingCall& call) {
  Json json = {{"layer", call.layer}, {"case", call.case_text}, {"pass", name_of(call.pass)}};
  add_sides(json, "_ns", [&](Side side) { return call.steady_ns[side]; });
  json["probes"] = Json::array();
  for (const CallProbe& probe : call.probes) {
    json["probes"].push_back(
        {{"step", probe.step}, {"bit_for_bit", !probe.digits}, {"digits", or_null(probe.digits)}});
    add_sides(json["probes"].back(), "_fault",
              [&](Side side) { return or_null(probe.faults[side]); });
  }
  return json;
}

Json steps_json(const std::vector<TrainingStep>& steps) {
  Json json = Json::array();
  for (const TrainingStep& step : steps) {
    Json& each = json.emplace_back();
    add_sides(each, "_loss", [&](Side side) { return step.loss[side]; });
    add_sides(each, "_error", [&](Side side) { return step.error[side]; });
    add_sides(each, "_ns", [&](Side side) { return step.time_ns[side]; });
  }
  return json;
}

Json log_json(const StepLog& log) {
  const auto [base_ns, new_ns] = mean_ns(log.steps, log.steady);
  return {{"word", log.word},
          {"first_number", log.first_number},
          {"steady_first", log.first_number + log.steady.first},
          {"steady_last", log.first_number + log.steady.last},
          {"base_steady_ns", base_ns},
          {"new_steady_ns", new_ns},
          {"ratio", new_ns / base_ns},
          {"steps", steps_json(log.steps)}};
}

Json training_json(const Training& training) {
  Json json = {{"network", training.network},
               {"data", training.data},
               {"batch", training.batch},
               {"steps_per_epoch", training.steps_per_epoch},
               {"divergence", name_of(divergence_of(training))},
               {"parting_step", training.parting_step ? Json(*training.parting_step) : Json()},
               {"early_end", or_null(training.early_end)},
               {"steady_first", training.steady.first},
               {"steady_last", training.steady.last}};
  add_sides(json, "_steady_ns",
            [&](Side side) { return mean_ns(training.steps, training.steady)[side]; });
  json["epochs"] = Json::array();
  json["calls"] = Json::array();
  std::size_t first = 0;
  for (const Epoch& epoch : training.epochs) {
    Json& each = json["epochs"].emplace_back(Json{{"steps", epoch.steps}});
    add_sides(each, "_ns", [&](Side side) {
      return total_ns(training.steps, {first, first + epoch.steps - 1})[side];
    });
    add_sides(each, "_accuracy", [&](Side side) { return epoch.test_accuracy[side]; });
    first += epoch.steps;
  }
  for (const TrainingCall& call : training.calls) json["calls"].push_back(call_json(call));
  json["steps"] = steps_json(training.steps);
  return json;
}

}  // namespace

void add_panel_fields(Json& json, const Comparison& comparison) {
  json["sweeps"] = Json::array();
  for (const Sweep& sweep : sweeps_of(comparison)) json["sweeps"].push_back(sweep_json(sweep));
  json["estimates"] = Json::array();
  for (const ModelEstimate& estimate : estimates_of(comparison)) {
    json["estimates"].push_back(total_json({{"alternative", or_null(estimate.alternative)},
                                            {"weighted_rows", estimate.weighted_rows},
                                            {"timed_rows", estimate.timed_rows.size()}},
                                           estimate.total));
  }
  if (const auto blame = blame_of(comparison)) {
    json["model"] = {{"coverage", or_null(blame->coverage)}, {"blame", Json::array()}};
    for (const BlamedOperator& blamed : blame->operators) {
      const auto& [base_ns, new_ns] = blamed.times_ns;
      json["model"]["blame"].push_back(
          {{"op", blamed.op},
           {"base_ns", base_ns},
           {"new_ns", comparison.run.builds.size() > 1 ? Json(new_ns) : Json()}});
    }
  }
  json["log"] = comparison.step_log ? log_json(*comparison.step_log) : Json();
  json["training"] = comparison.training ? training_json(*comparison.training) : Json();
}

}  // namespace opdiff
