#include "harness/rounds/schedule.hpp"

#include <algorithm>

#include "harness/model/units.hpp"
#include "harness/rounds/batch_plan.hpp"
#include "harness/rounds/steal_watch.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

constexpr double kStartNs = 20 * kMillisecondNs;

// Spends the budget on rows that never get decided, and gives the time used.
double spend(std::vector<RowLoad>& rows, double budget_ns, std::size_t slower_row = SIZE_MAX) {
  double spent_ns = 0;
  for (;;) {
    const auto chosen = rows_for_next_round(rows, kStartNs, budget_ns - spent_ns);
    if (chosen.empty()) return spent_ns;
    spent_ns += kStartNs;
    for (const std::size_t i : chosen) {
      spent_ns += rows[i].round_ns;
      rows[i].charged_ns += charge_for(rows[i].round_ns, ++rows[i].rounds, i == slower_row ? 1 : 0);
    }
  }
}

TEST_CASE("the budget holds and a costly row does not starve the others") {
  std::vector<RowLoad> rows = {{10 * kMillisecondNs}, {10 * kMillisecondNs}, {2 * kSecondNs}};
  const double spent_ns = spend(rows, 10 * kSecondNs);
  CHECK(spent_ns <= 10 * kSecondNs);
  CHECK(spent_ns > 9.9 * kSecondNs);
  CHECK(rows[0].rounds > 100);
  CHECK(rows[2].rounds >= 1);
}

TEST_CASE("every row gets one round whatever the budget") {
  std::vector<RowLoad> rows(5, {kSecondNs});
  spend(rows, kMillisecondNs);
  for (const RowLoad& row : rows) CHECK(row.rounds == 1);
}

TEST_CASE("a row that looks slower gets more rounds") {
  std::vector<RowLoad> rows(200, {50 * kMillisecondNs});
  spend(rows, 2 * kMinuteNs, 7);
  CHECK(rows[7].rounds > 2 * rows[8].rounds);
}

TEST_CASE("the rows that a budget cannot decide are foreseen with a budget that would do") {
  std::vector<RowLoad> rows = {{kMillisecondNs, 0, 0, 14}, {5 * kSecondNs, 0, 0, 10}};
  CHECK(foresee_shortfall(rows, kStartNs, 20 * kSecondNs) == std::vector<std::size_t>{1});
  CHECK(foresee_shortfall(rows, kStartNs, usual_need_ns(rows, kStartNs)).empty());
}

TEST_CASE("the automatic budget is 30 rounds within its limits") {
  CHECK(automatic_budget_ns(usual_need_ns({{kMillisecondNs}}, kStartNs)) == 30 * kSecondNs);
  CHECK(automatic_budget_ns(usual_need_ns({{3 * kSecondNs}}, kSecondNs)) == 2 * kMinuteNs);
  CHECK(automatic_budget_ns(usual_need_ns({{kMinuteNs}}, kStartNs)) == 10 * kMinuteNs);
}

TEST_CASE("a batch lasts a thousand ticks and has the same calls on both sides") {
  const BatchPlan plan = plan_batches({.call_ns = {2000, 3000}, .tick_ns = 1000});
  CHECK(plan.calls[kBase] == 500);
  CHECK(plan.calls[kNew] == 500);
}

