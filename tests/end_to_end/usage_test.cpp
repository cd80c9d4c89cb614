#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

TEST_CASE("bad usage exits 2 with a remedy before anything is stored") {
  const Scratch scratch;
  const Words pair = {"compare", "reference", "reference"};
  const std::vector<std::pair<Words, std::string>> mistakes = {
      {{}, "Usage: opdiff COMMAND"},
      {{"comapre"}, "did you mean 'compare'?"},
      {{"compare", "onednn"}, "usage: opdiff compare BASE NEW"},
      {{"compare", "ondnn", "onednn"}, "did you mean 'onednn'?"},
      {{"check", "onednn:/no/such/place"}, "check the path"},
      {{"check", "onednn:."}, "there is no libdnnl.so"},
      {{"check", "onednn@latest"}, "a version is numbers and dots"},
      {{"check", "cuda@9.1"}, "cuda@cudnn=VERSION,cublas=VERSION"},
      {{"check", "cuda@cudnn=9,cudnn=8"}, "cuda@cudnn=VERSION,cublas=VERSION"},
      {{"check", "cuda", "--device", "cuda:x"}, "as in cuda:1"},
      {{"compare", "onednn", "cuda", "--device", "cuda:1"}, "--new-device"},
      {pair + Words{"--treshold", "1%"}, "did you mean '--threshold'?"},
      {pair + Words{"--threshold", "3"}, "--threshold: '3' is not a percentage"},
      {pair + Words{"--budget", "soon"}, "--budget: 'soon' is not a duration"},
      {pair + Words{"--threads", "9999"}, "affinity mask"},
      {pair + Words{"--suite", "quik"}, "did you mean 'quick'?"},
      {pair + Words{"--case", "dott:lhs=2,rhs=2"}, "--case 'dott:lhs=2,rhs=2': unknown operator"},
      {pair + Words{"--case", "dot:lhs=900000x900000,rhs=900000x2"}, "of memory"},
      {pair + Words{"--env", "A"}, "not NAME=VALUE"},
      {pair + Words{"-o", "missing/a.csv"}, "cannot write"},
      {pair + Words{"--format", "jsno"}, "did you mean 'json'?"},
      {{"selftest", "reference", "--format", "csv"}, "choose from table, json"},
      {{"gate", "reference", "reference", "--merge-base"}, "two builds from git"},
      {{"gate", "reference", "reference", "--config", "none.yaml"}, "cannot read none.yaml"},
      {{"nightly", "main", "reference", "reference"}, "needs --rev"},
      {{"nightly", "main", "reference", "reference", "--rev", "1", "--date", "1/3/26"}, "--date:"},
      {{"bisect", "onednn@2.3", "onednn@3.12"}, "needs the case"},
      {{"history", "main", "--file", "times.txt"}, "not both"},
      {{"prune", "--keep", "all"}, "--keep:"},
      {{"report"}, "there is no database"},
      {{"list", "op"}, "did you mean 'ops'?"}};
  for (const auto& [arguments, remedy] : mistakes) {
    const CommandResult outcome = scratch.opdiff(arguments);
    CHECK(outcome.exit_code == 2);
    CHECK(outcome.out.empty());
    CHECK_CONTAINS(outcome.err, remedy);
  }
  CHECK_FALSE(std::filesystem::exists(scratch.path() / "opdiff.db"));
}

TEST_CASE("list and help work from any folder") {
  const Scratch scratch;
  CHECK_CONTAINS(scratch.opdiff({"list", "ops"}).out, "[pool_type=max|avg|sum|lp]");
  CHECK_CONTAINS(scratch.opdiff({"list", "suites"}).out, "9 cases");
  CHECK_CONTAINS(scratch.opdiff({"list", "cases"}).out, "broadcast_mul:lhs=3x2,rhs=3x2\n");
  CHECK_CONTAINS(scratch.opdiff({"list", "backends"}).out, "3.13.4");
  CHECK_CONTAINS(scratch.opdiff({"list", "backends"}).out,
                 "\nsin                   -       yes     -");
  CHECK_CONTAINS(scratch.opdiff({"compare", "--help"}).out, "Example: opdiff compare");
}

TEST_CASE("without a conda client or compiler the remedies are given") {
  const Scratch scratch;
  const NamedTexts bare = {{"PATH", scratch.path()}, {"OPDIFF_CACHE", scratch.path()}, {"CXX", ""}};
  CHECK_CONTAINS(scratch.opdiff({"check", "onednn@3.12"}, bare).err,
                 "put micromamba, mamba or conda");
  const CommandResult doctor = scratch.opdiff({"doctor"}, bare);
  CHECK(doctor.exit_code == 0);
  for (const char* part : {"load", "steal time", "governor", "turbo", "SMT", "cgroup quota",
                           "! compiler", "install g++", "! conda client"}) {
    CHECK_CONTAINS(doctor.out, part);
  }
}

}  // namespace
}  // namespace opdiff
