#pragma once

// Under --jobs, several pairs of workers run at once. Each job has its own cores, its own testbed
// and its own thread in opdiff.

#include <functional>
#include <stop_token>

#include "harness/workers/testbed.hpp"

namespace opdiff {

// add_jobs gives the testbed the first job's CPUs, and a further testbed for each other job.
void add_jobs(Testbed& first, const std::vector<std::vector<int>>& cpus_of_each);

// in_each_job runs the work in all jobs at once, with the first one's settings. If it throws in
// one, the token asks the others to end, and the exception is thrown again here.
void in_each_job(Testbed& first, const std::function<void(Testbed&, std::stop_token)>& work);

}  // namespace opdiff
