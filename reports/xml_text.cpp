#include "reports/xml_text.hpp"

#include "reports/grid.hpp"
#include "reports/json_values.hpp"

namespace opdiff {

std::string xml_text(const std::string& raw) {
  // The JSON writer replaces what is not UTF-8.
  const auto text = Json::parse(json_text(printable(raw))).get<std::string>();
  std::string safe;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_forbidden =
        text.compare(i, 3, "\xEF\xBF\xBE") == 0 || text.compare(i, 3, "\xEF\xBF\xBF") == 0;
    if (is_forbidden) {
      i += 2;
    } else if (std::string_view("&<>\"'").find(text[i]) != std::string_view::npos) {
      safe += "&#" + std::to_string(text[i]) + ";";
    } else {
      safe += text[i];
    }
  }
  return safe;
}

}  // namespace opdiff
