#include "harness/hunt/case_source.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "harness/hunt/registry_cases.hpp"
#include "harness/model/causes.hpp"
#include "harness/statistics/judgement.hpp"
#include "operators/core/enum_names.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff {
namespace {

constexpr double kNeighbourPart = 0.35;
constexpr int kMostRowAttempts = 4;
// A framework's call on this many elements is mostly kernel, and hardly dispatch.
constexpr double kUsualElements = 1 << 16;

bool brings_aten(const ProvenBuild& build) {
  return std::ranges::count(build.own_operators, kAtenOperators) > 0;
}

double nominal_cost_of(const Row& row) {
  return nominal_cost(row.signature.work.flops, bytes_moved(row.signature));
}

// What a build may refuse as a whole: the operator's pass, or one value of a choice or a count.
std::vector<std::string> features_of(const std::string& case_text, Pass pass) {
  const CaseRequest request = parse_case(case_text);
  std::vector<std::string> features = {request.op + " " + name_of(pass)};
  for (const auto& [name, value] : request.params) {
    if (value.size() < 16 && value.find('x') == std::string::npos)
      features.push_back(join({request.op, name, value}, " "));
  }
  return features;
}

}  // namespace

SamplesByOperator operators_to_hunt(Testbed& testbed, const Selection& selection) {
  SamplesByOperator known;
  for (const Operator& op : registered_operators()) known[op.name];
  SamplesByOperator usual = known;
  // The registry's operators would only call a few of ATen's again.
  if (std::ranges::all_of(testbed.builds, brings_aten)) {
    usual = aten_samples(testbed);
    known.insert(usual.begin(), usual.end());
  }
  SamplesByOperator chosen = selection.filters.empty() ? usual : SamplesByOperator();
  for (const std::string& filter : selection.filters) {
    const std::string glob = filter.substr(0, filter.find(':'));
    const std::size_t before = chosen.size();
    std::vector<std::string> names;
    for (const auto& entry : known) {
      names.push_back(entry.first);
      if (case_matches(glob, entry.first)) chosen.insert(entry);
    }
    if (chosen.size() > before ||
        std::ranges::any_of(chosen, [&](auto& each) { return case_matches(glob, each.first); }))
      continue;
    // A glob such as *bf16* is about the parameters.
    if (!filter.starts_with('*'))
      throw InputError("--filter " + in_quotes(filter) + " matches no operator; " +
                       suggest(usual_name_of(glob), names));
    chosen.insert(usual.begin(), usual.end());
  }
  return chosen;
}

CaseSource::CaseSource(HuntGround ground)
    : ground_(std::move(ground)),
      most_cost_(kMostDrawnCost),
      random_(static_cast<std::uint64_t>(ground_.seed)) {
  for (const auto& [op, samples] : ground_.operators) order_.push_back(op);
  std::ranges::shuffle(order_, random_);
  for (const Row& row : ground_.seeds) most_cost_ = std::max(most_cost_, nominal_cost_of(row));
}

HuntCandidate CaseSource::next(std::int64_t& draws) {
  if (!neighbours_.empty() && happens(random_, kNeighbourPart)) {
    HuntCandidate candidate = neighbours_.front();
    neighbours_.pop_front();
    return candidate;
  }
  const std::int64_t number = draws++ * ground_.shard.count + ground_.shard.number - 1;
  const std::uint64_t seed = seed_of(fmt::format("{} {}", ground_.seed, number));
  const std::int64_t count = ground_.seeds.empty() ? std::ssize(order_) : std::ssize(ground_.seeds);
  const auto turn = static_cast<std::size_t>(number % count);
  const std::int64_t visit = number / count;
  if (ground_.seeds.empty())
    return {Origin::drawn, order_[turn], ground_.selection.pass, 0, visit, seed};
  const Row& row = ground_.seeds[turn];
  // The later a visit, the farther it may go.
  const auto variations =
      visit == 0 ? 0 : 1 + seed % std::bit_width(static_cast<std::uint64_t>(visit));
  return {Origin::drawn, row.case_text, row.signature.pass, static_cast<int>(variations),
          visit,         seed};
}

NamedTexts CaseSource::draw_axes(const std::string& op, bool is_plain, Random& random) const {
  Params axes;
  const bool is_known = find_operator(op) != nullptr;
  for (const ParamSpec& spec : is_plain ? std::vector<ParamSpec>() : choices_of("")) {
    // Frameworks seldom run a convolution row-major. For ATen, only the precision tells much.
    const double chance = spec.name == "memory_format" ? (is_known ? 0.85 : 0.3)
                          : spec.name == "precision"   ? 0.55
                          : is_known                   ? 0.4
                                                       : 0;
    if (happens(random, chance)) axes.set(spec.name, pick(random, spec.choices));
  }
  if (ground_.varies_threads && happens(random, 0.15)) axes.set("threads", "1");
  for (const Axis& setting : ground_.selection.settings) {
    const bool applies = find_attribute(setting.name) == nullptr ||
                         (is_known && find_attribute(setting.name, find_operator(op)) != nullptr);
    if (applies) axes.set(setting.name, pick(random, setting.values));
  }
  return axes.all();
}

