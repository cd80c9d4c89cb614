// The page of `explain`. It has no script, so that it shows wherever it is attached.

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "operators/core/enum_names.hpp"
#include "reports/escaping.hpp"
#include "reports/explanation.hpp"
#include "reports/formats.hpp"
#include "reports/wording.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kFlameDepth = 7;
constexpr double kLeastFlamePart = 0.004;  // of the page's width

// A function as it was called from the frames below it.
struct Flame {
  Sides<double> ns{};
  std::map<std::string, Flame> callers;
};

// Stacks are merged from the running function outwards. Their other ends are often cut off, or lost
// in generated code.
Flame flames_of(const Sides<CallProfile>& profiles) {
  Flame root;
  for (const Side side : kSides) {
    for (const StackTime& each : profiles[side].stacks) {
      Flame* flame = &root;
      root.ns[side] += each.ns;
      for (std::size_t depth = 0; depth < std::min(each.stack.size(), kFlameDepth); ++depth) {
        flame = &flame->callers[each.stack[depth]];
        flame->ns[side] += each.ns;
      }
    }
  }
  return root;
}

// `change` is from -1, all gained, to 1, all lost.
std::string tint(double change) {
  return fmt::format("background:rgba({},{:.2f})", change > 0 ? "226,60,45" : "50,120,235",
                     0.6 * std::min(std::abs(change), 1.0));
}

std::string callers_html(const Flame& flame, Side side, double whole_ns, double page_ns) {
  std::vector<std::pair<const std::string*, const Flame*>> callers;
  for (const auto& [name, caller] : flame.callers) {
    if (caller.ns[side] >= kLeastFlamePart * page_ns) callers.emplace_back(&name, &caller);
  }
  std::ranges::stable_sort(callers, std::greater(),
                           [&](auto& each) { return each.second->ns[side]; });
  std::string html;
  for (const auto& [name, caller] : callers) {
    const auto& [base_ns, new_ns] = caller->ns;
    html += fmt::format(
        R"(<div style="width:{:.2f}%"><span style="{}" title="{}: {} in base, {} in new">{}</span>{}</div>)",
        100 * caller->ns[side] / whole_ns, tint((new_ns - base_ns) / std::max(base_ns, new_ns)),
        xml_text(*name), format_time(base_ns), format_time(new_ns), xml_text(*name),
        callers_html(*caller, side, caller->ns[side], page_ns));
  }
  return html.empty() ? "" : R"(<div class="frames">)" + html + "</div>";
}

std::string flames_html(const Sides<CallProfile>& profiles) {
  const Flame root = flames_of(profiles);
  const double page_ns = std::ranges::max(root.ns);
  std::string html =
      R"(<section><h2>The two profiles</h2><p class="soft key">Width is time in one call, on the same scale. )"
      "The top line has the running functions, with their callers below. Red takes longer in new, "
      "and blue in base.</p>\n";
  for (const Side side : kSides) {
    html += fmt::format(R"(<div class="card flame"><h3>{}: {}</h3>{}</div>)"
                        "\n",
                        name_of(side), format_time(profiles[side].call_ns),
                        callers_html(root, side, page_ns, page_ns));
  }
  return html + "</section>\n";
}

std::string functions_html(const Panel& panel) {
  std::string html = "<section><h2>" + xml_text(panel.title) + "</h2>\n";
  for (const std::string& line : panel.lines)
    html += fmt::format("<p class=\"{}\">{}</p>\n", &line == &panel.lines.front() ? "" : "soft",
                        xml_text(line));
  html += R"(<div class="card figures functions"><table>)";
  for (const std::vector<Cell>& line : panel.table) {
    html += "<tr>";
    for (const Cell& cell : line) {
      html += fmt::format(R"(<{0} class="{1} {2}">{3}</{0}>)",
                          &line == &panel.table.front() ? "th" : "td",
                          &cell == &line.back() ? "l" : "r",
                          cell.ink == Ink::red     ? "bad"
                          : cell.ink == Ink::green ? "good"
                                                   : "plain",
                          xml_text(cell.text));
    }
    html += "</tr>\n";
  }
  return html + "</table></div></section>\n";
}

std::string map_html(const Panel& panel, const std::vector<ExtentAxis>& extent) {
  std::string html = fmt::format("<section><h2>{}</h2><p>{}</p>\n<div class=\"card map\">",
                                 xml_text(panel.title), xml_text(panel.lines.front()));
  for (const ExtentAxis& axis : extent) {
    html += "<h3>" + xml_text(axis.name) + "</h3><div>";
    for (const ExtentPoint& point : axis.points) {
      const double change = point.ratio ? std::log2(*point.ratio) : point.shows_change ? 1 : 0;
      const std::string value = xml_text(point.value);
      html += fmt::format(
          R"(<span class="{}" style="{}" title="{}"><b>{}</b>{}</span>)", point.is_own ? "own" : "",
          tint(point.shows_change ? std::copysign(std::max(std::abs(change), 0.35), change)
                                  : change),
          xml_text(point.case_text), point.is_own ? "[" + value + "]" : value,
          xml_text(point_text(point)));
    }
    html += "</div>\n";
  }
  return html + "</div><p class=\"soft\">" + xml_text(panel.lines.back()) + "</p></section>\n";
}

}  // namespace

std::string render_explanation_html(const Explanation& explanation) {
  const RunRecord& run = explanation.run;
  std::string head = "<p>" +
                     xml_text(build_label(run, kBase) + " → " + build_label(run, kNew) + ", on " +
                              run.machine.cpu) +
                     "</p>\n";
  if (const std::string reason = reason_of(run, explanation.row); !reason.empty())
    head += "<p>" + xml_text(reason) + "</p>\n";
  for (const std::string& notice : explanation.notices)
    head += "<p class=\"notice\">" + xml_text(notice) + "</p>\n";
  std::string body;
  if (const auto panel = functions_panel(explanation, false); panel && explanation.profiles)
    body += functions_html(*panel) + flames_html(*explanation.profiles);
  if (const auto panel = extent_panel(explanation)) body += map_html(*panel, explanation.extent);
  const Verdict verdict = explanation.row.verdict;
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0} · opdiff explain</title>
<style>
{1}</style>
</head>
<body>
<header class="{2}">
<div class="occasion">opdiff explain · run {3}</div>
<h1>{0}</h1>
{4}</header>
<main>
{5}</main>
</body>
</html>
)",
                     xml_text(explanation_headline(explanation)), page_style(),
                     verdict <= Verdict::slower   ? "bad"
                     : verdict <= Verdict::unsure ? "open"
                                                  : "good",
                     run.id, head, body);
}

}  // namespace opdiff
