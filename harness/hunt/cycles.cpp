#include "harness/hunt/cycles.hpp"

#include <fmt/core.h>

#include <atomic>

#include "harness/hunt/shrink.hpp"
#include "harness/model/causes.hpp"
#include "harness/system/interrupt.hpp"
#include "harness/system/log.hpp"
#include "harness/workers/jobs.hpp"

namespace opdiff {
namespace {

// The leads of a cycle may take this part of it.
constexpr double kMostLeadsPart = 0.6;
// A pair of workers screens for this long, and the next pair looks at its leads again.
constexpr double kPairLifeNs = kSecondNs;
// After so many candidates in a row that gave nothing new, there is nothing left to try.
constexpr int kMostBarrenCandidates = 5000;

// Step 1: take the next case, and look at it.
void screen_one(Hunting& hunting, Screen& screen) {
  std::unique_lock lock(hunting.mutex);
  const HuntCandidate candidate = hunting.source.next(hunting.hunt.draws);
  lock.unlock();
  const std::optional<Row> row = hunting.source.row_for(candidate, screen);
  lock.lock();
  if (!row || !hunting.source.take(*row, candidate.origin)) {
    ++hunting.barren_candidates;
    const std::vector<std::string>& filters = hunting.source.ground().selection.filters;
    const bool may_be_filtered = std::ranges::any_of(filters, [](const std::string& glob) {
      return glob.starts_with('*') || glob.find(':') != std::string::npos;
    });
    if (!row && candidate.origin == Origin::drawn && candidate.visit == 0 && !may_be_filtered)
      hunting.add({.case_text = candidate.case_text, .outcome = Outcome::not_callable});
    return;
  }
  lock.unlock();
  Trial trial = screen.look_at(*row, Look::at_everything);
  trial.origin = candidate.origin;
  if (is_lead(trial.outcome)) trial.family = family_of(trial);
  lock.lock();
  hunting.barren_candidates = 0;
  hunting.add(std::move(trial));
}

// Step 2: look at the leads again in other processes, since most are one process's bad luck.
void look_again(Hunting& hunting, Screen& screen, double deadline_ns) {
  std::unique_lock lock(hunting.mutex);
  for (const std::size_t position : unsteady_leads(hunting.hunt)) {
    const Trial lead = hunting.hunt.trials[position];
    if (clock_ns() > deadline_ns) return;
    lock.unlock();
    const std::optional<Row> row = screen.row_of(parse_case(lead.case_text), lead.pass);
    const Trial again =
        row ? screen.look_at(*row,
                             lead.outcome == Outcome::slower ? Look::at_time : Look::at_everything)
            : Trial();
    lock.lock();
    take_in_look(hunting.hunt.trials[position], again);
    hunting.unsaved.insert(position);
  }
}

void screen_until_leads_need_the_rest(Hunting& hunting, double cycle_end_ns) {
  const double most_need_ns = kMostLeadsPart * (cycle_end_ns - clock_ns());
  const double pair_life_ns = std::min(kPairLifeNs * (hunting.is_slow() ? 4 : 1), most_need_ns / 8);
  in_each_job(*hunting.run.testbed, [&](Testbed& job, const std::stop_token& stop) {
    Screen screen(job, hunting.longest_call_ns);
    for (;; screen.renew()) {
      std::unique_lock lock(hunting.mutex);
      const std::vector<Shortlist> lists = hunting.shortlists();
      // The last pair's leads get their looks too, and one of them may prove steady.
      const double spare_ns =
          pair_life_ns / 2 +
          hunting.need_ns(std::array{Shortlist{{.case_text = "", .outcome = Outcome::slower}}});
      const double end_ns =
          cycle_end_ns -
          std::min(std::max(hunting.need_ns(lists) + pair_life_ns / 2, spare_ns), most_need_ns);
      hunting.save();
      show_progress(
          fmt::format("screened {}, with {} to follow up; at most {} left",
                      counted(hunting.hunt.trials.size(), "case"), counted(lists.size(), "lead"),
                      format_duration(std::max(hunting.end_ns() - clock_ns(), kSecondNs))));
      if (stop.stop_requested() || clock_ns() >= end_ns ||
          hunting.barren_candidates > kMostBarrenCandidates)
        break;
      lock.unlock();
      look_again(hunting, screen, end_ns);
      const double pair_end_ns = std::min(end_ns, clock_ns() + pair_life_ns);
      do {
        throw_if_interrupted();
        screen_one(hunting, screen);
      } while (clock_ns() < pair_end_ns);
    }
    for (int look = 1; look < kSteadyLooks; ++look, screen.renew())
      look_again(hunting, screen, clock_ns() + most_need_ns / 8);
  });
}

// Step 3: shrink the first lead of each family, and give the rows to confirm.
std::vector<Row> shrink_leads(Hunting& hunting, const std::vector<Shortlist>& lists) {
  std::vector<std::vector<Row>> rows_of_each(lists.size());
  std::atomic<std::size_t> next_list = 0;
  const double end_ns = clock_ns() + hunting.shrinking_ns() * static_cast<double>(lists.size()) /
                                         static_cast<double>(hunting.run.testbed->settings.jobs);
  in_each_job(*hunting.run.testbed, [&](Testbed& job, const std::stop_token& stop) {
    Screen screen(job, hunting.longest_call_ns);
    for (std::size_t list = next_list++; list < lists.size() && !stop.stop_requested();
         list = next_list++) {
      show_progress(fmt::format("shrinking lead {} of {}", list + 1, lists.size()));
      Shortlist leads = lists[list];
      // What one lead does not use is left to the others, and the first ones matter most.
      const double fair_ns = (end_ns - clock_ns()) * static_cast<double>(job.settings.jobs) /
                             static_cast<double>(lists.size() - list);
      const double allowed_ns = std::max(1.5 * fair_ns, hunting.shrinking_ns() / 2);
      if (const auto shrunk = shrink(screen, leads.front(), clock_ns() + allowed_ns)) {
        leads.insert(leads.begin(), *shrunk);
        const std::scoped_lock lock(hunting.mutex);
        hunting.add(*shrunk);
      }
      for (const Trial& lead : leads) {
        if (auto row = screen.row_of(parse_case(lead.case_text), lead.pass))
          rows_of_each[list].push_back(*row);
      }
    }
  });
  hunting.save();
  std::set<std::pair<std::string, Pass>> known;
  for (const RowState& state : hunting.run.states)
    known.emplace(state.result.case_text, state.result.pass);
  std::vector<Row> rows;
  for (const std::vector<Row>& each : rows_of_each) {
    std::ranges::copy_if(each, std::back_inserter(rows), [&](const Row& row) {
      return known.emplace(row.case_text, row.signature.pass).second;
    });
  }
  return rows;
}

// Step 4: confirm as many families as the time allows, and sample those that hold.
void follow_up(Hunting& hunting, double cycle_end_ns) {
  std::vector<Shortlist> lists = hunting.shortlists();
  while (lists.size() > 1 && hunting.need_ns(lists) > cycle_end_ns - clock_ns()) lists.pop_back();
  // A cycle may borrow from the next, since half a proof is worth nothing.
  const double end_ns = std::min(hunting.end_ns(), clock_ns() + 1.5 * hunting.need_ns(lists));
  const std::vector<Row> rows = shrink_leads(hunting, lists);
  const double sampling_ns = std::min(hunting.sampling_ns(lists.size()), (end_ns - clock_ns()) / 4);
  confirm_rows(hunting.run, hunting.writer, rows,
               1 / static_cast<double>(hunting.source.ground().shard.count), end_ns - sampling_ns);
  try {
    if (hunting.can_sample)
      hunting.unsaved.merge(
          name_functions(hunting.run, hunting.hunt, hunting.end_ns() - hunting.sampling_ns(0)));
  } catch (const InputError& error) {
    hunting.can_sample = false;
    const std::string warning = std::string("no functions are named: ") + error.what();
    if (std::ranges::count(hunting.run.record.warnings, warning) == 0)
      hunting.run.record.warnings.push_back(warning);
  }
  hunting.save();
}

}  // namespace

void hunt_in_cycles(Hunting& hunting) {
  const double starts_ns = confirmation_starts_ns(*hunting.run.testbed);
  const double budget_ns = hunting.run.record.budget_ns.value();
  const double usual_ns = std::max({20 * kSecondNs, 6 * starts_ns, budget_ns / 20});
  do {
    const double left_ns = hunting.end_ns() - clock_ns();
    const double cycle_end_ns =
        clock_ns() + left_ns / std::max(1.0, std::round(left_ns / usual_ns));
    screen_until_leads_need_the_rest(hunting, cycle_end_ns);
    follow_up(hunting, cycle_end_ns);
  } while (hunting.end_ns() - clock_ns() >
               std::max(budget_ns / 25, 2 * starts_ns + hunting.sampling_ns(0)) &&
           hunting.barren_candidates <= kMostBarrenCandidates);
}

}  // namespace opdiff
