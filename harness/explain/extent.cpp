#include "harness/explain/extent.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <set>

#include "harness/screen/screen.hpp"
#include "harness/statistics/judgement.hpp"
#include "harness/system/log.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff {
namespace {

constexpr int kLooksAtPoint = 3;
// A quick look cannot tell a smaller change from noise.
constexpr double kLeastShownChange = 0.08;
constexpr std::int64_t kLargestMappedSize = 4096;

// A point that is yet to be looked at.
struct Probe {
  std::size_t axis = 0;
  ExtentPoint point;
  double distance = 0;  // from the row
  CaseRequest request = {};
  std::optional<Row> row = {};
  std::vector<Trial> trials = {};
};

struct ExtentPlan {
  std::vector<ExtentAxis> axes;
  std::vector<Probe> probes;

  void add(const std::string& value, bool is_own, double distance, CaseRequest request) {
    probes.push_back(
        {axes.size() - 1, {value, "", is_own}, is_own ? 0 : distance, std::move(request)});
  }
};

std::set<std::int64_t> sizes_around(std::int64_t own) {
  std::set<std::int64_t> values = {own - 1, own, own + 1, 3};
  for (std::int64_t power = 1; power <= std::max(kLargestMappedSize, 16 * own); power *= 2) {
    // Far from the row, every other power is enough.
    const bool is_near = power <= 8 * own && own <= 8 * power;
    if (is_near || std::countr_zero(static_cast<std::uint64_t>(power)) % 2 == 0)
      values.insert(power);
  }
  values.erase(0);
  return values;
}

void plan_sizes(const CaseRequest& request, const Accepts& accepts, ExtentPlan& plan) {
  for (const Dimension& dimension : dimensions_of(request, accepts)) {
    std::vector<std::string> names;
    for (const Size& size : dimension) names.push_back(size.name);
    plan.axes.push_back({join(names, " = "), true});
    const std::int64_t own = dimension.front().value;
    for (const std::int64_t value : sizes_around(own)) {
      const double distance =
          std::abs(std::log2(static_cast<double>(value) / static_cast<double>(own)));
      plan.add(std::to_string(value), value == own, distance, resized(request, dimension, value));
    }
  }
}

void plan_type_and_layout(const CaseRequest& request, ExtentPlan& plan) {
  const Params given(request.params);
  for (const ParamSpec& spec : choices_of(request.op)) {
    if (spec.name != "precision" && spec.name != "memory_format") continue;
    const bool is_aten = case_matches(kAtenOperators, request.op);
    const auto& [name, first] =
        request.params.empty() ? NamedTexts::value_type() : request.params.front();
    const auto rank = 1 + std::ranges::count(first.substr(0, first.find('/')), 'x');
    plan.axes.push_back({spec.name == "precision" ? "precision" : "layout"});
    for (const std::string& value : spec.choices) {
      // To ATen, these would be the same tensors under another name.
      if (is_aten && (value == "library" || (value == "channels_last" && rank < 4))) continue;
      const bool is_own =
          given.has(spec.name) ? given.is(spec.name, value) : value == spec.fallback;
      plan.add(value, is_own, 0.5,
               with_param(request, spec.name, value == spec.fallback ? "" : value));
    }
    if (!is_aten || spec.name == "precision" || rank < 2 || first.find('+') != std::string::npos)
      continue;
    const bool is_transposed = first.find("/t") != std::string::npos;
    if (is_transposed)
      plan.probes[plan.probes.size() - (rank < 4 ? 1 : 2)].point.value = "transposed";
    plan.add(
        is_transposed ? "plain" : "transposed", false, 0.5,
        with_param(request, name, is_transposed ? replace_all(first, "/t", "") : first + "/t"));
  }
}

// A script's row has no sizes to vary, but its other parameters are rows of the same name.
void plan_siblings(const Testbed& testbed, const Row& row, ExtentPlan& plan) {
  plan.axes.push_back({"parameters"});
  for (const ListedRow& listed : testbed.listing.rows) {
    if (row.case_text == row.op || !listed.case_text.starts_with(row.op + ":") ||
        listed.role != ModelRole::plain)
      continue;
    plan.add(listed.case_text.substr(row.op.size() + 1), listed.case_text == row.case_text, 1, {});
    Row& sibling = plan.probes.back().row.emplace(row);
    sibling.case_text = listed.case_text;
    sibling.use.listed = listed;
  }
}

void plan_threads(const Testbed& testbed, const Row& row, ExtentPlan& plan) {
  std::set<int> counts = {1, row.threads, testbed.settings.threads};
  for (int count = 2; count < testbed.settings.threads && !starts_slowly(testbed.builds[kBase]);
       count *= 4)
    counts.insert(count);
  plan.axes.push_back({"threads", true});
  for (const int count : counts) {
    plan.add(std::to_string(count), count == row.threads, 0.25, {});
    plan.probes.back().row.emplace(row).threads = count;
  }
}

void judge_point(const std::vector<Trial>& trials, const RowResult& stored, ExtentPoint& point) {
  std::vector<double> ratios;
  for (const Trial& trial : trials) {
    if (trial.outcome == Outcome::slower || trial.outcome == Outcome::alike)
      ratios.push_back(trial.ratio);
  }
  point.outcome = trials.front().outcome;
  if (is_faulty(stored))
    point.shows_change = point.outcome == Outcome::wrong || point.outcome == Outcome::failed ||
                         (point.outcome == Outcome::shared_fault && !is_broken(stored));
  if (ratios.empty() || point.shows_change) return;
  const double ratio = point.ratio.emplace(median(ratios));
  const double limit = 1 + std::max(stored.threshold, kLeastShownChange);
  point.outcome = ratio >= limit ? Outcome::slower : Outcome::alike;
  if (!is_faulty(stored))
    point.shows_change = stored.verdict == Verdict::faster ? ratio <= 1 / limit : ratio >= limit;
}

// The first pass may take most of the time. The others repeat only what it has compared.
void look_at_probes(Screen& screen, const Row& own, std::vector<Probe*> probes, double budget_ns) {
  const auto start_ns = static_cast<double>(awake_ns());
  const auto spent_ns = [&] { return static_cast<double>(awake_ns()) - start_ns; };
  std::set<std::pair<std::string, int>> seen = {{own.case_text, own.threads}};
  for (int look = 0; look < kLooksAtPoint; ++look, screen.renew()) {
    for (Probe* probe : probes) {
      if (spent_ns() > (look == 0 ? 0.5 : 1) * budget_ns && probe != probes.front()) break;
      show_progress(
          fmt::format("looking at the cases around it, pass {} of {}", look + 1, kLooksAtPoint));
      if (look == 0 && !probe->row) probe->row = screen.row_of(probe->request, own.signature.pass);
      const bool is_wanted =
          look == 0
              ? probe->row && (probe->point.is_own ||
                               seen.emplace(probe->row->case_text, probe->row->threads).second)
              : !probe->trials.empty() && was_compared(probe->trials.front().outcome);
      if (is_wanted && probe->row)
        probe->trials.push_back(
            screen.look_at(*probe->row, look == 0 ? Look::at_everything : Look::at_time));
    }
  }
}

}  // namespace

