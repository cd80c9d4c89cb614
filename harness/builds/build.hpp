#pragma once

// Turns the name of a build, such as onednn@3.13.4, into a worker that can be started. Parsing the
// name gives a BuildSpec. Installing and compiling what it needs gives a Build.

#include <optional>
#include <string>
#include <vector>

#include <memory>
#include "harness/builds/git.hpp"
#include "harness/system/files.hpp"
#include "harness/system/temporary_folder.hpp"
#include "operators/core/params.hpp"

namespace opdiff {

struct GitBuild {
  NamedBuild entry;
  Commit commit;
};

// The user's files that a Python build is to run, and what they need.
struct Workload {
  std::vector<Path> scripts = {};
  Path model = {};
  NamedTexts settings = {};                // of --set, for the model
  std::vector<std::string> packages = {};  // of --with
};

// The scripts, then the model.
std::vector<Path> files_of(const Workload& workload);

// A build as the user named it: BACKEND, BACKEND@VERSION, BACKEND:PATH, or a name of opdiff.yaml.
struct BuildSpec {
  std::string name;
  std::string backend;
  std::string version;
  Path path;        // with links resolved
  Path typed_path;  // absolute, with its links
  NamedTexts environment;
  std::string device = "cpu";
  std::optional<GitBuild> git;  // it has no path until it is built
  Workload workload = {};
  Path python = {};  // the interpreter that runs it, once that has been found or installed
};

// Throws InputError for an unknown backend or a missing path.
BuildSpec parse_build(const std::string& text, const std::vector<NamedBuild>& named = {});

// These return the same build at another commit or release.
BuildSpec at_commit(BuildSpec spec, const Commit& commit);
BuildSpec at_release(BuildSpec spec, const std::string& version);

// Returns a name that will mean the same code later: a branch is replaced by its commit.
std::string pinned_name(const BuildSpec& spec);

// Throws InputError for a device that the build's backend does not have.
void choose_device(BuildSpec& spec, const std::string& device);

// A build that is installed and has a worker.
struct Build {
  BuildSpec spec;
  Path worker;
  Path library;  // what the worker must prove it loaded, where that is known
  // OpenMP's threads are bound to CPUs only if the library has no other pool. Any other would run
  // serially, since a thread inherits the one CPU of the bound thread that starts it.
  bool binds_openmp_threads = false;
  std::vector<std::string> worker_arguments = {};
  // The worker must have loaded these libraries too, and no others of the same names.
  std::vector<Path> further_libraries = {};
  // Some libraries report a version unlike their package's, and then only the path is checked.
  bool reports_release_version = true;
  // If one worker serves several backends, it must report that the library is of this backend.
  bool must_report_backend = false;
  // Its calls take their results from glibc's heap, whose state must not differ between processes.
  bool needs_steady_heap = false;
  std::shared_ptr<TemporaryFolder> scratch = {};  // where its workers keep what they compile
};

// Installs and compiles what is not in the cache, for all of them at once. Throws InputError.
std::vector<Build> prepare_builds(std::vector<BuildSpec> specs);

}  // namespace opdiff
