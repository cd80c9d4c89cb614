#include "harness/model/profile.hpp"

#include <map>

namespace opdiff {
namespace {

constexpr const char* kInKernel = "(the kernel: page faults and system calls)";
constexpr const char* kAsleep = "(asleep, or kept off the CPU)";
// A function that has less of its side's time than this is not taken for another's replacement.
constexpr double kLeastReplacedPart = 0.1;

bool is_work(const StackTime& each) {
  return each.activity != Activity::waiting;
}

double total_ns(const std::vector<StackTime>& stacks, bool of_work) {
  double ns = 0;
  for (const StackTime& each : stacks) ns += is_work(each) == of_work ? each.ns : 0;
  return ns;
}

std::map<std::string, double> work_by_function(const std::vector<StackTime>& stacks) {
  std::map<std::string, double> times_ns;
  for (const StackTime& each : stacks) times_ns[each.stack.front()] += is_work(each) ? each.ns : 0;
  return times_ns;
}

// What a typical other thread did in each function beyond what the main thread did there.
std::vector<StackTime> work_beyond_main(const ThreadTimes& times) {
  const double others = std::max(times.threads - 1, 1);
  std::map<std::string, double> main_ns = work_by_function(times.main_thread);
  std::map<std::string, double> others_ns = work_by_function(times.other_threads);
  std::vector<StackTime> beyond;
  for (StackTime each : times.other_threads) {
    const std::string& name = each.stack.front();
    const double excess_ns = others_ns[name] / others - main_ns[name];
    if (!is_work(each) || excess_ns <= 0) continue;
    each.ns *= excess_ns / others_ns[name];
    beyond.push_back(std::move(each));
  }
  return beyond;
}

void pair_replacements(const Sides<CallProfile>& profiles, std::vector<FunctionTime>& functions) {
  const auto is_only_in = [&](Side side, const FunctionTime& each) {
    return each.activity <= Activity::unnamed && each.ns[other(side)] == 0 &&
           each.ns[side] >= kLeastReplacedPart * profiles[side].call_ns;
  };
  auto gone = functions.rbegin();
  for (FunctionTime& each : functions) {
    if (!is_only_in(kNew, each)) continue;
    gone = std::find_if(gone, functions.rend(), [&](auto& old) { return is_only_in(kBase, old); });
    if (gone == functions.rend()) return;
    each.replaces = (gone++)->name;
  }
}

}  // namespace

CallProfile profile_of_call(const ThreadTimes& times, double call_ns) {
  std::vector<StackTime> stacks = times.main_thread;
  const double sampled_ns = total_ns(stacks, true) + total_ns(stacks, false);
  const double running_ns = std::max(times.main_running_ns, sampled_ns);
  stacks.push_back({{kInKernel}, Activity::in_kernel, running_ns - sampled_ns});
  stacks.push_back({{kAsleep}, Activity::waiting, std::max(0.0, times.wall_ns - running_ns)});
  const double waiting_ns = total_ns(stacks, false);
  const double whole_ns = waiting_ns + total_ns(stacks, true);
  if (whole_ns <= 0) return {call_ns};
  const double working_threads =
      (total_ns(stacks, true) + total_ns(times.other_threads, true)) / whole_ns;

  const std::vector<StackTime> beyond = work_beyond_main(times);
  const double beyond_ns = total_ns(beyond, true);
  const double moved_ns = std::min(waiting_ns, beyond_ns);
  if (moved_ns > 0) {
    for (StackTime& each : stacks) each.ns *= is_work(each) ? 1 : 1 - moved_ns / waiting_ns;
    for (const auto& [stack, activity, ns] : beyond)
      stacks.push_back({stack, activity, ns * moved_ns / beyond_ns});
  }
  std::map<std::pair<Stack, Activity>, double> merged_ns;
  for (const auto& [stack, activity, ns] : stacks) merged_ns[{stack, activity}] += ns;
  CallProfile profile{call_ns, working_threads};
  for (const auto& [key, ns] : merged_ns) {
    if (ns > 0) profile.stacks.push_back({key.first, key.second, ns * call_ns / whole_ns});
  }
  return profile;
}

std::vector<FunctionTime> functions_of(const Sides<CallProfile>& profiles) {
  std::map<std::string, FunctionTime> by_name;
  for (const Side side : kSides) {
    for (const auto& [stack, activity, ns] : profiles[side].stacks)
      by_name.try_emplace(stack.front(), FunctionTime{stack.front(), activity})
          .first->second.ns[side] += ns;
  }
  std::vector<FunctionTime> functions;
  functions.reserve(by_name.size());
  for (const auto& [name, function] : by_name) functions.push_back(function);
  std::ranges::stable_sort(functions, {},
                           [](auto& each) { return each.ns[kBase] - each.ns[kNew]; });
  pair_replacements(profiles, functions);
  return functions;
}

}  // namespace opdiff
