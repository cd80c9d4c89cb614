// Installing releases, with a scripted installer.
#include <unistd.h>

#include <csignal>

#include "harness/builds/releases.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

// Its fourth argument is the prefix. It leaves a file that is named like a library.
NamedTexts with_client(const Scratch& scratch, const std::string& commands) {
  scratch.write_script("bin/micromamba",
                       "PATH=/usr/bin:/bin; echo call >> calls; mkdir -p \"$4/lib\"\n" + commands +
                           "\ntouch \"$4/lib/libopenblas.so\"");
  return {{"PATH", scratch.path() / "bin"}, {"OPDIFF_CACHE", scratch.path()}};
}

Path release_folder(const Scratch& scratch, const std::string& name) {
  return scratch.path() / "releases" / (name + release_suffix());
}

const Words kCheck = {"check", "openblas@0.3.30", "--suite", "quick"};

TEST_CASE("a failed install leaves nothing and suggests a release") {
  const Scratch scratch;
  const CommandResult outcome = scratch.opdiff(
      {"check", "onednn@3.13.44"}, with_client(scratch, "echo no such package; exit 1"));
  CHECK(outcome.exit_code == 2);
  CHECK_CONTAINS(outcome.err, "did you mean '3.13.4'?");
  CHECK_FALSE(std::filesystem::exists(release_folder(scratch, "onednn-3.13.44")));
}

TEST_CASE("an install that was killed starts afresh") {
  const Scratch scratch;
  const Path leftover = release_folder(scratch, "openblas-0.3.30") / "half";
  const auto process =
      scratch.start_opdiff(kCheck, with_client(scratch, "touch \"$4/half\"; sleep 600"));
  for (int attempt = 0; attempt < 6000 && !std::filesystem::exists(leftover); ++attempt)
    usleep(10'000);
  REQUIRE(std::filesystem::exists(leftover));
  kill(process->pid(), SIGKILL);
  scratch.await(*process);
  CHECK_CONTAINS(scratch.opdiff(kCheck, with_client(scratch, "")).err, "cannot load");
  CHECK_FALSE(std::filesystem::exists(leftover));
}

TEST_CASE("two runs at once install a release once") {
  const Scratch scratch;
  const NamedTexts environment = with_client(scratch, "sleep 1");
  const auto first = scratch.start_opdiff(kCheck, environment);
  scratch.opdiff(kCheck, environment);
  scratch.await(*first);
  CHECK(read_file(scratch.path() / "calls") == "call\n");
  CHECK(std::filesystem::exists(release_folder(scratch, "openblas-0.3.30") / "lib/libopenblas.so"));
}

}  // namespace
}  // namespace opdiff
