#include "harness/screen/screen.hpp"

#include <cmath>
#include <cstring>

#include "harness/accuracy/first_call.hpp"
#include "harness/accuracy/outputs.hpp"
#include "harness/accuracy/own_results.hpp"
#include "harness/rounds/batch_plan.hpp"
#include "harness/statistics/judgement.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff {
namespace {

constexpr double kScreenBatchNs = 40 * kMicrosecondNs;
// A smaller loss is of the dispatch and not of a kernel. A framework's dispatch takes microseconds.
constexpr double kLeastLossNs = 50;
constexpr double kLeastFrameworkLossNs = 4 * kMicrosecondNs;
// Where the sides agree, the reference can show only a fault of both. That gets this part of the
// time, on small cases.
constexpr double kReferencePart = 0.1;
constexpr double kMostReferenceFlops = 2e6;
// Below this cost a call's time says little of its kernel's pace.
constexpr double kLeastTellingCost = 1e4;

double cost_of(const Row& row) {
  return nominal_cost(row.signature.work.flops, bytes_moved(row.signature));
}

MappedTensors copy_of(const MappedTensors& outputs) {
  MappedTensors copy{{}, {}, outputs.overrun};
  for (const Elements& values : outputs.values) copy.values.push_back(values.copied());
  return copy;
}

bool have_same_bytes(const MappedTensors& left, const MappedTensors& right) {
  return left.overrun == right.overrun &&
         std::ranges::equal(left.values, right.values, [](auto& one, auto& another) {
           return std::memcmp(one.bytes().data(), another.bytes().data(), one.bytes().size()) == 0;
         });
}

Outcome outcome_of(const Sides<SideResult>& sides) {
  const Status base = sides[kBase].status.value_or(Status::ok);
  const Status changed = sides[kNew].status.value_or(Status::ok);
  if (base == Status::unsupported) return Outcome::unsupported;
  if (base != Status::ok)
    return changed == Status::ok ? Outcome::base_fault : Outcome::shared_fault;
  return changed == Status::ok      ? Outcome::alike
         : changed == Status::wrong ? Outcome::wrong
                                    : Outcome::failed;
}

}  // namespace

struct Screen::Looking {
  const Row& row;
  Look look;
  Program program;
  Sides<SideResult> sides = {};
  Sides<std::optional<FaultKind>> faults = {};
  Sides<MappedTensors> outputs = {};
  OwnEvidence own = {};
  bool is_too_costly = false;
  double ratio = 1;

  bool is_fit() const { return !is_too_costly && !sides[kBase].status && !sides[kNew].status; }
  std::string pace_key() const { return row.op + " " + sides[kBase].kernel; }
};

Screen::Screen(Testbed& testbed, double longest_call_ns, bool is_careful)
    : testbed_(testbed), longest_call_ns_(longest_call_ns), is_careful_(is_careful) {}

Worker& Screen::turn_to(Side side, int threads) {
  std::unique_ptr<Worker>& wanted = workers_[threads][side];
  for (const auto& [count, pair] : workers_) {
    for (const std::unique_ptr<Worker>& worker : pair) {
      if (worker && worker != wanted) worker->pause();
    }
  }
  if (!wanted) {
    std::unique_ptr<Worker> started = spawn_worker(testbed_, side, threads);
    greet(testbed_, side, *started);
    const double least_ns = starts_slowly(testbed_.builds[side]) ? 2 * kSecondNs : kSecondNs;
    // A user's file may load or compile for long as it prepares.
    if (!testbed_.builds[side].lists_rows)
      started->set_timeout_ns(
          std::min(testbed_.settings.timeout_ns, std::max(least_ns, 20 * longest_call_ns_)));
    wanted = std::move(started);
    testbed_.profile.charge("starting and ending workers");
  }
  return *wanted;
}

void Screen::discard_workers() {
  for (const auto& [count, pair] : workers_) {
    for (const std::unique_ptr<Worker>& worker : pair) {
      if (worker) worker->kill();
    }
  }
  workers_.clear();
}

void Screen::renew() {
  discard_workers();
  if (std::ranges::none_of(testbed_.builds, starts_slowly))
    renew_parents(testbed_, {kBase, kNew}, testbed_.settings.threads);
}

