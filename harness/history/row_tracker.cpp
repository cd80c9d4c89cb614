#include "harness/history/row_tracker.hpp"

#include <algorithm>

#include "harness/statistics/sign_test.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kNightsOfALevel = 5;
constexpr std::size_t kNightsOfAnOnset = 400;
// A ramp must fit better than a step by this part of the squared change. One of three nights
// without noise gains 0.22.
constexpr double kRampAdvantage = 0.15;

bool has_interval(const Level& level) {
  return !std::isnan(level.low);
}

// Medians. Of two middle bounds the outer is taken, so that no single night narrows the interval.
Level pooled(std::span<const Reading> readings) {
  std::vector<double> values;
  std::vector<double> lows;
  std::vector<double> highs;
  for (const Reading& reading : readings) {
    values.push_back(reading.value);
    lows.push_back(reading.low);
    highs.push_back(reading.high);
  }
  std::sort(lows.begin(), lows.end());
  std::sort(highs.begin(), highs.end());
  return {median(values), lows[(lows.size() - 1) / 2], highs[highs.size() / 2]};
}

// 1 if the point is proven to be above the level, and -1 if below. Its wider interval is used,
// which holds for all rows at once, or a series of a thousand rows would cry wolf every night.
int proven_direction(const NightPoint& point, double offset, const Level& level) {
  const double change = point.value + offset - level.value;
  if (change >= point.limit && point.proven_low + offset > level.high) return 1;
  return change <= -point.limit && point.proven_high + offset < level.low ? -1 : 0;
}

// What an uncertain offset between two anchors adds to a level's interval.
void widen(Level& level, const Level& offset) {
  level.low = level.value - std::hypot(level.value - level.low, offset.high - offset.value);
  level.high = level.value + std::hypot(level.high - level.value, offset.value - offset.low);
}

struct Onset {
  std::size_t index = 0;
  bool is_ramp = false;
};

// Where the readings left `before` for the last one's level, by least squares.
Onset locate_onset(std::span<const Reading> readings, double before) {
  const double change = readings.back().value - before;
  Onset best{readings.size() - 1};
  double best_gain = -1;
  for (std::size_t start = readings.size(); start-- > 0;) {
    const auto length = static_cast<double>(readings.size() - start);
    double step_gain = 0;
    double ramp_gain = -kRampAdvantage;
    for (std::size_t i = start; i < readings.size(); ++i) {
      const double risen = std::clamp((readings[i].value - before) / change, -1.0, 2.0);
      const double on_ramp = static_cast<double>(i - start + 1) / length;
      step_gain += 2 * risen - 1;
      ramp_gain += (2 * risen - on_ramp) * on_ramp;
    }
    const bool is_ramp = length >= 3 && ramp_gain > step_gain;
    const double gain = is_ramp ? ramp_gain : step_gain;
    if (gain > best_gain) best = {start, is_ramp};
    best_gain = std::max(best_gain, gain);
  }
  return best;
}

}  // namespace

void RowTracker::add(const NightPoint& point) {
  just_fixed_.clear();
  track_status(point);
  last_night_ = point.night;
  // How fast a wrong result comes says nothing of the code's speed.
  if (point.is_broken || std::isnan(point.value) || !enter_frame(point)) return;
  const std::vector<Level> levels = levels_to_test();
  readings_.push_back(
      {{point.value + offset_, point.low + offset_, point.high + offset_}, point.night});
  track_speed(point, levels);
}

bool RowTracker::is_settled(const NightPoint& point) const {
  if (point.is_broken) return true;
  if (std::isnan(point.low)) return false;
  const std::optional<Level> offset = known_offset(nights_[point.night].anchor_identity);
  // This night will give the new anchor its level.
  if (!offset) return point.high - point.low < 2 * point.limit;
  bool is_within = true;
  for (const Level& level : levels_to_test()) {
    if (proven_direction(point, offset->value, level) != 0) return true;
    is_within = is_within && point.high + offset->value < level.value + point.limit &&
                point.low + offset->value > level.value - point.limit;
  }
  return is_within;
}

double RowTracker::current_level() const {
  std::vector<double> values;
  for (std::size_t i = readings_.size(); i-- > segment_start_ && values.size() < 3;)
    values.push_back(readings_[i].value);
  return median(values);
}

