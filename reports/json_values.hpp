#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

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
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace opdiff
