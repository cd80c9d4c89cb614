#include "harness/history/tonight.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "harness/gate/gate.hpp"
#include "harness/model/units.hpp"

namespace opdiff {
namespace {

std::vector<SeriesNight> with_night(std::vector<SeriesNight> nights, std::size_t index,
                                    const SeriesNight& night) {
  nights.insert(nights.begin() + static_cast<std::ptrdiff_t>(index), night);
  return nights;
}

std::size_t index_by_date(const std::vector<SeriesNight>& nights, const Night& night) {
  return std::ranges::count_if(nights, [&](auto& each) { return each.date <= night.date; });
}

// A row's regressions as a night's report had them.
struct Reported {
  std::size_t breakages = 0;
  std::size_t slowdowns = 0;
  std::size_t accepted = 0;
};

std::map<RowKey, Reported> count_reported(const std::vector<Finding>& findings) {
  std::map<RowKey, Reported> counts;
  for (const Finding& finding : findings) {
    if (!is_regression(finding.kind) || finding.state == FindingState::fixed) continue;
    Reported& reported = counts[finding.row];
    ++(finding.kind == FindingKind::broken ? reported.breakages : reported.slowdowns);
    if (finding.state == FindingState::accepted) ++reported.accepted;
  }
  return counts;
}

// A finding is new until a report has had it, whichever night it began on: back-filling can move
// that night. One whose acceptance has lapsed is new again.
void settle_states(std::span<Finding> findings, const Reported& previous, const Reported& next,
                   const GatePolicy& policy) {
  std::size_t slowdowns = 0;
  double total_ratio = 1;
  for (Finding& finding : findings) {
    if (!is_regression(finding.kind) || finding.state == FindingState::fixed) continue;
    if (finding.kind == FindingKind::broken) {
      if (previous.breakages + next.breakages > 0) finding.state = FindingState::open;
      continue;
    }
    const bool was_accepted = slowdowns < previous.accepted;
    if (slowdowns++ < std::max(previous.slowdowns, next.slowdowns) && !was_accepted)
      finding.state = FindingState::open;
    // A ceiling is for all of a row's slowdowns together.
    total_ratio *= finding.ratio.value_or(1);
    const std::optional<double> own_ratio = std::exchange(finding.ratio, total_ratio);
    apply_acceptances(finding, policy.accepted, policy.day);
    finding.ratio = own_ratio;
  }
}

// Rows of which the series can say nothing, or less than it seems to.
std::vector<std::string> blind_spots(const Comparison& comparison, bool anchor_is_unlinked) {
  std::size_t unwatched = 0;
  std::size_t slower = 0;
  for (const RowResult& row : comparison.rows) {
    const auto can_run = [&](Side side) { return row.sides[side].status <= Status::wrong; };
    unwatched += can_run(kNew) && !can_run(kBase) ? 1 : 0;
    slower += row.verdict == Verdict::slower ? 1 : 0;
  }
  std::vector<std::string> notices;
  if (unwatched > 0)
    notices.push_back("the anchor cannot run " + counted(unwatched, "row") +
                      ", so no slowdown there would show; move the anchor");
  if (anchor_is_unlinked && slower > 0) {
    notices.push_back("tonight's build is slower than the new anchor in " + counted(slower, "row") +
                      ", and no night will report that; compare it with the last night's build");
  }
  return notices;
}

// The last night before this one that measured its anchor, on either side.
const SeriesNight* link_to_anchor(std::span<const SeriesNight> nights, std::size_t index) {
  const std::string& anchor = nights[index].anchor_identity;
  for (std::size_t i = index; i-- > 0;) {
    if (nights[i].new_identity == anchor || nights[i].anchor_identity == anchor) return &nights[i];
  }
  return nullptr;
}

std::string describe_anchor_change(std::span<const SeriesNight> nights, std::size_t index) {
  const SeriesNight& night = nights[index];
  const SeriesNight& previous = nights[index - 1];
  const std::string what =
      night.anchor_label != previous.anchor_label
          ? "the anchor moved from " + previous.anchor_label + " to " + night.anchor_label
      : night.anchor_was_moved
          ? "the anchor moved to a new " + night.anchor_label
          : "THE ANCHOR CHANGED UNANNOUNCED: " + night.anchor_label + " is not what it was at " +
                previous.revision + " (pin it, or say --anchor-moved)";
  if (const SeriesNight* link = link_to_anchor(nights, index))
    return what + "; the history is joined through its measurement at " + link->revision;
  return what + "; the series has never measured it, so the history takes this night for unchanged";
}

}  // namespace

Tonight::Tonight(Series series, const SeriesNight& night)
    : nights_(with_night(series.nights, index_by_date(series.nights, night), night)),
      index_(index_by_date(series.nights, night)),
      no_past_{RowTracker(nights_)} {
  for (SeriesRow& row : series.rows) {
    Past& past = rows_.emplace(row.key, no_past_).first->second;
    for (const NightPoint& point : std::exchange(row.points, {})) {
      if (point.night >= index_) {
        past.next_night = point.night + 1;
        break;
      }
      past.tracker.add(point);
      past.previous_night = point.night;
    }
  }
}

bool Tonight::is_settled(const RunRecord& run, const RowResult& row) const {
  // A call that only one side's model makes never gets a ratio.
  if (only_caller(row)) return true;
  return past_of(key_of(run, row)).tracker.is_settled(point_of(row, index_));
}

const Tonight::Past& Tonight::past_of(const RowKey& key) const {
  const auto found = rows_.find(key);
  return found == rows_.end() ? no_past_ : found->second;
}

std::vector<Suspect> Tonight::suspects(const Comparison& comparison) const {
  std::vector<Suspect> found;
  for (const RowResult& row : comparison.rows) {
    const RowKey key = key_of(comparison.run, row);
    RowTracker tracker = past_of(key).tracker;
    tracker.add(point_of(row, index_));
    if (tracker.slowdowns().empty()) continue;
    const Shift& last = tracker.slowdowns().back();
    if (last.found == index_ && last.after)
      found.push_back({key, std::exp(last.size), nights_[*last.after]});
  }
  return found;
}

// Every regression that is not fixed starts out as new.
std::vector<Finding> Tonight::findings_for(const RowKey& key, const RowResult& row,
                                           const SecondOpinion& opinion) const {
  const Past& past = past_of(key);
  RowTracker tracker = past.tracker;
  NightPoint point = point_of(row, index_);
  point.is_refuted = opinion.kind == FindingKind::refuted;
  point.is_unconfirmed = opinion.kind == FindingKind::suspect;
  tracker.add(point);
  std::vector<Finding> findings;
  const auto add = [&](const Shift& shift, FindingState state, double size) {
    findings.push_back(
        {key, shift.kind, state,
         shift.kind == FindingKind::broken ? std::nullopt : std::optional(std::exp(size)),
         nights_[shift.since].revision, shift.after ? nights_[*shift.after].revision : ""});
  };
  if (const auto& breakage = tracker.breakage()) add(*breakage, FindingState::fresh, 0);
  const std::vector<Shift>& open = tracker.slowdowns();
  for (std::size_t i = 0; i < open.size(); ++i) {
    const double level = i + 1 < open.size() ? open[i + 1].before.value : tracker.current_level();
    add(open[i], FindingState::fresh, level - open[i].before.value);
  }
  if (point.is_refuted) findings.push_back({key, FindingKind::refuted});
  // An unconfirmed rise is left open, so it fails no night, and the next one looks at it again.
  if (point.is_unconfirmed) findings.push_back({key, FindingKind::suspect, FindingState::open});
  if (opinion.ratio && !point.is_refuted) findings.back().ratio = opinion.ratio;
  if (!opinion.remark.empty()) findings.back().remark = opinion.remark;
  for (const Shift& shift : tracker.just_fixed()) {
    add(shift, FindingState::fixed, shift.size);
    if (shift.kind == FindingKind::broken && row.lacks_reference &&
        nights_[shift.since].anchor_identity != nights_[index_].anchor_identity)
      findings.back().remark =
          "only in that it agrees with the new anchor, since it has no reference";
  }
  if (!tracker.shifts().empty() && tracker.just_fixed().empty()) {
    const Shift& last = tracker.shifts().back();
    if (last.kind == FindingKind::faster && last.found == index_)
      add(last, FindingState::fresh, last.size);
  }
  if (index_ > 0 && past.previous_night != index_ - 1)
    findings.push_back({key, FindingKind::added});
  return findings;
}

Conclusion Tonight::conclude(const Comparison& comparison, const GatePolicy& policy,
                             const FindingsOfRun& findings_of,
                             const SecondOpinions& opinions) const {
  std::map<std::size_t, std::map<RowKey, Reported>> reports;
  const auto reported = [&](const std::optional<std::size_t>& night, const RowKey& key) {
    if (!night) return Reported();
    if (!reports.contains(*night))
      reports[*night] = count_reported(findings_of(nights_[*night].run_id));
    return reports[*night][key];
  };
  std::vector<Finding> findings;
  std::set<RowKey> present;
  for (const RowResult& row : comparison.rows) {
    const RowKey key = key_of(comparison.run, row);
    const Past& past = past_of(key);
    std::vector<Finding> own =
        findings_for(key, row, opinions.contains(key) ? opinions.at(key) : SecondOpinion());
    settle_states(own, reported(past.previous_night, key), reported(past.next_night, key), policy);
    findings.insert(findings.end(), own.begin(), own.end());
    present.insert(key);
  }
  for (const auto& [key, past] : rows_) {
    if (index_ > 0 && past.previous_night == index_ - 1 && !present.contains(key))
      findings.push_back({key, FindingKind::gone});
  }
  Conclusion conclusion = opdiff::conclude(comparison, findings, policy);
  std::vector<std::string> events = events_of_night(nights_, index_);
  for (const std::string& notice :
       blind_spots(comparison, index_ > 0 && link_to_anchor(nights_, index_) == nullptr))
    events.push_back(notice);
  conclusion.notices.insert(conclusion.notices.begin(), events.begin(), events.end());
  conclusion.night = nights_[index_];
  return conclusion;
}

std::vector<std::string> events_of_night(std::span<const SeriesNight> nights, std::size_t index) {
  std::vector<std::string> events;
  if (nights[index].is_drill) events.emplace_back("the night was a drill, slowed by --inject");
  if (index == 0) return events;
  if (nights[index].anchor_identity != nights[index - 1].anchor_identity)
    events.push_back(describe_anchor_change(nights, index));
  if (nights[index].cpu != nights[index - 1].cpu)
    events.push_back("the processor changed from " + nights[index - 1].cpu + " to " +
                     nights[index].cpu);
  return events;
}

}  // namespace opdiff