std::optional<Row> Screen::row_of(const CaseRequest& request, Pass pass, const NamedTexts& wishes) {
  const int threads = testbed_.settings.threads;
  try {
    const Operator* op = find_operator(request.op);
    SelectedCase selected{op != nullptr ? resolve_case(*op, request.params)
                                        : turn_to(kBase, threads).describe(request, wishes)};
    std::erase_if(selected.passes, [&](const PassSignature& each) { return each.pass != pass; });
    if (selected.passes.empty()) return std::nullopt;
    const std::vector<Row> rows = rows_of({selected}, threads, own_resources());
    Resources of_one_job = own_resources();
    of_one_job.available_bytes /= 2 * testbed_.settings.jobs;
    require_memory(rows, of_one_job);
    if (rows.front().threads <= std::ssize(testbed_.cpus)) return rows.front();
  } catch (const WorkerFault& fault) {
    // A worker that has refused a case in words is still fit.
    if (fault.kind == FaultKind::crash || fault.kind == FaultKind::hang)
      workers_[threads][kBase].reset();
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the case is not valid
  }
  return std::nullopt;
}

Accepts Screen::acceptor(Pass pass) {
  return [this, pass](const CaseRequest& request) { return row_of(request, pass).has_value(); };
}

void Screen::on_side(Looking& looking, Side side, const std::function<void(Worker&)>& action) {
  try {
    action(turn_to(side, looking.row.threads));
  } catch (const WorkerFault& fault) {
    const bool is_refusal = fault.kind == FaultKind::unsupported;
    looking.faults[side] = fault.kind;
    looking.sides[side].status = is_refusal ? Status::unsupported : Status::failed;
    looking.sides[side].reason = fault.what();
    if (!is_refusal) workers_[looking.row.threads][side].reset();
  }
}

void Screen::first_call(Looking& looking, Side side) {
  on_side(looking, side, [&](Worker& worker) {
    const Row& row = looking.row;
    looking.sides[side].kernel = worker.prepare(looking.program).kernel;
    testbed_.profile.charge("mapping and preparing");
    if (has_own_tensors(row.signature)) {
      if (looking.look == Look::at_everything)
        looking.own.results[side] = fetch_results(testbed_, worker, "plain", looking.own.caveat);
      return;
    }
    looking.is_too_costly = ns_per_cost_[looking.pace_key()] * cost_of(row) > longest_call_ns_;
    if (looking.is_too_costly || looking.look == Look::at_time) return;
    call_for_check_ns(testbed_, worker, row, looking.program);
    worker.pause();
    looking.outputs[side] = copy_of(map_tensors(testbed_.arena, looking.program, true));
  });
  testbed_.profile.charge("first calls");
}

void Screen::compare_values(Looking& looking) {
  const Row& row = looking.row;
  Sides<Accuracy> sides;
  if (has_own_tensors(row.signature)) {
    OwnEvidence& own = looking.own;
    if (compare_results(own.results[kBase], own.results[kNew]).fault.empty()) return;
    for (const Side side : kSides)
      on_side(looking, side, [&](Worker& worker) { gather_results(testbed_, side, worker, own); });
    if (!looking.is_fit() || own.differs_from_itself) return;
    sides = assess_sides(own);
  } else {
    const auto& [base, changed] = looking.outputs;
    sides[kBase] = assess_outputs(row, {}, base);
    sides[kNew] = have_same_bytes(base, changed)
                      ? sides[kBase]
                      : assess_outputs(row, expect_like(base.values), changed);
    const std::int64_t start_ns = awake_ns();
    const bool has_time =
        row.signature.work.flops < kMostReferenceFlops &&
        reference_ns_ < kReferencePart * static_cast<double>(start_ns - started_ns_);
    if (row.reference != nullptr &&
        (has_time || !sides[kBase].fault.empty() || !sides[kNew].fault.empty())) {
      testbed_.arena.reset_written(row.case_text, looking.program);  // restores the state
      const Expectation expectation =
          expect_from_reference(row, map_tensors(testbed_.arena, looking.program, false).values);
      for (const Side side : kSides)
        sides[side] = assess_outputs(row, expectation, looking.outputs[side]);
      reference_ns_ += static_cast<double>(awake_ns() - start_ns);
    }
  }
  for (const Side side : kSides) {
    if (sides[side].fault.empty()) continue;
    looking.sides[side].status = Status::wrong;
    looking.sides[side].reason = sides[side].fault;
  }
}