TEST_CASE("a side 2000 times slower makes few calls") {
  const Sides<double> call_ns = {10'000, 20'000'000};
  const BatchPlan plan = plan_batches({.call_ns = call_ns, .tick_ns = 30});
  CHECK(plan.calls[kBase] > 1);
  CHECK(plan.calls[kNew] == 1);
  CHECK(planned_ns(plan, call_ns) < 3 * call_ns[kNew]);
}

TEST_CASE("a call of a second is made once a side") {
  const Sides<double> call_ns = {kSecondNs, kSecondNs};
  CHECK(planned_ns(plan_batches({.call_ns = call_ns}), call_ns) < 2.01 * kSecondNs);
}

TEST_CASE("after a slow start a row gets calls that take about as long as its part of that") {
  const Sides<double> call_ns = {1e6, 1e6};
  CHECK(plan_batches({.call_ns = call_ns}).turns == 4);
  CHECK(plan_batches({.call_ns = call_ns, .start_ns = 40e6}).turns == 4);
  CHECK(plan_batches({.call_ns = call_ns, .start_ns = 40e6, .starts_slowly = true}).turns == 20);
  CHECK(plan_batches({.call_ns = call_ns, .start_ns = 9e9, .starts_slowly = true}).turns == 50);
}

TEST_CASE("a noisy row gets the batches that it wants, as far as they are cheaper than rounds") {
  const auto turns = [](double wanted_batches, double start_ns, int rounds) {
    return plan_batches({.call_ns = {1e6, 1e6},
                         .wanted_batches = wanted_batches,
                         .rounds = rounds,
                         .start_ns = start_ns})
        .turns;
  };
  CHECK(turns(1000, 0, 3) == 4);
  CHECK(turns(10, 200e6, 3) == 10);
  CHECK(turns(1000, 200e6, 3) == 50);
  // A row that has proved hard to decide grows even where rounds are cheap.
  CHECK(turns(10, 0, 14) == 10);
  CHECK(turns(1000, 0, 14) == 12);
}

TEST_CASE("buffers of a side's own are warmed before every turn unless caches are to be cold") {
  const Sides<double> call_ns = {5e5, 5e5};
  CHECK(plan_batches({.call_ns = call_ns}).turn_warmup[kNew] == 0);
  CHECK(plan_batches({.call_ns = call_ns, .copies_tensors = true}).turn_warmup[kNew] == 3);
  CHECK(plan_batches({.call_ns = {5e6, 5e6}, .copies_tensors = true}).turn_warmup[kNew] == 1);
  const BatchPlan framework = plan_batches({.call_ns = call_ns, .allocates_results = true});
  CHECK(framework.first_warmup[kNew] == 12);
  CHECK(framework.batches == 3);
  CHECK(plan_batches({.call_ns = call_ns, .cold = true, .allocates_results = true})
            .turn_warmup[kNew] == 0);
}

TEST_CASE("long calls are sliced and a noisy row gets more of them") {
  CHECK(plan_batches({.call_ns = {5e6, 5e6}}).slice_ns == 0);
  CHECK(plan_batches({.call_ns = {64e6, 70e6}}).slice_ns == 2e6);
  CHECK(plan_batches({.call_ns = {64e6, 70e6}}).turns == 1);
  CHECK(plan_batches({.call_ns = {64e6, 70e6}, .wanted_batches = 24, .rounds = 14}).turns == 4);
}

TEST_CASE("a row that looks far slower after a slow start gets short rounds to itself") {
  std::vector<RowLoad> rows(9, {kMillisecondNs, 0, 1, 9});
  rows[4].is_urgent = true;
  CHECK(rows_for_next_round(rows, kSecondNs, kMinuteNs) == std::vector<std::size_t>{4});
  CHECK(rows_for_next_round(rows, kSecondNs, 5 * kSecondNs).size() == 9);
  rows[4].rounds = 9;
  CHECK(rows_for_next_round(rows, kSecondNs, kMinuteNs).size() == 9);
}

TEST_CASE("a costly row that would keep a gate from passing is not rationed") {
  std::vector<RowLoad> rows(20, {10 * kMillisecondNs});
  rows.push_back({.round_ns = kSecondNs, .is_pressing = true});
  spend(rows, 10 * kSecondNs);
  CHECK(rows.back().rounds >= 8);
}

TEST_CASE("only a stall that stolen time explains counts as robbed") {
  const Scratch root;
  const auto steal = [&](int ticks) {
    root.write("proc/stat", "cpu0 1 0 1 1 0 0 0 " + std::to_string(ticks) + " 0 0\n");
  };
  steal(0);
  StealWatch watch({0}, root.path());
  CHECK_FALSE(watch.was_robbed(1e6, 101e6));
  steal(10);
  CHECK_FALSE(watch.was_robbed(1e6, 3e6));
  CHECK(watch.was_robbed(1e6, 101e6));
  CHECK_FALSE(watch.was_robbed(1e6, 101e6));
}

TEST_CASE("a costly row gets the rounds it needs to be flagged while the budget affords them") {
  std::vector<RowLoad> rows(20, {10 * kMillisecondNs, 0, 0, 14});
  rows.push_back({kSecondNs, 0, 0, 10});
  spend(rows, 30 * kSecondNs);
  CHECK(rows.back().rounds >= 10);
}

TEST_CASE("turns come in mirrored blocks that either side may lead") {
  std::mt19937_64 random(1);
  const std::vector<Side> order = turn_order(2000, random);
  int base_leads = 0;
  for (std::size_t i = 0; i < order.size(); i += 4) {
    CHECK((order[i] == order[i + 3] && order[i + 1] == order[i + 2] && order[i] != order[i + 1]));
    base_leads += order[i] == kBase ? 1 : 0;
  }
  CHECK(std::abs(base_leads - 500) < 50);
}

}  // namespace
}  // namespace opdiff
