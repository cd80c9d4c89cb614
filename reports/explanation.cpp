#include "reports/explanation.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "operators/core/enum_names.hpp"
#include "operators/core/text.hpp"
#include "reports/escaping.hpp"
#include "reports/json_values.hpp"
#include "reports/wording.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kFunctionsListed = 8;
// A function whose time is under this part of the call's on both sides is a few samples.
constexpr double kLeastListedPart = 0.01;

// A function that has replaced another is one line, with that one's time in base.
std::vector<FunctionTime> with_replacements_joined(std::vector<FunctionTime> functions) {
  std::set<std::string> replaced;
  for (FunctionTime& each : functions) {
    if (each.replaces.empty()) continue;
    each.ns[kBase] = std::ranges::find(functions, each.replaces, &FunctionTime::name)->ns[kBase];
    replaced.insert(each.replaces);
  }
  std::erase_if(functions, [&](const FunctionTime& each) { return replaced.contains(each.name); });
  std::ranges::stable_sort(functions, {},
                           [](auto& each) { return each.ns[kBase] - each.ns[kNew]; });
  return functions;
}

std::string blame_sentence(const Sides<CallProfile>& profiles, const FunctionTime& first,
                           double threshold) {
  const double base_ns = profiles[kBase].call_ns;
  const double new_ns = profiles[kNew].call_ns;
  const std::string times = fmt::format("a call took {} in base and {} in new",
                                        format_time(base_ns), format_time(new_ns));
  if (new_ns < base_ns * (1 + threshold)) return times + ", so no time was lost here";
  const double lost_ns = first.ns[kNew] - first.ns[kBase];
  const std::string part = lost_ns >= new_ns - base_ns
                               ? "all"
                               : fmt::format("{:.0f}%", 100 * lost_ns / (new_ns - base_ns));
  const std::string place =
      first.activity == Activity::waiting ? "is waiting and not work: " : "is in ";
  return fmt::format("{}; {} of the loss {}{}", times, part, place, first.name);
}

std::string change_word(const RowResult& row) {
  return is_faulty(row)                   ? name_of(row.sides[kNew].status.value())
         : row.verdict == Verdict::faster ? "faster"
                                          : "slower";
}

std::string either_of(const std::vector<std::string>& values) {
  if (values.size() < 2) return join(values, "");
  return fmt::format("{} or {}", fmt::join(values.begin(), values.end() - 1, ", "), values.back());
}

// Runs of neighbouring sizes are given by their ends. A fault says nothing of a change in speed.
std::string values_where(const RowResult& row, const ExtentAxis& axis, bool shows_change) {
  std::vector<const ExtentPoint*> points;
  for (const ExtentPoint& point : axis.points) {
    if (was_compared(point.outcome) && (point.ratio || is_faulty(row))) points.push_back(&point);
  }
  std::vector<std::string> values;
  for (std::size_t first = 0, last = 0; first < points.size(); first = ++last) {
    if (points[first]->shows_change != shows_change) continue;
    while (axis.is_size && last + 1 < points.size() &&
           points[last + 1]->shows_change == shows_change)
      ++last;
    if (last == first + 1) values.push_back(points[first]->value);
    values.push_back((last > first + 1 ? points[first]->value + " to " : "") + points[last]->value);
  }
  return either_of(values);
}

std::string extent_sentence(const Explanation& explanation) {
  const std::string word = change_word(explanation.row);
  std::vector<std::string> bounds;
  std::vector<std::string> free_axes;
  for (const ExtentAxis& axis : explanation.extent) {
    const auto own = std::ranges::find(axis.points, true, &ExtentPoint::is_own);
    if (own != axis.points.end() && !own->shows_change)
      return "a quick look does not show the row itself as " + word +
             ", so this map has no edge to give";
    if (std::ranges::count_if(axis.points, was_compared, &ExtentPoint::outcome) < 2) continue;
    const std::string outside = values_where(explanation.row, axis, false);
    outside.empty()
        ? free_axes.push_back(axis.name)
        : bounds.push_back(fmt::format("{} is {} (not {})", axis.name,
                                       values_where(explanation.row, axis, true), outside));
  }
  if (bounds.empty()) return "it is " + word + " at every value that was tried";
  return "it is " + word + " where " + join(bounds, ", and ") +
         (free_axes.empty() ? "" : "; no edge was found in " + either_of(free_axes));
}