// Two turns of each side are enough for most cases. One that looks changed gets four more.
void Screen::compare_times(Looking& looking) {
  const Settings& settings = testbed_.settings;
  Sides<double> call_ns{};
  for (const Side side : kSides) {
    on_side(looking, side, [&](Worker& worker) {
      const auto times_ns = worker.time_batches_ns({.batches = 2, .timing = settings.timing}, 0);
      call_ns[side] = std::max(1.0, static_cast<double>(std::ranges::min(times_ns)));
    });
    if (!looking.is_fit()) return;
    if (side == kNew) break;
    if (const double cost = cost_of(looking.row); cost > kLeastTellingCost)
      ns_per_cost_[looking.pace_key()] = call_ns[kBase] / cost;
    looking.is_too_costly = call_ns[kBase] > longest_call_ns_;
    if (looking.is_too_costly) return;
  }
  looking.sides[kBase].call_ns = call_ns[kBase];
  looking.ratio = call_ns[kNew] / call_ns[kBase];
  if (call_ns[kNew] > 4 * longest_call_ns_) return;

  RoundSample sample;
  const bool allocates = testbed_.builds[kBase].traits.allocates_results;
  const double batch_ns = std::max(kScreenBatchNs, kBatchTicks * testbed_.builds[kBase].tick_ns);
  for (const Side side : kSides)
    sample.calls[side] = 1 + static_cast<std::int64_t>(batch_ns / call_ns[side]);
  const auto take_turns = [&](int turns) {
    for (const Side side : turn_order(turns, testbed_.random)) {
      const bool is_short = call_ns[kBase] < 5 * batch_ns;
      const TimingRequest request{(is_short ? sample.calls[side] : 0) + (allocates ? 2 : 0),
                                  is_short || allocates ? 2 : 1,
                                  sample.calls[side],
                                  settings.timing,
                                  settings.cold,
                                  settings.delay[side]};
      on_side(looking, side, [&](Worker& worker) {
        std::ranges::copy(worker.time_batches_ns(request, call_ns[side]),
                          std::back_inserter(sample.batches_ns[side]));
      });
      if (!looking.is_fit()) return;
    }
    const Observation seen = observe(sample).value();
    looking.ratio = std::exp(seen.typical);
    looking.sides[kBase].call_ns = seen.call_ns[kBase];
  };
  take_turns(2);
  if (looking.is_fit() &&
      (is_careful_ || looking.look == Look::at_time || looking.ratio > 1 + settings.threshold / 2))
    take_turns(4);
}

Trial Screen::look_at(const Row& row, Look look) {
  testbed_.profile.charge("making cases");
  Looking looking{row, look, testbed_.arena.unchecked_program_for(row)};
  testbed_.profile.charge("filling tensors");
  first_call(looking, kBase);
  looking.is_too_costly |= looking.faults[kBase] == FaultKind::hang;
  if (!looking.is_too_costly && looking.faults[kBase] != FaultKind::unsupported)
    first_call(looking, kNew);
  if (looking.is_fit() && look == Look::at_everything) compare_values(looking);
  testbed_.profile.charge("checking accuracy");
  if (looking.is_fit()) compare_times(looking);
  testbed_.profile.charge("timed calls");
  for (const std::unique_ptr<Worker>& worker : workers_[row.threads]) {
    if (worker) worker->pause();
  }

  const auto& [base, changed] = looking.sides;
  Trial trial{row.case_text,
              row.signature.pass,
              outcome_of(looking.sides),
              {base.kernel, changed.kernel},
              base.call_ns.value_or(0),
              looking.ratio,
              changed.reason.empty() ? base.reason : changed.reason};
  const bool is_own = has_own_tensors(row.signature);
  if (looking.is_too_costly || looking.faults[kBase] == FaultKind::hang) {
    trial.outcome = Outcome::too_costly;
  } else if (is_own && looking.faults[kBase] == FaultKind::error) {
    trial.outcome = Outcome::not_callable;  // the framework has refused it in words
  } else if (trial.outcome == Outcome::alike && trial.ratio >= 1 + testbed_.settings.threshold &&
             (trial.ratio - 1) * trial.base_ns >= (is_own ? kLeastFrameworkLossNs : kLeastLossNs)) {
    trial.outcome = Outcome::slower;
  }
  // A worker that wrote outside its tensors may have spoiled itself.
  for (const Side side : kSides) {
    if (looking.sides[side].status == Status::wrong) workers_[row.threads][side].reset();
  }
  return trial;
}

}  // namespace opdiff
