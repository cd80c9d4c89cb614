#pragma once

// A panel is a part of a report beyond its rows, such as a sweep or a training. It is lines, a
// table and plots, in a form that the terminal, Markdown and the page can all print.

#include "harness/model/sweeps.hpp"
#include "reports/grid.hpp"

namespace opdiff {

struct Plot {
  std::string x_label;
  std::string y_label;
  std::string unit;  // "ns" and "%" are scaled for reading; any other follows the number
  bool is_log_y = false;
  bool is_sweep = false;  // then x is logarithmic, and each point is marked, with its error bar
  std::vector<double> x = {};
  struct Curve {
    std::string name;
    std::vector<std::optional<Bounded>> y = {};
    std::optional<double> best_x = {};
  };
  std::vector<Curve> curves = {};
  std::vector<std::pair<double, std::string>> marks = {};  // along x
};

struct Panel {
  std::string title;
  std::vector<std::string> lines = {};  // the first is its answer
  Grid table = {};                      // with a line of headings
  std::size_t text_columns = 1;  // these come first; the last is text too if it has no heading
  std::vector<Plot> plots = {};
};

// An 'l' or an 'r' for each column.
std::string alignment_of(const Panel& panel);

// With `details`, tables are not thinned.
std::vector<Panel> panels_of(const Comparison& comparison, bool details);

// The whole's verdict, then the operators by the time that they lost. A report opens with it.
std::optional<Panel> model_panel(const Comparison& comparison, bool details);
// "The model is 35% slower"
std::string model_headline(const RunRecord& run, const RowResult& whole);

// One for each cause, and then what the hunt covered.
std::vector<Panel> hunt_panels(const Comparison& comparison, bool details);
// "3 causes in 4120 cases: 1 failed, 2 slower"
std::string hunt_headline(const Comparison& comparison);
// For a hunt's first slowdown, or empty.
std::string explain_command(const Comparison& comparison);

std::string panel_text(const Panel& panel, bool colour);
std::string panel_markdown(const Panel& panel);

std::vector<Panel> sweep_panels(const Comparison& comparison);
std::vector<Panel> training_panels(const Comparison& comparison, const Training& training,
                                   bool details);

Panel log_panel(const RunRecord& run, const StepLog& log, bool details);

// "the runs part at step 212, by rounding drift: ..."
std::string describe_divergence(const Training& training);

// The rows that a table of all rows must still show, beside the panels.
Comparison without_rows_in_panels(const Comparison& comparison);

}  // namespace opdiff