void RowTracker::track_status(const NightPoint& point) {
  if (point.is_broken && !breakage_)
    breakage_ = {FindingKind::broken, point.night, last_night_, point.night};
  if (!point.new_is_ok || !breakage_) return;
  just_fixed_.push_back(*breakage_);
  breakage_.reset();
}

// A new anchor's level is known if it was an earlier night's new build.
std::optional<Level> RowTracker::known_offset(const std::string& anchor) const {
  if (readings_.empty()) return Level{};
  if (const auto found = offsets_.find(anchor); found != offsets_.end())
    return Level{found->second, found->second, found->second};
  for (auto reading = readings_.rbegin(); reading != readings_.rend(); ++reading) {
    if (nights_[reading->night].new_identity == anchor && has_interval(*reading))
      return Level(*reading);
  }
  return std::nullopt;
}

// False if the point's anchor has no level yet.
bool RowTracker::enter_frame(const NightPoint& point) {
  const std::string& anchor = nights_[point.night].anchor_identity;
  std::optional<Level> offset = known_offset(anchor);
  if (!offset) {
    if (std::isnan(point.low)) return false;
    // Nothing ties the two anchors together, but the guess that the row did not change tonight.
    const double level = current_level();
    offset = {level - point.value, level - point.high, level - point.low};
  }
  offset_ = offset->value;
  if (!offsets_.emplace(anchor, offset_).second) return true;
  frame_start_ = readings_.size();
  widen(reference_, *offset);
  for (Shift& slowdown : slowdowns_) widen(slowdown.before, *offset);
  settling_.clear();
  return true;
}

// The recent level, once two nights under one anchor give it, and then the reference.
std::vector<Level> RowTracker::levels_to_test() const {
  std::vector<Reading> recent;
  for (std::size_t i = readings_.size();
       i-- > segment_start_ && i + kNightsOfALevel >= readings_.size();) {
    if (i < frame_start_) break;
    if (has_interval(readings_[i])) recent.push_back(readings_[i]);
  }
  if (recent.size() < 2) return {reference_};
  return {pooled(recent), reference_};
}

void RowTracker::track_speed(const NightPoint& point, const std::vector<Level>& levels) {
  const Reading tonight = readings_.back();
  for (const Level& level : levels) {
    const int direction = proven_direction(point, offset_, level);
    if (direction == 0) continue;
    note_shift(level, direction > 0);
    if (direction < 0) close_slowdowns(point, true);
    return;
  }
  close_slowdowns(point, false);
  if (settling_.empty() || settling_.size() >= kNightsOfALevel || !has_interval(tonight)) return;
  settling_.push_back(tonight);
  reference_ = pooled(settling_);
}

void RowTracker::note_shift(Level before, bool is_slower) {
  const std::size_t first =
      std::max(segment_start_ + (shifts_.empty() ? 0 : 1),
               readings_.size() - std::min(readings_.size(), kNightsOfAnOnset));
  const Onset onset = locate_onset(std::span(readings_).subspan(first), before.value);
  const std::size_t index = first + onset.index;
  const Reading& tonight = readings_.back();
  const FindingKind slower = onset.is_ramp ? FindingKind::drift : FindingKind::slower;
  shifts_.push_back({is_slower ? slower : FindingKind::faster, readings_[index].night,
                     index == 0 ? std::nullopt : std::optional(readings_[index - 1].night),
                     tonight.night, before, tonight.value - before.value});
  if (is_slower) slowdowns_.push_back(shifts_.back());
  segment_start_ = readings_.size() - 1;
  reference_ = tonight;
  settling_ = {tonight};
}

// Without a proven fall the row must be well within the threshold, or one that lies at the
// threshold would be fixed and new by turns.
void RowTracker::close_slowdowns(const NightPoint& point, bool has_fallen) {
  const Reading tonight = readings_.back();
  while (!slowdowns_.empty()) {
    const Level before = slowdowns_.back().before;
    const double excess = tonight.value - before.value;
    const bool is_back =
        has_fallen ? excess < point.limit
                   : excess < point.limit / 2 && tonight.high < before.value + point.limit;
    if (!is_back) return;
    if (shifts_.back().found != tonight.night) note_shift(reference_, false);
    just_fixed_.push_back(slowdowns_.back());
    slowdowns_.pop_back();
    if (excess < -point.limit / 2) continue;
    reference_ = before;
    settling_.clear();
  }
}

}  // namespace opdiff
