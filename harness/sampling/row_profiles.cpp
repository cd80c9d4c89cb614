#include "harness/sampling/row_profiles.hpp"

#include <fmt/core.h>

#include <future>
#include <set>

#include "harness/rounds/batch_plan.hpp"
#include "harness/sampling/function_names.hpp"
#include "harness/sampling/gpu_profiles.hpp"
#include "harness/statistics/sign_test.hpp"

namespace opdiff {
namespace {

// The periods are no round numbers, so that they fall in step with no timer. A stack is 8 kB.
constexpr double kStackPeriodNs = 997 * kMicrosecondNs;
constexpr double kPlainPeriodNs = 199 * kMicrosecondNs;
constexpr double kProfileTurnNs = 100 * kMillisecondNs;

// oneDNN then names its generated kernels in a file where perf looks for them.
const NamedTexts kNamingVariables = {{"ONEDNN_JIT_PROFILE", "2"}, {"DNNL_JIT_PROFILE", "2"}};

// The timed calls of one turn.
struct SampledTurn {
  std::size_t row = 0;
  double start_ns = 0;
  double end_ns = 0;
  double running_ns = 0;
  double call_ns = 0;
};

struct SampledSide {
  std::unique_ptr<Worker> parent;
  std::unique_ptr<Worker> worker;
  std::unique_ptr<PerfRecording> recording;
  std::vector<SampledTurn> turns;
  std::map<std::string, std::string> generated;

