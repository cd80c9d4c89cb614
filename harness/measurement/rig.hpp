#pragma once

// What every stage of a run works with: the proven builds, the tensors and the settings.

#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "harness/measurement/proof.hpp"
#include "harness/model/units.hpp"

namespace opdiff {

struct Settings {
  double threshold = 0.03;
  std::optional<double> budget_ns;  // unset: auto
  double timeout_ns = 60 * kSecondNs;
  int threads = 1;
  std::int64_t seed = 0;
  bool cold = false;
  Timing timing = Timing::call;
  bool times_rows = true;
  Sides<double> delay{};  // a known slowdown to spend in a side's calls, as a fraction
};

// Where the wall time went, by activity.
class WallProfile {
 public:
  // Charges the time since the last call to this activity, and returns it.
  double charge(const std::string& activity);
  void move(double ns, const std::string& from, const std::string& to);
  const std::map<std::string, double>& activities_ns() const { return activities_ns_; }

 private:
  std::int64_t last_ns_ = now_ns();
  std::map<std::string, double> activities_ns_;
};

struct Rig {
  // One or two builds. Throws InputError if one is not what it was asked to be.
  Rig(const std::vector<Build>& prepared, const Settings& chosen);

  Settings settings;
  WallProfile profile;
  Arena arena;
  std::vector<ProvenBuild> builds;
  std::mt19937_64 random;
  double start_ns = 0;          // the time to start a fresh pair
  std::string progress_prefix;  // says which of several runs of rounds this is
};

// Returns at once; greet() waits until the worker is ready and holds it to its build.
std::unique_ptr<Worker> spawn_worker(const Rig& rig, Side side, int threads);
void greet(const Rig& rig, Side side, Worker& worker);

// The operators that the rig's workers bring themselves. The rig must outlive the result.
OwnOperators own_operators(const Rig& rig);

// Throws InputError for the first row that cannot fit.
void require_memory(const std::vector<Row>& rows, const Resources& resources);

}  // namespace opdiff
