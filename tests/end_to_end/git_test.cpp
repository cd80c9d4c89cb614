// Builds from the kinds of repository that git can make, and what the cache of builds depends on.

#include "tests/support/shell.hpp"

namespace opdiff::git_builds {
namespace {

// In a project, `upstream` is a repository whose two commits say "one" and "two" in a file.
class Project : public Scratch {
 public:
  explicit Project(const std::string& init_options = "") {
    write_script("upstream/bench", "exec \"$WORKER\"");
    require_shell(*this, "cd upstream; git init -q " + init_options + R"(
      echo one >file; git add .; git commit -qm one; echo two >file; git commit -qam two)");
  }

  CommandResult build(const std::string& repository, const std::string& revision,
                      const std::string& command, const std::string& wrapper = "") const {
    write("opdiff.yaml", "builds: {mylib: {repository: '" + repository +
                             "', produces: 'worker:bench', command: '" + command + "'}}");
    return run_shell(*this, wrapper + " opdiff check mylib@" + revision + " --case relu:data=1");
  }

  void check_builds(const std::string& repository, const std::string& revision,
                    const std::string& command) const {
    require_shell(*this, "rm -rf cache");
    const CommandResult outcome = build(repository, revision, command);
    CHECK_MESSAGE(outcome.exit_code == 0, (repository + ": " + outcome.err));
  }

  std::string url() const { return "file://" + (path() / "upstream").string(); }
};

TEST_CASE("a partial clone builds a commit whose files it has not fetched yet") {
  const Project project;
  require_shell(project, "git -C upstream config uploadpack.allowFilter true");
  for (const std::string filter : {"blob:none", "tree:0"}) {
    const std::string folder = filter.substr(0, 4);
    require_shell(project, "git clone -q --filter=" + filter + " " + project.url() + " " + folder);
    project.check_builds(folder, "HEAD^", "grep one file");
  }
}

TEST_CASE("a SHA-256 repository builds, by its path and by its URL") {
  const Project project("--object-format=sha256");
  for (const std::string& repository : {std::string("upstream"), project.url()})
    project.check_builds(repository, "HEAD^", "grep one file");
}

TEST_CASE("submodules come from their relative URLs, or from the user's own copies") {
  const Project project;
  require_shell(project, R"(
    alias git='git -c protocol.file.allow=always'
    git init -q inner; cd inner; echo inner >file; git add .; git commit -qm inner; cd ..
    git init -q outer; cd outer; git submodule -q add ../inner; git commit -qm outer; cd ..
    cd upstream; git submodule -q add ../outer 'third party'; git commit -qm three; cd ..
    git clone -q --origin theirs upstream far/plain
    git clone -q upstream far/relative; git -C far/relative remote set-url origin ../../upstream
    git clone -q --recurse-submodules upstream far/whole; cd 'far/whole/third party'
    echo unpushed >file; git add .; git commit -qm unpushed; cd ..; git commit -qam four)");
  for (const std::string& repository :
       Words{"upstream", project.url(), "far/plain", "far/relative"})
    project.check_builds(repository, "HEAD", "grep inner third*/inner/file");
  project.check_builds("far/whole", "HEAD", "grep unpushed third*/file; test -s third*/inner/file");
}

TEST_CASE("files in Git LFS are checked out whole") {
  if (!find_on_path("git-lfs")) return report_skip("git-lfs is not installed");
  const Project project;
  require_shell(project, R"(
    cd upstream; git lfs install --local; git lfs track table
    echo heavy >table; git add .; git commit -qm three; cd ..; git clone -q upstream unfetched)");
  for (const std::string& repository : Words{"upstream", project.url(), "unfetched"})
    project.check_builds(repository, "HEAD", "grep heavy table");
}

TEST_CASE("a commit is built again when the compiler, its flags or the architecture change") {
  const Project project;
  const auto is_built = [&](const std::string& wrapper = "") {
    const CommandResult outcome = project.build("upstream", "HEAD", "true -DCXX=g++-99", wrapper);
    REQUIRE_MESSAGE(outcome.exit_code == 0, outcome.err);
    return contains(outcome.err, "building mylib");
  };
  project.write_script("bin/c++", "echo 12.1");
  project.write_script("bin/g++-99", "echo 99.1");
  CHECK(is_built());
  CHECK_FALSE(is_built("UNRELATED=1"));
  project.write_script("bin/c++", "echo 12.2");
  CHECK(is_built());
  project.write_script("bin/g++-99", "echo 99.2");
  CHECK(is_built());
  CHECK(is_built("CXXFLAGS=-O1"));
#if defined(__x86_64__)
  CHECK(is_built("setarch i686"));
#endif
  CHECK_FALSE(is_built());
}

TEST_CASE("a release that PyPI cannot have is refused with the way to get it") {
  const Scratch scratch;
  scratch.write_script("bin/python3", "exit 1");
  CHECK_CONTAINS(run_shell(scratch, "opdiff check paddle@3.3.1 --device cuda").err,
                 "only up to 2.6.2");
}

#if defined(__x86_64__)
TEST_CASE("a release that was installed for another architecture is not used") {
  const Scratch scratch;
  scratch.write_script("bin/micromamba", "mkdir -p \"$4\"");
  const std::string check = "opdiff check openblas@0.3.30";
  CHECK_CONTAINS(run_shell(scratch, check).err, "installing");
  CHECK_CONTAINS(run_shell(scratch, "setarch i686 " + check).err, "installing");
  CHECK_FALSE(contains(run_shell(scratch, check).err, "installing"));
  require_shell(scratch, "setarch i686 opdiff cache clear openblas@0.3.30");
  CHECK_CONTAINS(run_shell(scratch, "setarch i686 " + check).err, "installing");
}
#endif

}  // namespace
}  // namespace opdiff::git_builds
