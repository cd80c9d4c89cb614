#pragma once

// Checks that a worker loaded the library files that the user named. The dynamic loader can
// substitute others without an error, and both sides would then time the same code.

#include <filesystem>
#include <map>
#include <string>

#include "harness/model/settings.hpp"
#include "harness/workers/worker.hpp"

namespace opdiff {

struct LoadedFile {
  std::filesystem::file_time_type modified;
  std::string hash;
};

struct ProvenBuild {
  Build build;
  BuildRecord record;
  std::vector<std::string> own_operators;
  double tick_ns = 1;
  std::filesystem::file_time_type modified;  // of the library, or else of the worker
  double start_ns = 0;
  WorkerTraits traits = {};
  bool forks = false;
  bool lists_rows = false;
  std::map<std::string, LoadedFile> loaded = {};  // by path, without the system's libraries
  bool profiles_kernels = false;
  std::shared_ptr<std::vector<Descriptor>> gpu_files = {};  // held open for as long as the run
};

// Paths to hashes, so that a file which both sides load is read once.
using FileHashes = std::map<std::string, std::string>;

// Records what a worker that was started on these CPUs has loaded. A parent is left as it is, and
// forks the worker that is asked. Throws InputError if that is not the build, or if the worker's
// clock is too coarse for the settings.
ProvenBuild prove_build(const Build& build, Worker& worker, const std::vector<int>& cpus,
                        const Settings& settings, FileHashes& hashes);

// Equal for two builds that are the same code with the same settings, on any machine. It leaves
// out the system's libraries and opdiff's own workers, which change under both sides alike.
std::string identity_of(const ProvenBuild& proven);

// For each later worker. Throws InputError if the build was changed meanwhile.
void require_unchanged(const ProvenBuild& proven, const Message& hello);

}  // namespace opdiff
