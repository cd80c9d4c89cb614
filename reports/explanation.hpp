#pragma once

// Renders what `explain` found. The terminal, Markdown and the page share its sentences and its
// table of functions, and the page adds flame graphs and a map.

#include "harness/model/explanation.hpp"
#include "reports/panel.hpp"

namespace opdiff {

// "dot:lhs=8x4,rhs=4x2 forward is 35% slower"
std::string explanation_headline(const Explanation& explanation);
std::optional<Panel> functions_panel(const Explanation& explanation, bool details);
std::optional<Panel> extent_panel(const Explanation& explanation);
// "1.35x", or why there is no ratio.
std::string point_text(const ExtentPoint& point);

std::string render_explanation_table(const Explanation& explanation, bool colour, bool details);
// The panels and the notices, without a title.
std::string explanation_sections(const Explanation& explanation);
std::string render_explanation_markdown(const Explanation& explanation);
std::string render_explanation_json(const Explanation& explanation);
std::string render_explanation_html(const Explanation& explanation);

}  // namespace opdiff
