#pragma once

// A hypervisor can take a virtual CPU away for a tenth of a second. One such stall swamps a round's
// total time, and looks just like a stall in the library. The kernel's count of stolen time tells
// the two apart.

#include "harness/machine/resources.hpp"

namespace opdiff {

class StealWatch {
 public:
  // `root` is the folder that holds proc, so that a test can supply its own.
  explicit StealWatch(std::vector<int> cpus, Path root = "/");

  // Whether a short turn took far longer than expected, and stolen time accounts for most of that.
  bool was_robbed(double expected_ns, double taken_ns);

 private:
  double stolen_ns() const;

  Resources watched_;
  Path root_;
  double known_ns_;
};

}  // namespace opdiff
