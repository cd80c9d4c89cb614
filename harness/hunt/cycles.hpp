#pragma once

// A hunt goes in cycles, so that findings come early. Each cycle screens cases until its leads need
// the rest of its time, and then shrinks them, confirms them and names their functions.

#include <mutex>

#include "harness/hunt/case_source.hpp"
#include "harness/hunt/confirm.hpp"
#include "harness/hunt/leads.hpp"
#include "harness/store/hunts.hpp"
#include "harness/system/suspension.hpp"

namespace opdiff {

inline double clock_ns() {
  return static_cast<double>(awake_ns());
}

// What the jobs share. They hold the mutex except while they talk to a worker.
struct Hunting {
  Run& run;
  Database& database;
  RunWriter& writer;
  CaseSource source;
  Hunt hunt;
  double start_ns;  // as if all earlier spending of a resumed hunt had been in this process
  double longest_call_ns;
  std::set<std::size_t> unsaved = {};
  int barren_candidates = 0;
  bool can_sample = true;
  std::mutex mutex = {};

  // The last step may overrun a little.
  double end_ns() const { return start_ns + 0.98 * run.record.budget_ns.value(); }
  bool is_slow() const { return std::ranges::any_of(run.testbed->builds, starts_slowly); }

  void add(Trial trial) {
    source.learn_from(trial);
    unsaved.insert(hunt.trials.size());
    hunt.trials.push_back(std::move(trial));
  }

  void save() {
    run.record.spent_ns = clock_ns() - start_ns;
    save_hunt(database, run.record.id, hunt, std::exchange(unsaved, {}));
    writer.save(run.record, {});
  }

  std::vector<Shortlist> shortlists() const {
    std::vector<RowResult> rows;
    rows.reserve(run.states.size());
    for (const RowState& state : run.states) rows.push_back(state.result);
    return shortlists_of(hunt, rows);
  }

  double shrinking_ns() const { return (is_slow() ? 1.2 : 0.3) * kSecondNs; }
  double sampling_ns(std::size_t families) const {
    return can_sample ? 0.5 * kSecondNs + 3 * run.testbed->start_ns +
                            0.3 * kSecondNs * static_cast<double>(families)
                      : 0;
  }

  // What following up the first of the shortlists would take, with the rows that are still open.
  double need_ns(std::span<const Shortlist> lists) const {
    double rows_ns = 0;
    bool has_rounds = std::ranges::any_of(run.states, is_open);
    for (const Shortlist& leads : lists) {
      rows_ns += shrinking_ns() + confirmation_ns(*run.testbed, leads.front());
      for (const Trial& lead : leads) rows_ns += confirmation_ns(*run.testbed, lead);
      has_rounds = has_rounds || leads.front().outcome == Outcome::slower;
    }
    return (rows_ns + (has_rounds ? confirmation_starts_ns(*run.testbed) : 0)) /
               static_cast<double>(run.testbed->settings.jobs) +
           (has_rounds ? sampling_ns(lists.size()) : 0);
  }
};

// Goes on until the budget is spent or no case is left to try. Throws Interrupted.
void hunt_in_cycles(Hunting& hunting);

}  // namespace opdiff