std::string explanation_subtitle(const RunRecord& run) {
  return fmt::format("{} -> {}, run {}, {}", build_label(run, kBase), build_label(run, kNew),
                     run.id, run.machine.cpu);
}

Json extent_json(const Explanation& explanation) {
  Json axes = Json::array();
  for (const ExtentAxis& axis : explanation.extent) {
    Json points = Json::array();
    for (const ExtentPoint& point : axis.points) {
      points.push_back({{"value", point.value},
                        {"case", point.case_text},
                        {"own", point.is_own},
                        {"outcome", name_of(point.outcome)},
                        {"ratio", or_null(point.ratio)},
                        {"shows_change", point.shows_change}});
    }
    axes.push_back({{"name", axis.name}, {"points", points}});
  }
  return {{"summary", axes.empty() ? Json() : Json(extent_sentence(explanation))}, {"axes", axes}};
}

}  // namespace

std::string explanation_headline(const Explanation& explanation) {
  const RowResult& row = explanation.row;
  return row_name(row.case_text, row.pass) + " is " +
         (has_proven_change(row) && row.ratio ? format_slowdown(*row.ratio)
          : is_faulty(row) && !is_broken(row) ? "faulty in both builds"
          : row.verdict == Verdict::same      ? "the same"
                                              : name_of(row.verdict));
}

std::optional<Panel> functions_panel(const Explanation& explanation, bool details) {
  if (!explanation.profiles) return std::nullopt;
  const Sides<CallProfile>& profiles = *explanation.profiles;
  std::vector<FunctionTime> functions = with_replacements_joined(functions_of(profiles));
  if (functions.empty()) return std::nullopt;
  const double scale_ns = std::max(profiles[kBase].call_ns, profiles[kNew].call_ns);
  Panel panel{"Where the time went",
              {blame_sentence(profiles, functions.front(), explanation.row.threshold),
               fmt::format("of {}, {:.1f} were working in base and {:.1f} in new",
                           counted(explanation.row.threads, "thread"),
                           profiles[kBase].working_threads, profiles[kNew].working_threads)},
              {{"lost", "base", "new", ""}},
              0};
  if (explanation.row.threads == 1 || profiles[kNew].is_of_gpu) panel.lines.pop_back();
  if (const auto joined =
          std::ranges::find_if(functions, [](auto& each) { return !each.replaces.empty(); });
      joined != functions.end())
    panel.lines.insert(panel.lines.begin() + 1,
                       "base runs " + joined->replaces + ", and new does not");
  if (std::ranges::any_of(functions, [&](auto& each) {
        return each.activity == Activity::unnamed && each.ns[kNew] > scale_ns / 10;
      }))
    panel.lines.emplace_back(
        "a library without symbols is one line; a build that is not stripped names its functions");
  if (!details) {
    std::erase_if(functions, [&](auto& each) {
      return std::ranges::max(each.ns) < kLeastListedPart * scale_ns;
    });
    // The greatest gains are kept too, since they show where the time has moved from.
    if (functions.size() > kFunctionsListed)
      functions.erase(functions.begin() + kFunctionsListed - 2, functions.end() - 2);
    FunctionTime rest{"(the other functions)",
                      Activity::unnamed,
                      {profiles[kBase].call_ns, profiles[kNew].call_ns}};
    for (const FunctionTime& each : functions) {
      for (const Side side : kSides) rest.ns[side] = std::max(0.0, rest.ns[side] - each.ns[side]);
    }
    if (std::ranges::max(rest.ns) >= kLeastListedPart * scale_ns) functions.push_back(rest);
  }
  const auto time_text = [&](double ns) {
    const double unit_ns = scale_ns >= 1e6 ? 1e6 : scale_ns >= 1e3 ? 1e3 : 1;
    return ns == 0 ? "-"
                   : fmt::format("{:.{}f} {}", ns / unit_ns, scale_ns / unit_ns >= 100 ? 1 : 2,
                                 unit_ns == 1     ? "ns"
                                 : unit_ns == 1e3 ? "us"
                                                  : "ms");
  };
  for (const auto& [name, activity, ns, replaces] : functions) {
    const double lost_ns = ns[kNew] - ns[kBase];
    const Ink ink = std::abs(lost_ns) < 0.03 * scale_ns ? Ink::plain
                    : lost_ns > 0                       ? Ink::red
                                                        : Ink::green;
    panel.table.push_back({{(lost_ns > 0 ? "+" : "") + time_text(lost_ns), ink},
                           time_text(ns[kBase]),
                           time_text(ns[kNew]),
                           replaces.empty() ? name : replaces + " -> " + name});
  }
  return panel;
}

