#include "reports/formats.hpp"

namespace opdiff {

const std::vector<Format>& formats() {
  static const std::vector<Format> all = {
      {"table", {".txt"}, render_table},
      {"markdown", {".md", ".markdown"}, render_markdown},
      {"json", {".json"}, render_json},
      {"csv", {".csv"}, render_csv},
      {"html", {".html", ".htm"}, render_html, true},
      {"junit", {".xml"}, render_junit},
      {"gbench", {}, render_gbench, true},
      {"bencher", {}, render_bencher},
      {"suite", {".yaml", ".yml"}, render_suite},
  };
  return all;
}

}  // namespace opdiff
