#include "harness/bisect/search.hpp"

#include <cmath>
#include <set>
#include "harness/bisect/bisect.hpp"
#include "harness/builds/python_builds.hpp"
#include "harness/builds/releases.hpp"
#include "operators/core/error.hpp"

namespace opdiff {
namespace {

constexpr int kSearches = 2;

// Of those between the two that can be tested, the nearest to the middle.
std::optional<std::size_t> next_candidate(std::size_t good, std::size_t bad,
                                          const std::set<std::size_t>& skipped) {
  const std::size_t middle = (good + bad) / 2;
  for (std::size_t distance = 0; distance < bad - good; ++distance) {
    for (const std::size_t index : {middle + distance, middle - distance}) {
      if (index > good && index < bad && !skipped.contains(index)) return index;
    }
  }
  return std::nullopt;
}

[[noreturn]] void refuse_order(const BuildSpec& good, const BuildSpec& bad) {
  throw InputError(good.name + " does not come before " + bad.name +
                   "; give the older first, also to look for a speed-up");
}

std::vector<BuildSpec> releases_between(const BuildSpec& good, const BuildSpec& bad) {
  const std::optional<ReleaseSource> source = find_release_source(good.backend);
  if (!source)
    throw InputError("the catalogue has no line of " + good.backend +
                     " releases; use 'opdiff compare' on those you suspect");
  if (version_numbers(good.version) >= version_numbers(bad.version)) refuse_order(good, bad);
  std::vector<BuildSpec> builds = {good};
  for (const std::string& version : source->versions) {
    if (version_numbers(version) > version_numbers(good.version) &&
        version_numbers(version) < version_numbers(bad.version))
      builds.push_back(at_release(good, version));
  }
  builds.push_back(bad);
  return builds;
}

std::vector<BuildSpec> commits_from(const BuildSpec& good, const BuildSpec& bad) {
  const Commit& first = good.git.value().commit;
  const auto& [entry, last] = bad.git.value();
  const Commit fork = merge_base(entry, first, last);
  if (fork.hash == last.hash) refuse_order(good, bad);
  if (fork.hash != first.hash)
    throw InputError(good.name + " is not an ancestor of " + bad.name +
                     "; start from where they part, " + at_commit(good, fork).name);
  std::vector<BuildSpec> builds = {at_commit(good, first)};
  for (const Commit& commit : commits_between(entry, first, last)) {
    if (commit.hash != first.hash) builds.push_back(at_commit(good, commit));
  }
  return builds;
}

}  // namespace

void find_culprit(Bisection& bisection, const BisectTests& tests) {
  std::set<std::size_t> skipped;
  for (int attempt = 0; attempt < kSearches && !bisection.is_confirmed; ++attempt) {
    std::size_t& good = bisection.last_good = 0;
    std::size_t& bad = bisection.first_bad = bisection.candidates.size() - 1;
    while (const auto index = next_candidate(good, bad, skipped)) {
      const StepOutcome outcome = bisection.steps.emplace_back(tests.classify(0, *index)).outcome;
      if (outcome == StepOutcome::skipped) skipped.insert(*index);
      if (outcome == StepOutcome::good) good = *index;
      if (outcome == StepOutcome::bad) bad = *index;
    }
    bisection.is_confirmed =
        bisection.steps.emplace_back(tests.confirm(good, bad)).outcome == StepOutcome::bad;
  }
}

std::optional<std::pair<const RowResult*, FindingKind>> row_to_bisect(
    const std::vector<RowResult>& rows) {
  std::optional<std::pair<const RowResult*, FindingKind>> chosen;
  const auto size_of = [](const RowResult& row) {
    // A model's whole is what its user waits for, and goes before any part.
    return row.role == ModelRole::model ? HUGE_VAL : std::abs(std::log(row.ratio.value_or(1)));
  };
  for (const RowResult& row : rows) {
    if (!is_broken(row) && !has_proven_change(row)) continue;
    const FindingKind kind = is_broken(row)                   ? FindingKind::broken
                             : row.verdict == Verdict::slower ? FindingKind::slower
                                                              : FindingKind::faster;
    if (!chosen || kind < chosen->second ||
        (kind == chosen->second && size_of(row) > size_of(*chosen->first)))
      chosen = {&row, kind};
  }
  return chosen;
}

bool is_clear_of_half(const RowResult& row, double whole_ratio) {
  const double half = std::sqrt(whole_ratio);
  return row.ratio_low && row.ratio_high && (*row.ratio_low > half || *row.ratio_high < half);
}

double half_of(double whole_ratio) {
  const double half = std::expm1(std::abs(std::log(whole_ratio)) / 2);
  return std::max(1.0, std::floor(1e4 * half)) / 1e4;
}

bool is_past_half(const RowResult& row, double whole_ratio) {
  return std::log(row.ratio.value_or(1)) / std::log(whole_ratio) > 0.5;
}

std::vector<BuildSpec> builds_between(const BuildSpec& good, const BuildSpec& bad) {
  if (good.git && bad.git && good.git->entry.name == bad.git->entry.name)
    return commits_from(good, bad);
  if (auto builds = pypi_builds_between(good, bad); !builds.empty()) return builds;
  if (good.backend == bad.backend && !good.version.empty() && !bad.version.empty())
    return releases_between(good, bad);
  throw InputError(
      "bisect takes two releases of one library, such as onednn@3.11.1 onednn@3.13.4, or two "
      "commits of one "
      "entry under 'builds:' in opdiff.yaml, such as mylib@v1.2 mylib@HEAD");
}

}  // namespace opdiff
