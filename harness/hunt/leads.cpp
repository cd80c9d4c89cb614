#include "harness/hunt/leads.hpp"

#include <cmath>
#include <map>
#include <set>

#include "harness/model/causes.hpp"

namespace opdiff {
namespace {

constexpr int kEnoughSteadyLeads = 4;
constexpr std::size_t kMostOperatorsOfFamily = 3;
// A family whose rows have been refuted this often is noise.
constexpr int kMostRefutedRows = 4;

}  // namespace

std::vector<std::size_t> unsteady_leads(const Hunt& hunt) {
  std::map<std::string, int> counts;
  std::vector<std::size_t> positions;
  for (std::size_t position = 0; position < hunt.trials.size(); ++position) {
    const Trial& trial = hunt.trials[position];
    if (!is_lead(trial.outcome) || trial.origin == Origin::shrunk) continue;
    is_steady(trial) ? void(++counts[trial.family]) : positions.push_back(position);
  }
  std::ranges::stable_sort(positions, std::greater(),
                           [&](auto at) { return hunt.trials[at].ratio; });
  std::erase_if(positions,
                [&](auto at) { return ++counts[hunt.trials[at].family] > kEnoughSteadyLeads; });
  return positions;
}

void take_in_look(Trial& lead, const Trial& again) {
  ++lead.looks;
  if (again.outcome != lead.outcome) lead.outcome = Outcome::alike;
  if (again.outcome == Outcome::slower || again.outcome == Outcome::alike)
    lead.ratio = std::min(lead.ratio, again.ratio);
}

std::vector<Shortlist> shortlists_of(const Hunt& hunt, const std::vector<RowResult>& rows) {
  std::map<std::pair<std::string, Pass>, const RowResult*> measured;
  for (const RowResult& row : rows) measured[{row.case_text, row.pass}] = &row;
  std::map<std::string, Shortlist> families;
  std::map<std::string, int> refuted;
  for (const Trial& trial : hunt.trials) {
    if (!is_lead(trial.outcome)) continue;
    if (const auto row = measured.find({trial.case_text, trial.pass}); row != measured.end()) {
      refuted[trial.family] += is_refuted(*row->second) ? 1 : kMostRefutedRows;
    } else if (is_steady(trial) && trial.origin != Origin::shrunk) {
      families[trial.family].push_back(trial);
    }
  }
  std::vector<Shortlist> shortlists;
  for (auto& [family, leads] : families) {
    if (refuted[family] >= kMostRefutedRows) continue;
    // Of leads that are about as much slower, the quickest is the easiest to shrink and to prove.
    std::ranges::stable_sort(leads, {}, [](const Trial& lead) {
      return std::max(lead.base_ns, 1e5) / std::pow(lead.ratio - 0.99, 4);
    });
    std::set<std::string> operators;
    std::erase_if(leads, [&](const Trial& lead) {
      return operators.size() == kMostOperatorsOfFamily ||
             !operators.insert(operator_of(lead)).second;
    });
    shortlists.push_back(leads);
  }
  std::ranges::stable_sort(shortlists, std::greater(), [](const Shortlist& leads) {
    const Trial& lead = leads.front();
    // A large slowdown is worth proving even in a rare operator.
    return importance_of(lead) * (lead.outcome == Outcome::slower ? lead.ratio : 1);
  });
  return shortlists;
}

double share_of_hunted_row(std::size_t position) {
  constexpr double kUsualRows = 50;  // so many rows get half
  const double place = kUsualRows + static_cast<double>(position);
  return kUsualRows / (place * (place + 1));
}

}  // namespace opdiff
