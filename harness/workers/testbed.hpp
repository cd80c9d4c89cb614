#pragma once

// A Testbed holds what the check and the rounds of one run share: the builds, once it is proven
// what they load, the memory of the tensors, and the settings. It also starts workers. Under
// --jobs, each job has a testbed of its own.

#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "harness/model/settings.hpp"
#include "harness/system/suspension.hpp"
#include "harness/workers/listing.hpp"
#include "harness/workers/proof.hpp"

namespace opdiff {

// Where the wall time went, by activity.
class WallProfile {
 public:
  // Charges the time since the last call to this activity, and returns it.
  double charge(const std::string& activity);
  void move(double ns, const std::string& from, const std::string& to);
  // log shows the activities under --verbose, the longest first.
  void log() const;

 private:
  std::int64_t last_ns_ = awake_ns();
  std::map<std::string, double> activities_ns_;
};

// A worker that is kept for its next request, and the threads that it was started with.
struct KeptWorker {
  std::unique_ptr<Worker> worker;
  int threads = 0;
};

struct Testbed {
  // One or two builds. Throws InputError if one is not what it was asked to be.
  Testbed(const std::vector<Build>& prepared, const Settings& chosen);
  // For a further job: the same builds, with other CPUs and memory.
  Testbed(Testbed& first, std::vector<int> job_cpus);

  Settings settings;
  std::vector<int> cpus;  // a worker gets the first of them
  WallProfile profile;
  Arena arena;
  std::vector<ProvenBuild> builds;
  Listing listing;            // of the builds that list their rows
  Sides<KeptWorker> parents;  // of the builds that fork
  std::mt19937_64 random;
  double start_ns = 0;          // the time to start a fresh pair
  std::string progress_prefix;  // says which of several runs of rounds this is
  std::vector<std::unique_ptr<Testbed>> further_jobs;
};

inline std::vector<int> first_cpus(const Testbed& testbed, int threads) {
  return {testbed.cpus.begin(), testbed.cpus.begin() + threads};
}

// A slow start is shared: its process is given as many rows and calls as it can take. Nothing else
// may be concluded from a measured start.
constexpr double kSlowStartNs = 250 * kMillisecondNs;
inline bool starts_slowly(const ProvenBuild& build) {
  return build.start_ns >= kSlowStartNs;
}

// Returns without waiting; greet() waits until the worker is ready and holds it to its build. The
// worker of a build that forks comes from the testbed's parent, and shares that one's luck. Throws
// WorkerFault.
std::unique_ptr<Worker> spawn_worker(Testbed& testbed, Side side, int threads);
void greet(const Testbed& testbed, Side side, Worker& worker);

// renew_parents starts a fresh parent for each build that forks, in this order, and does not wait.
// Loading a library takes one thread, so they start at once.
void renew_parents(Testbed& testbed, const std::vector<Side>& order, int threads);

// The operators that the testbed's workers bring themselves. The testbed must outlive the result.
OwnOperators own_operators(Testbed& testbed);

}  // namespace opdiff
