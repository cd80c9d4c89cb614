#include "harness/hunt/shrink.hpp"

#include <bit>
#include <cmath>
#include <set>

#include "harness/model/causes.hpp"

namespace opdiff {
namespace {

// A smaller case must keep this part of the slowdown, or shrinking would end on the threshold,
// where nothing can be proven.
constexpr double kKeptPart = 0.65;

// Powers of two come first. If none of them shows it, the value's being off one may be the point.
std::vector<std::int64_t> smaller_values(std::int64_t value) {
  std::vector<std::int64_t> values;
  for (std::int64_t power = 1; power < value; power *= 2) values.push_back(power);
  if (std::has_single_bit(static_cast<std::uint64_t>(value))) return values;
  values.push_back(static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(value))));
  for (const std::int64_t odd :
       std::set<std::int64_t>{3, 5, 7, value % 16, 16 + value % 16, 64 + value % 64}) {
    if (odd > 2 && odd < value && !std::has_single_bit(static_cast<std::uint64_t>(odd)))
      values.push_back(odd);
  }
  return values;
}

struct Shrinking {
  Screen& screen;
  const Trial& lead;
  double deadline_ns;
  std::vector<Trial> steps = {lead};
  std::set<std::string> seen = {lead.case_text};

  CaseRequest smallest() const { return parse_case(steps.back().case_text); }

  // With other kernels, a smaller case would have slipped to another cause.
  std::optional<Trial> look_for_lead(const Row& row) const {
    const bool is_slower = lead.outcome == Outcome::slower;
    const Trial trial = screen.look_at(row, is_slower ? Look::at_time : Look::at_everything);
    const bool shows = trial.outcome == lead.outcome &&
                       (!is_slower || (kernel_change(trial) == kernel_change(lead) &&
                                       std::log(trial.ratio) >= kKeptPart * std::log(lead.ratio)));
    return shows ? std::optional(trial) : std::nullopt;
  }

  bool step_to(const CaseRequest& request) {
    if (static_cast<double>(awake_ns()) > deadline_ns) return false;
    const std::optional<Row> row = screen.row_of(request, lead.pass);
    if (!row || !seen.insert(row->case_text).second) return false;
    std::optional<Trial> trial = look_for_lead(*row);
    if (trial && lead.outcome == Outcome::slower) trial = look_for_lead(*row);
    if (trial) steps.push_back(*trial);
    return trial.has_value();
  }

  void simplify() {
    while (std::ranges::any_of(simplifications_of(smallest()),
                               [&](auto& each) { return step_to(each); })) {
    }
  }

  // The largest sizes come first, so that the later looks are quick.
  void lower_sizes() {
    std::vector<Size> sizes = sizes_of(smallest());
    std::ranges::stable_sort(sizes, std::greater(), &Size::value);
    for (const Size& earlier : sizes) {
      const CaseRequest request = smallest();
      const std::vector<Size> now = sizes_of(request);
      const auto size = std::ranges::find(now, earlier.name, &Size::name);
      if (size == now.end() || size->value != earlier.value || size->value == 1 ||
          static_cast<double>(awake_ns()) > deadline_ns)
        continue;
      const Dimension dimension = dimension_of(request, *size, screen.acceptor(lead.pass));
      for (const std::int64_t value : smaller_values(size->value)) {
        if (dimension.empty() || step_to(resized(request, dimension, value))) break;
      }
    }
  }
};

}  // namespace

std::optional<Trial> shrink(Screen& screen, const Trial& lead, double deadline_ns) {
  Shrinking shrinking{screen, lead, deadline_ns};
  for (std::size_t before = 0;
       std::exchange(before, shrinking.steps.size()) != shrinking.steps.size();) {
    shrinking.simplify();
    shrinking.lower_sizes();
  }
  // One pair of processes can be unlucky with a case, so the last steps must hold in another.
  screen.renew();
  for (std::vector<Trial>& steps = shrinking.steps; steps.size() > 1; steps.pop_back()) {
    const std::optional<Row> row = screen.row_of(shrinking.smallest(), lead.pass);
    std::optional<Trial> trial = row ? shrinking.look_for_lead(*row) : std::nullopt;
    if (!trial) continue;
    trial->origin = Origin::shrunk;
    trial->family = lead.family;
    trial->looks = 2;
    return trial;
  }
  return std::nullopt;
}

}  // namespace opdiff
