#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/builds/git.hpp"
#include "harness/system/files.hpp"
#include "operators/core/params.hpp"

namespace opdiff {

struct GitBuild {
  NamedBuild entry;
  Commit commit;
};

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
};

// Throws InputError for an unknown backend or a missing path.
BuildSpec parse_build(const std::string& text, const std::vector<NamedBuild>& named = {});

// The same build at another commit or release.
BuildSpec at_commit(BuildSpec spec, const Commit& commit);
BuildSpec at_release(BuildSpec spec, const std::string& version);

// What names the same code tomorrow: a branch becomes its commit.
std::string pinned_name(const BuildSpec& spec);

// Throws InputError for a device that the build's backend does not have.
void choose_device(BuildSpec& spec, const std::string& device);

// A build that is installed and has a worker.
struct Build {
  BuildSpec spec;
  Path worker;
  Path library;  // what the worker must prove it loaded, where that is known
  // Binding suits a pool that is all OpenMP's. It would serialise any other, since a thread that
  // a bound thread starts inherits its one CPU.
  bool binds_openmp_threads = false;
  std::vector<std::string> worker_arguments = {};
  // It must have loaded these too, and no others of their names.
  std::vector<Path> further_libraries = {};
  // False where a library numbers itself unlike its packages, and its path is the only proof.
  bool reports_release_version = true;
  // Where one worker serves several backends, it must find the library to be of this one.
  bool must_report_backend = false;
};

// Installs and compiles what is not in the cache, for all of them at once. Throws InputError.
std::vector<Build> prepare_builds(const std::vector<BuildSpec>& specs);

}  // namespace opdiff
