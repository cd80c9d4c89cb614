#pragma once

// Declares the renderers. Each turns a stored run, or another job's result, into the text of one
// format, and decides nothing. formats() lists those that --format and -o accept.

#include <string>
#include <vector>

#include "harness/model/bisection.hpp"
#include "harness/model/comparison.hpp"
#include "harness/model/history.hpp"
#include "harness/model/selftest.hpp"

namespace opdiff {

struct ReportStyle {
  bool colour = false;
  bool details = false;  // each side's kernel, first call and memory, and what the builds loaded
};

std::string render_table(const Comparison& comparison, const ReportStyle& style);
std::string render_markdown(const Comparison& comparison, const ReportStyle& style);
std::string render_csv(const Comparison& comparison, const ReportStyle& style);
std::string render_json(const Comparison& comparison, const ReportStyle& style);
std::string render_junit(const Comparison& comparison, const ReportStyle& style);
std::string render_gbench(const Comparison& comparison, const ReportStyle& style);
std::string render_bencher(const Comparison& comparison, const ReportStyle& style);
std::string render_suite(const Comparison& comparison, const ReportStyle& style);
std::string render_html(const Comparison& comparison, const ReportStyle& style);

// The Markdown of a gate or a night. It fits in a GitHub comment, whatever the run holds.
std::string render_comment(const Comparison& comparison, const Conclusion& conclusion,
                           const ReportStyle& style);

// The page with trends. `night` is the run to show beside them, and null for a file's.
std::string render_history_html(const History& history, const Comparison* night);

// The style sheet of every page.
std::string page_style();

struct Format {
  std::string name;
  std::vector<std::string> extensions;
  std::string (*render)(const Comparison&, const ReportStyle&);
  bool shows_rounds = false;  // so each round's times must be loaded
};

const std::vector<Format>& formats();

std::string render_bisection_table(const Bisection& bisection);
std::string render_bisection_json(const Bisection& bisection);

std::string render_selftest_table(const SelftestResult& result);
std::string render_selftest_json(const SelftestResult& result);

// What stands in a report's place when a gate or a night ends before it has a run.
std::string render_no_answer(const std::string& format, const std::string& verb, int exit_code,
                             const std::string& reason);

}  // namespace opdiff
