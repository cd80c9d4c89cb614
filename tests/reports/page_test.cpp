#include <nlohmann/json.hpp>

#include "harness/gate/gate.hpp"
#include "reports/formats.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/sample_run.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

constexpr const char* kHostile =
    "</script></title><!--<script>\"'><img src=x onerror=injected=1>\xFF${injected=1}";

Comparison hostile_run() {
  Comparison comparison = sample_run();
  comparison.run.builds[kNew].name = kHostile;
  comparison.run.builds[kNew].environment = {{kHostile, kHostile}};
  comparison.rows[0].case_text = std::string("Pooling:") + kHostile;
  comparison.rows[0].sides[kNew].kernel = comparison.rows[4].sides[kNew].reason = kHostile;
  comparison.rows[2].round_times = {{{1e7, 3e7}, 3}, {{1e7, 3.3e7}, 3.3}};
  comparison.conclusion = conclude_gate(comparison, {});
  return comparison;
}

nlohmann::json seen_in_browser(std::string page, const std::string& window) {
  const Scratch scratch;
  page.insert(
      page.find("<style>"),
      "<script>" + read_file(OPDIFF_SOURCE_DIR "/tests/reports/page_probe.js") + "</script>");
  const std::string dom =
      run_tool(
          {{"chromium", "--headless", "--no-sandbox", "--disable-background-networking",
            "--user-data-dir=" + (scratch.path() / "profile").string(), "--window-size=" + window,
            "--virtual-time-budget=5000", "--dump-dom", scratch.write("page.html", page)}})
          .output;
  const auto start = dom.find("<title>seen ");
  REQUIRE_MESSAGE(start != std::string::npos, dom);
  return nlohmann::json::parse(dom.substr(start + 12, dom.find("</title>", start) - start - 12));
}

nlohmann::json check_page(const std::string& page, const std::string& window) {
  nlohmann::json seen = seen_in_browser(page, window);
  INFO(seen.dump());
  CHECK(seen["errors"].empty());
  CHECK(seen["rows"] == 7);
  CHECK(seen["worst"] == "BatchNorm forwarddata=4x3");
  CHECK(seen["firstByName"] == "BatchNorm backwarddata=4x3");
  CHECK(seen["filtered"] == 1);
  CHECK(seen["faster"] == 1);
  CHECK(seen["details"] == 7);
  CHECK(seen["charts"] == true);
  CHECK(seen["badNumbers"] == false);
  CHECK(seen["injected"] == 0);
  CHECK(seen["literal"] >= 6);
  CHECK(seen["overflows"] == false);
  CHECK(seen["hasSortMenu"] == (std::stoi(window) < 900));
  return seen;
}

TEST_CASE("a run's page sorts, filters and opens rows in Chromium, and names stay text") {
  if (!find_on_path("chromium")) return report_skip("there is no chromium");
  check_page(render_html(hostile_run(), {}), "1280,900");
}

TEST_CASE("a series' page marks its changes, also in a narrow window") {
  if (!find_on_path("chromium")) return report_skip("there is no chromium");
  Comparison night = hostile_run();
  night.conclusion.value().night = {kHostile, kHostile, "2026-03-03"};
  night.conclusion.value().findings.at(0).since = kHostile;
  History history{kHostile,
                  true,
                  {{"a", "2026-03-01"}, {kHostile, "2026-03-02", kHostile}, {"c", "2026-03-03"}}};
  for (const RowResult& row : night.rows)
    history.trends.push_back({row.case_text, key_of(night.run, row), {1, std::nan(""), 1}});
  history.trends[2].values = {1, 3.2, 3.2};
  history.trends[2].changes = {{1, ChangeKind::step, 1, 3.2}};
  history.trends[5].values.assign(3, std::nan(""));
  history.trends[5].broken_points = {2};
  CHECK(check_page(render_history_html(history, &night), "500,900")["marks"] == 1);
}

}  // namespace
}  // namespace opdiff
