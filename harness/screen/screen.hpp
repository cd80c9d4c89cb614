#pragma once

// The screen takes a quick look at one case after another, in one pair of workers: for its time,
// wrong values, crashes and writes outside a tensor. What it sees is a lead, and never a verdict.

#include <map>

#include "harness/model/hunt.hpp"
#include "harness/screen/variations.hpp"
#include "harness/workers/testbed.hpp"

namespace opdiff {

// Checking the values takes about as long as the rest.
enum class Look { at_time, at_everything };

class Screen {
 public:
  // A case whose calls take longer than `longest_call_ns` is `too_costly`. A careful screen gives
  // every case the turns that a lead gets.
  Screen(Testbed& testbed, double longest_call_ns, bool is_careful = false);
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen() { discard_workers(); }

  // Gives nothing for a case that is not valid, lacks the pass or does not fit in memory. `wishes`
  // go to the worker that describes an operator of its own.
  std::optional<Row> row_of(const CaseRequest& request, Pass pass, const NamedTexts& wishes = {});
  Accepts acceptor(Pass pass);

  Trial look_at(const Row& row, Look look);

  // Later looks meet other processes.
  void renew();

  // The other workers are paused. Throws WorkerFault.
  Worker& turn_to(Side side, int threads);

 private:
  struct Looking;
  void first_call(Looking& looking, Side side);
  void compare_values(Looking& looking);
  void compare_times(Looking& looking);
  void on_side(Looking& looking, Side side, const std::function<void(Worker&)>& action);
  void discard_workers();

  Testbed& testbed_;
  double longest_call_ns_;
  bool is_careful_;
  std::map<int, Sides<std::unique_ptr<Worker>>> workers_;  // by their threads
  std::map<std::string, double> ns_per_cost_;              // of each operator and kernel
  std::int64_t started_ns_ = awake_ns();
  double reference_ns_ = 0;
};

}  // namespace opdiff
