// The answer is plain HTML, so that it shows where scripts are forbidden. Scripts draw the rest.

#include <fmt/core.h>

#include <algorithm>

#include "harness/model/blame.hpp"
#include "harness/model/causes.hpp"
#include "operators/core/enum_names.hpp"
#include "reports/escaping.hpp"
#include "reports/findings.hpp"
#include "reports/formats.hpp"
#include "reports/history.hpp"
#include "reports/json_values.hpp"
#include "reports/panel.hpp"
#include "reports/summary.hpp"
#include "reports/wording.hpp"

namespace opdiff {
namespace {

#include <page_files.inc>

struct Answer {
  std::string occasion;
  std::string headline;
  std::string tone;  // good, bad or open
  std::vector<std::string> lines = {};
  std::vector<std::string> notices = {};
};

Answer answer_of(const Comparison& comparison) {
  const RunRecord& run = comparison.run;
  const Summary summary = summarise(comparison);
  const auto any_row = [&](auto is_so) { return std::ranges::any_of(comparison.rows, is_so); };
  const bool is_bad = any_row(
      [](const RowResult& row) { return row.verdict <= Verdict::slower || is_broken(row); });
  const bool is_open =
      any_row([](const RowResult& row) {
        return row.verdict == Verdict::unsure || deserves_a_look(row);
      }) ||
      !any_row([](const RowResult& row) { return row.verdict != Verdict::unsupported; });
  Answer answer{fmt::format("{} · run {}", occasion_of(comparison), run.id), summary.counts,
                is_bad    ? "bad"
                : is_open ? "open"
                          : "good"};
  answer.lines = {
      build_label(run, kBase) + (run.builds.size() > 1 ? " → " + build_label(run, kNew) : ""),
      conditions_line(run)};
  if (const auto& conclusion = comparison.conclusion) {
    const int code = conclusion->exit_code;
    answer.headline = headline_of(comparison, *conclusion);
    answer.tone = code == kExitDone                            ? "good"
                  : code == kExitSlower || code == kExitBroken ? "bad"
                                                               : "open";
    if (code == kExitDone && any_row([](const RowResult& row) { return is_broken(row); }))
      answer.tone = "open";
    answer.notices = conclusion->notices;
  } else if (!summary.worst.empty() && !comparison.hunt) {
    answer.lines.insert(answer.lines.begin() + 1, "Worst: " + summary.worst.front());
  }
  if (const std::string packages = differing_packages(run); !packages.empty())
    answer.lines.push_back("Packages that differ: " + packages);
  if (const auto blame = blame_of(comparison);
      blame && blame->whole != nullptr && !comparison.conclusion) {
    answer.lines.insert(answer.lines.begin() + 1, "The rows: " + answer.headline);
    answer.headline = model_headline(run, *blame->whole);
  }
  if (comparison.hunt) {
    const std::vector<Cause> causes = causes_of(comparison);
    answer.headline = hunt_headline(comparison);
    answer.tone = !causes.empty() && causes.front().kind != Outcome::shared_fault ? "bad"
                  : coverage_of(comparison).open_families > 0                     ? "open"
                                                                                  : "good";
  }
  if (const auto& training = comparison.training) {
    const Divergence divergence = divergence_of(*training);
    answer.lines.insert(answer.lines.begin() + 1, "The rows: " + answer.headline);
    answer.headline = divergence == Divergence::wrong   ? "An operator is wrong in training"
                      : !training->early_end.empty()    ? "The training ended early"
                      : divergence == Divergence::drift ? "The runs differ only by rounding"
                                                        : "The runs train alike";
    if (divergence == Divergence::wrong || !training->early_end.empty()) {
      answer.tone = "bad";
    } else if (!comparison.rows.empty()) {
      const Verdict step = comparison.rows.front().verdict;
      answer.headline += step == Verdict::same     ? "; a step takes the same time"
                         : step == Verdict::unsure ? "; a step's speed is unsure"
                                                   : "; a step is " + name_of(step);
      answer.tone = step <= Verdict::slower             ? "bad"
                    : is_bad || step <= Verdict::unsure ? "open"
                                                        : "good";
    }
  }
  for (const std::string& warning : warnings_of(run)) answer.notices.push_back(warning);
  return answer;
}

std::string page_of(const Answer& answer, const std::string& data) {
  std::string lines;
  for (const std::string& line : answer.lines) lines += "<p>" + xml_text(line) + "</p>\n";
  for (const std::string& notice : answer.notices)
    lines += "<p class=\"notice\">" + xml_text(notice) + "</p>\n";
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{0} · opdiff {1}</title>
<style>
{4}</style>
</head>
<body>
<header class="{2}">
<div class="occasion">opdiff {1}</div>
<h1>{0}</h1>
{3}</header>
<main><noscript><p>The table and the charts need JavaScript.</p></noscript></main>
<script id="data" type="application/json">{5}</script>
<script>
"use strict";
{6}
{7}
{8}
{9}
{10}</script>
</body>
</html>
)",
                     xml_text(answer.headline), xml_text(answer.occasion), answer.tone, lines,
                     page_css, data, elements_js, charts_js, panels_js, rows_js, page_js);
}

}  // namespace

std::string page_style() {
  return page_css;
}

std::string render_html(const Comparison& comparison, const ReportStyle& /*style*/) {
  return page_of(answer_of(comparison), page_data(&comparison, nullptr));
}

std::string render_history_html(const History& history, const Comparison* night) {
  const bool has_changes =
      std::ranges::any_of(history.trends, [](auto& trend) { return !trend.changes.empty(); });
  Answer answer = night == nullptr
                      ? Answer{"history of " + history.title, history_headline(history),
                               has_changes ? "open" : "good"}
                      : answer_of(*night);
  answer.lines.push_back(night == nullptr
                             ? history_span(history)
                             : history_headline(history) + " over " + history_span(history));
  return page_of(answer, page_data(night, &history));
}

}  // namespace opdiff