std::optional<Row> CaseSource::draw_row(const HuntCandidate& candidate, int attempt, Screen& screen,
                                        Random& random) const {
  const Operator* op = find_operator(candidate.case_text);
  // An ATen operator's first case is its plainest: the first sample, forward, in f32.
  const bool is_plain = op == nullptr && candidate.visit == 0;
  const Pass pass =
      candidate.pass.value_or(!is_plain && happens(random, 0.35) ? Pass::backward : Pass::forward);
  const NamedTexts axes = draw_axes(candidate.case_text, is_plain, random);
  if (op != nullptr) {
    const std::optional<Case> drawn = draw_case(*op, axes, random);
    return drawn ? screen.row_of(parse_case(drawn->text), pass) : std::nullopt;
  }
  const std::vector<std::string>& samples = ground_.operators.at(candidate.case_text);
  CaseRequest request =
      parse_case(samples[static_cast<std::size_t>(candidate.visit + attempt) % samples.size()]);
  for (const auto& [name, value] : axes) {
    if (!Params(request.params).has(name)) request.params.emplace_back(name, value);
  }
  const double factor = is_plain ? 1 : std::exp2(std::uniform_real_distribution(-3.0, 2.0)(random));
  return screen.row_of(request, pass,
                       {{"elements", std::to_string(std::lround(kUsualElements * factor))},
                        {"seed", std::to_string(is_plain ? 0 : 1 + random() % 1'000'000'000)}});
}

std::optional<Row> CaseSource::row_for(const HuntCandidate& candidate, Screen& screen) const {
  Random random(candidate.seed);
  const bool is_blind = candidate.origin == Origin::drawn && ground_.seeds.empty();
  for (int attempt = 0; attempt < kMostRowAttempts; ++attempt) {
    std::optional<Row> row;
    if (is_blind) {
      row = draw_row(candidate, attempt, screen, random);
    } else {
      const Pass pass = candidate.pass.value_or(Pass::forward);
      CaseRequest request = parse_case(candidate.case_text);
      for (int step = 0; step < candidate.variations; ++step)
        request = draw_neighbour(request, random, screen.acceptor(pass)).value_or(request);
      for (const Axis& setting :
           ground_.seeds.empty() ? ground_.selection.settings : std::vector<Axis>())
        request = with_param(request, setting.name, pick(random, setting.values));
      row = screen.row_of(request, pass);
    }
    if (row && nominal_cost_of(*row) <= 4 * most_cost_ &&
        passes_filters(ground_.selection, row->case_text))
      return row;
  }
  return std::nullopt;
}

bool CaseSource::take(const Row& row, Origin origin) {
  constexpr double kLeastTries = 5;
  constexpr std::uint64_t kRetryPeriod = 16;
  const auto is_refused = [&](const std::string& feature) {
    const Refusals& seen = refusals_[feature];
    return seen.tries >= kLeastTries && seen.refused == seen.tries;
  };
  if (origin == Origin::drawn &&
      std::ranges::any_of(features_of(row.case_text, row.signature.pass), is_refused) &&
      seed_of(row.case_text) % kRetryPeriod != 0)
    return false;
  return taken_.emplace(row.case_text, row.signature.pass).second;
}

void CaseSource::look_around(const Trial& trial, const std::string& reason, int most_cases,
                             int neighbours) {
  if (++visits_[reason] > most_cases) return;
  for (int count = 0; count < neighbours; ++count)
    neighbours_.push_back(
        {Origin::neighbour, trial.case_text, trial.pass, 1 + count % 2, 0, random_()});
}

void CaseSource::learn_from(const Trial& trial) {
  taken_.emplace(trial.case_text, trial.pass);
  if (trial.origin == Origin::shrunk) return;
  if (trial.origin == Origin::drawn) {
    for (const std::string& feature : features_of(trial.case_text, trial.pass)) {
      ++refusals_[feature].tries;
      refusals_[feature].refused += trial.outcome == Outcome::unsupported ? 1 : 0;
    }
  }
  if (!was_compared(trial.outcome)) return;
  if (is_lead(trial.outcome) && trial.outcome != Outcome::shared_fault)
    look_around(trial, trial.family, 3, 4);
  if (const std::string change = kernel_change(trial); !change.empty())
    look_around(trial, change + name_of(trial.pass), 8, 6);
  // An ATen operator's kernel is only its own name.
  if (find_operator(operator_of(trial)) != nullptr)
    look_around(trial, "new " + trial.kernels[kNew], 1, 4);
}

}  // namespace opdiff
