#include "harness/workers/jobs.hpp"

#include <sched.h>

#include <future>

namespace opdiff {
namespace {

// A job's thread fills its tensors and runs its references. On the job's own cores it disturbs no
// other job, and the tensors come to lie in that job's memory node.
void stay_on(const std::vector<int>& cpus) {
  cpu_set_t mask{};
  for (const int cpu : cpus) CPU_SET(cpu, &mask);
  checked(sched_setaffinity(0, sizeof mask, &mask), "cannot pin a job to its cores");
}

}  // namespace

void add_jobs(Testbed& first, const std::vector<std::vector<int>>& cpus_of_each) {
  first.cpus = cpus_of_each.front();
  // The parents of the proof are on the machine's first CPUs.
  if (!std::equal(first.cpus.begin(), first.cpus.end(), own_resources().cpus.begin()))
    first.parents = {};
  for (std::size_t job = 1; job < cpus_of_each.size(); ++job)
    first.further_jobs.push_back(std::make_unique<Testbed>(first, cpus_of_each[job]));
}

void in_each_job(Testbed& first, const std::function<void(Testbed&, std::stop_token)>& work) {
  if (first.further_jobs.empty()) return work(first, {});
  std::vector<Testbed*> jobs = {&first};
  for (const std::unique_ptr<Testbed>& job : first.further_jobs) {
    job->settings = first.settings;
    job->progress_prefix = first.progress_prefix;
    jobs.push_back(job.get());
  }
  std::stop_source failure;
  std::vector<std::future<void>> ends;
  ends.reserve(jobs.size());
  for (Testbed* job : jobs) {
    ends.push_back(std::async(std::launch::async, [&, job] {
      try {
        stay_on(job->cpus);
        work(*job, failure.get_token());
      } catch (...) {
        failure.request_stop();
        throw;
      }
    }));
  }
  for (const std::future<void>& end : ends) end.wait();
  for (std::future<void>& end : ends) end.get();
}

}  // namespace opdiff