std::string point_text(const ExtentPoint& point) {
  if (point.ratio) return fmt::format("{:.{}f}x", *point.ratio, *point.ratio < 10 ? 2 : 0);
  return point.outcome == Outcome::shared_fault ? "faulty in both"
         : point.outcome == Outcome::base_fault ? "faulty in base"
                                                : name_of(point.outcome);
}

std::optional<Panel> extent_panel(const Explanation& explanation) {
  if (explanation.extent.empty()) return std::nullopt;
  Panel panel{"How far it reaches", {extent_sentence(explanation)}, {{""}}};
  for (const ExtentAxis& axis : explanation.extent) {
    std::vector<std::string> points;
    for (const ExtentPoint& point : axis.points)
      points.push_back((point.is_own ? "[" + point.value + "]" : point.value) + ":" +
                       point_text(point));
    panel.lines.push_back(axis.name + "  " + join(points, " "));
  }
  panel.lines.emplace_back(
      "each figure is new's time over base's, from a few quick looks with one thing changed, and "
      "is no verdict; brackets mark the row itself");
  return panel;
}

std::string render_explanation_table(const Explanation& explanation, bool colour, bool details) {
  std::string text = render_grid({{{explanation_headline(explanation), Ink::bold}}}, "l", colour) +
                     paragraph("", explanation_subtitle(explanation.run));
  if (const std::string reason = reason_of(explanation.run, explanation.row); !reason.empty())
    text += paragraph("", reason);
  for (const std::string& notice : explanation.notices) text += paragraph("notice: ", notice);
  text += "\n";
  for (const auto& panel : {functions_panel(explanation, details), extent_panel(explanation)})
    text += panel ? panel_text(*panel, colour) : "";
  return text;
}

std::string explanation_sections(const Explanation& explanation) {
  std::string text;
  for (const std::string& notice : explanation.notices) text += "> " + escaped(notice) + "\n\n";
  for (const auto& panel : {functions_panel(explanation, false), extent_panel(explanation)})
    text += panel ? panel_markdown(*panel) : "";
  return text;
}

std::string render_explanation_markdown(const Explanation& explanation) {
  return "## " + escaped(explanation_headline(explanation)) + "\n\n" +
         escaped(explanation_subtitle(explanation.run)) + "\n\n" +
         explanation_sections(explanation);
}

std::string render_explanation_json(const Explanation& explanation) {
  const RowResult& row = explanation.row;
  Json json = {{"format", kJsonFormat},       {"verb", "explain"},
               {"run", explanation.run.id},   {"case", row.case_text},
               {"pass", name_of(row.pass)},   {"verdict", name_of(row.verdict)},
               {"ratio", or_null(row.ratio)}, {"notices", explanation.notices}};
  const auto& profiles = explanation.profiles;
  for (const Side side : kSides) {
    json[name_of(side) + "_ns"] = profiles ? Json((*profiles)[side].call_ns) : Json();
    json[name_of(side) + "_working_threads"] =
        profiles ? Json((*profiles)[side].working_threads) : Json();
  }
  json["functions"] = Json::array();
  for (const auto& [name, activity, ns, replaces] :
       functions_of(profiles.value_or(Sides<CallProfile>()))) {
    json["functions"].push_back({{"name", name},
                                 {"base_ns", ns[kBase]},
                                 {"new_ns", ns[kNew]},
                                 {"activity", name_of(activity)},
                                 {"replaces", or_null(replaces)}});
  }
  json["extent"] = extent_json(explanation);
  return json_text(json);
}

}  // namespace opdiff
