#pragma once

// A profile divides the wall time of one call among call stacks. These pure functions make one from
// the samples of all threads, and set two side by side.

#include "harness/model/comparison.hpp"

namespace opdiff {

enum class Activity {
  working,
  unnamed,  // working, in code that has no symbol
  in_kernel,
  waiting,  // spinning for other threads, or asleep
};
inline std::vector<std::string> names_of(Activity /*tag*/) {
  return {"working", "unnamed", "in_kernel", "waiting"};
}

// A function and then its callers.
using Stack = std::vector<std::string>;

struct StackTime {
  Stack stack;
  Activity activity = Activity::working;
  double ns = 0;
};

// What was sampled of one side while it made timed calls.
struct ThreadTimes {
  std::vector<StackTime> main_thread = {};
  std::vector<StackTime> other_threads = {};
  double wall_ns = 0;
  double main_running_ns = 0;  // by the scheduler's count, and so with its time in the kernel
  int threads = 1;
};

struct CallProfile {
  double call_ns = 0;
  double working_threads = 0;          // on average
  std::vector<StackTime> stacks = {};  // they add up to call_ns
  bool is_of_gpu = false;              // then its functions are the GPU's kernels
};

// The main thread's time is the call's. As far as it waits while other threads still work, that
// time goes to what they work on.
CallProfile profile_of_call(const ThreadTimes& times, double call_ns);

struct FunctionTime {
  std::string name;
  Activity activity = Activity::working;
  Sides<double> ns{};
  std::string replaces = {};  // base's function whose place this one has taken in new
};

// The greatest loss first. Each has only its own time, without that of the functions it calls.
std::vector<FunctionTime> functions_of(const Sides<CallProfile>& profiles);

}  // namespace opdiff
