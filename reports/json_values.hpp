#pragma once

// The helpers and the parts that the JSON report and the HTML page's data are made from.

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include "harness/model/comparison.hpp"
#include "harness/model/history.hpp"
#include "harness/model/printable.hpp"

namespace opdiff {

using Json = nlohmann::ordered_json;

// The version of every JSON report. Fields may be added without changing it.
constexpr int kJsonFormat = 1;

// What is not known is null.
inline Json or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

inline Json or_null(const std::optional<double>& number) {
  return number ? Json(*number) : Json();
}

// A path or a worker's message need not be UTF-8.
inline std::string json_text(const Json& json) {
  return printable_json(json.dump(2, ' ', false, Json::error_handler_t::replace)) + "\n";
}

// The JSON that the scripts of reports/page draw from. Figures come worded, so that the page cannot
// disagree with the other formats. Either may be null.
std::string page_data(const Comparison* comparison, const History* history);

// The JSON report's `sweeps`, `estimates`, `log` and `training`.
void add_panel_fields(Json& json, const Comparison& comparison);

// A hunt's `tried`, `causes`, `shared_faults` and `coverage`.
void add_hunt_fields(Json& json, const Comparison& comparison);

}  // namespace opdiff