std::vector<ExtentAxis> map_extent(Testbed& testbed, const Row& row, const RowResult& stored,
                                   double budget_ns) {
  const double own_ns = stored.sides[kBase].call_ns.value_or(0);
  Screen screen(testbed, std::max(4 * own_ns, budget_ns / 1000), true);
  ExtentPlan plan;
  if (row.use.listed) {
    plan_siblings(testbed, row, plan);
  } else {
    const CaseRequest request = parse_case(row.case_text);
    plan_sizes(request, screen.acceptor(row.signature.pass), plan);
    plan_type_and_layout(request, plan);
  }
  plan_threads(testbed, row, plan);

  Probe own{.point = {}, .row = row};
  std::vector<Probe*> probes = {&own};
  own.point.is_own = true;
  for (Probe& probe : plan.probes) {
    if (!probe.point.is_own) probes.push_back(&probe);
  }
  std::ranges::stable_sort(probes, {}, &Probe::distance);
  // Each change of the threads makes a framework load afresh, so the other counts come last.
  const auto others = std::stable_partition(probes.begin(), probes.end(), [&](const Probe* probe) {
    return !probe->row || probe->row->threads == row.threads;
  });
  look_at_probes(screen, row, {probes.begin(), others}, 0.8 * budget_ns);
  look_at_probes(screen, row, {others, probes.end()}, 0.2 * budget_ns);
  clear_progress();

  for (Probe& probe : plan.probes) {
    const Probe& source = probe.point.is_own ? own : probe;
    if (source.trials.empty() || !source.row) continue;
    probe.point.case_text = source.row->case_text;
    judge_point(source.trials, stored, probe.point);
    if (probe.point.outcome != Outcome::too_costly && probe.point.outcome != Outcome::not_callable)
      plan.axes[probe.axis].points.push_back(probe.point);
  }
  std::erase_if(plan.axes, [](const ExtentAxis& axis) { return axis.points.size() < 2; });
  return plan.axes;
}

}  // namespace opdiff