  ~SampledSide() {
    std::error_code ignored;
    if (worker) std::filesystem::remove(fmt::format("/tmp/perf-{}.map", worker->pid()), ignored);
  }
};

double running_ns_of(const Worker& worker) {
  const std::string counts = read_file(fmt::format("/proc/{}/schedstat", worker.pid()));
  return parse_real(counts.substr(0, counts.find(' '))).value_or(0);
}

void start_sampled_workers(Testbed& testbed, int threads, Sides<SampledSide>& sides) {
  for (const Side side : kSides) {
    Build build = testbed.builds[side].build;
    std::ranges::copy(kNamingVariables, std::back_inserter(build.spec.environment));
    sides[side].worker = std::make_unique<Worker>(build, first_cpus(testbed, threads),
                                                  testbed.arena, testbed.settings.timeout_ns);
  }
  for (const Side side : kSides) {
    SampledSide& each = sides[side];
    if (each.worker->is_parent()) {
      each.parent = std::move(each.worker);
      each.worker = each.parent->fork();
    }
    greet(testbed, side, *each.worker);
    each.worker->pause();
  }
}

void ask_for_generated(SampledSide& side) {
  try {
    for (const Message& line : side.worker->ask_lines({"generated"}, "done")) {
      if (line.verb == "generated") side.generated[line.text("file")] = line.text("name");
    }
  } catch (const WorkerFault& fault) {
    if (fault.kind == FaultKind::crash || fault.kind == FaultKind::hang) throw;
  }
}

// Gives the time of a call, which takes a few longer and longer batches to learn.
double warm_call_ns(Worker& worker, TimingRequest request, double enough_ns) {
  for (request.calls = 1;; request.calls *= 4) {
    const std::int64_t start_ns = now_ns();
    worker.time_batches_ns(request, 0);
    const auto taken_ns = static_cast<double>(now_ns() - start_ns);
    if (request.calls > 1 ? taken_ns > enough_ns : taken_ns > kSecondNs)
      return taken_ns / static_cast<double>(request.calls);
  }
}

void sample_row(Testbed& testbed, const Row& row, std::size_t index, double side_ns,
                Sides<SampledSide>& sides) {
  const Settings& settings = testbed.settings;
  const Program program = testbed.arena.program_for(row);
  const double turn_ns = std::min(kProfileTurnNs, side_ns / 2);
  Sides<TimingRequest> requests;
  Sides<double> call_ns{};
  for (const Side side : kSides) {
    Worker& worker = *sides[side].worker;
    worker.prepare(program);
    requests[side] = {
        .timing = settings.timing, .cold = settings.cold, .delay = settings.delay[side]};
    call_ns[side] = warm_call_ns(worker, requests[side], turn_ns / 16);
    requests[side].calls = 1 + static_cast<std::int64_t>(turn_ns / call_ns[side]);
    if (testbed.builds[side].lists_rows) ask_for_generated(sides[side]);
    worker.pause();
  }
  const double turns = side_ns / std::max(turn_ns, std::ranges::max(call_ns));
  for (const Side side : turn_order(std::max(1, static_cast<int>(turns)), testbed.random)) {
    Worker& worker = *sides[side].worker;
    SampledTurn turn{index, static_cast<double>(now_ns()), 0, -running_ns_of(worker)};
    const std::int64_t batch_ns = worker.time_batches_ns(requests[side], call_ns[side]).front();
    turn.end_ns = static_cast<double>(now_ns());
    worker.pause();
    turn.running_ns += running_ns_of(worker);
    turn.call_ns = static_cast<double>(batch_ns) / static_cast<double>(requests[side].calls);
    sides[side].turns.push_back(turn);
  }
}

StackTime stack_of(const PerfSample& sample, const SampledSide& side, double period_ns) {
  const Frame& inner = sample.frames.front();
  StackTime each{
      {}, side.generated.contains(inner.file) ? Activity::working : activity_of(inner), period_ns};
  for (const Frame& frame : sample.frames) {
    const bool is_caller = &frame != &inner;
    if (is_caller && frame.symbol.empty()) continue;
    // A caller in a library of threads does not wait: it has handed out this work.
    const std::string name = is_caller && activity_of(frame) == Activity::waiting
                                 ? short_function_name(frame.symbol)
                                 : name_of_frame(frame, side.generated);
    if (each.stack.empty() || each.stack.back() != name) each.stack.push_back(name);
    if (each.activity == Activity::waiting) break;
  }
  return each;
}

CallProfile profile_of_row(const SampledSide& side, const std::vector<PerfSample>& samples,
                           std::size_t row, int threads, double period_ns) {
  ThreadTimes times{.threads = threads};
  std::vector<double> calls_ns;
  for (const SampledTurn& turn : side.turns) {
    if (turn.row != row) continue;
    calls_ns.push_back(turn.call_ns);
    times.wall_ns += turn.end_ns - turn.start_ns;
    times.main_running_ns += turn.running_ns;
    for (const PerfSample& sample : samples) {
      if (sample.at_ns < turn.start_ns || sample.at_ns > turn.end_ns) continue;
      (sample.thread == side.worker->pid() ? times.main_thread : times.other_threads)
          .push_back(stack_of(sample, side, period_ns));
    }
  }
  return profile_of_call(times, median(calls_ns));
}

}  // namespace

std::vector<Sides<CallProfile>> profile_rows(Testbed& testbed, const std::vector<Row>& rows,
                                             const ProfileNeeds& needs) {
  if (std::ranges::all_of(testbed.builds, &ProvenBuild::profiles_kernels)) {
    std::vector<Sides<CallProfile>> profiles;
    profiles.reserve(rows.size());
    for (const Row& row : rows) profiles.push_back(profile_on_gpu(testbed, row, needs.side_ns));
    return profiles;
  }
  const int threads = rows.at(0).threads;
  const double period_ns = needs.with_stacks ? kStackPeriodNs : kPlainPeriodNs;
  Sides<SampledSide> sides;
  start_sampled_workers(testbed, threads, sides);
  for (SampledSide& side : sides)
    side.recording =
        std::make_unique<PerfRecording>(side.worker->pid(), period_ns, needs.with_stacks);
  for (std::size_t row = 0; row < rows.size(); ++row)
    sample_row(testbed, rows[row], row, needs.side_ns, sides);

  // Reading a framework's symbols takes seconds, so the sides do it at once.
  auto of_base = std::async(std::launch::async, [&] { return sides[kBase].recording->finish(); });
  Sides<std::vector<PerfSample>> samples;
  samples[kNew] = sides[kNew].recording->finish();
  samples[kBase] = of_base.get();
  std::vector<Sides<CallProfile>> profiles(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const Side side : kSides)
      profiles[row][side] = profile_of_row(sides[side], samples[side], row, threads, period_ns);
  }
  testbed.profile.charge("sampling");
  return profiles;
}

}  // namespace opdiff
