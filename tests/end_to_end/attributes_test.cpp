// Cases with attributes, on real releases of oneDNN and on builds that lack them.

#include <set>

#include "harness/repro/repro.hpp"
#include "harness/suites/suite.hpp"
#include "operators/registry/registry.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/random_cases.hpp"
#include "tests/support/real_backends.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

// Gives each NAME=VALUE with which some row ran. Only a known fault lets a row be wrong or fail.
std::set<std::string> attributes_that_run(const std::string& build,
                                          const std::vector<LibraryFault>& faults = {}) {
  const Scratch scratch;
  const Path suite = scratch.write("random.yaml", suite_text(random_attribute_cases(750, 2)));
  std::set<std::string> have_run;
  for (const RowResult& row : scratch.stored_run({"check", build, "--suite", suite}).rows) {
    const SideResult& side = row.sides[kBase];
    INFO((row.case_text + " " + name_of(row.pass) + ": " + side.reason));
    CHECK((side.status == Status::ok || side.status == Status::unsupported ||
           std::ranges::any_of(faults, [&](auto& fault) { return explains(fault, row); })));
    for (const std::string& param : side.status == Status::ok ? split(row.case_text, ',') : Words())
      have_run.insert(param);
  }
  return have_run;
}

TEST_CASE("oneDNN 3.13.4 agrees with the reference on random cases with attributes") {
  if (!can_have_release("onednn", "3.13.4")) return;
  std::vector<LibraryFault> faults = onednn_faults();
  // With AVX-512, the last column misses its scale. docs/findings.md has this one too.
  faults.push_back({"Deconvolution:*stride=*num_group=*pad_after=*output_scale=*", 20, "output["});
  const std::set<std::string> have_run = attributes_that_run("onednn@3.13.4", faults);
  for (const char* wanted :
       {"data_type=u8", "data_type=s8", "weight_type=u4", "weight_type=s4", "output_type=s32",
        "weight_scale=group32", "weight_zero_point=channel", "data_zero_point=common",
        "post_ops=silu+mul", "post_ops=sum", "math_mode=bf16", "data_layout=strides256x1",
        "output_layout=Ab3a", "gradients=weights", "from_output=true", "affine=none"})
    CHECK_MESSAGE(have_run.contains(wanted), std::string(wanted));
}

TEST_CASE("what oneDNN refuses by design is no fault of it") {
  if (!can_have_release("onednn", "3.13.4")) return;
  const Comparison run =
      Scratch().stored_run({"check", "onednn@3.13.4", "--pass=forward", "--case=relu:data=4",
                            "--case=Convolution:data=1x1x8,kernel=5,num_filter=1,weight_type=u4",
                            "--case=matmul:lhs=1x2,rhs=2x3,weight_type=s4",
                            "--case=Activation:data=1,act_type=round,precision=bf16"});
  for (const RowResult& row : run.rows)
    CHECK_MESSAGE((row.verdict == Verdict::ok || row.verdict == Verdict::unsupported),
                  row.case_text);
}

TEST_CASE("oneDNN 2.3 runs the attributes that it has, and refuses the others") {
  if (!can_have_release("onednn", "2.3")) return;
  // With AVX-512, this release crashes on a whole operand for a batch of 1 in bf16.
  const std::set<std::string> have_run = attributes_that_run(
      "onednn@2.3", {{"FullyConnected:data=1x*post_ops=*precision=bf16*", 0, "", 2}});
  for (const char* wanted : {"data_type=u8", "post_ops=sum", "output_layout=Ab3a"})
    CHECK_MESSAGE(have_run.contains(wanted), std::string(wanted));
  CHECK_FALSE(have_run.contains("data_scale=common"));
}

TEST_CASE("PyTorch runs uneven padding and reorders, and refuses the other attributes") {
  if (!can_have_release("torch", "2.14.1")) return;
  const std::set<std::string> have_run = attributes_that_run("torch@2.14.1", {kOnePassVariance});
  CHECK(have_run.contains("output_type=s8"));
  CHECK_FALSE(have_run.contains("post_ops=sum"));
  const Comparison run = Scratch().stored_run(
      {"check", "torch@2.14.1", "--case=reorder:data=2x3x4,output_layout=acb",
       "--case=Convolution:data=2x3x8x9,kernel=3x3,pad=1x0,pad_after=0x2,num_filter=4"});
  for (const RowResult& row : run.rows) CHECK_MESSAGE(row.verdict == Verdict::ok, row.case_text);
}

TEST_CASE("a worker is not given an attribute that it does not declare") {
  if (!can_have_release("openblas", "0.3.30")) return;
  const SideResult side = Scratch()
                              .stored_run({"check", "openblas@0.3.30", "--case=dot:lhs=4x8,rhs=8x2",
                                           "--case", "matmul:lhs=4x8,rhs=8x2,weight_layout=ba"})
                              .rows.back()
                              .sides[kBase];
  CHECK(side.status == Status::unsupported);
  CHECK(side.reason == "this build has no matmul with weight_layout");
}

// The log shows none of these: they change no work, or make a case of several primitives.
bool is_shown_by_log(const Case& each) {
  const Params given(parse_case(each.text).params);
  const bool is_one_primitive = (!given.has("pool_type") || given.is("pool_type", "avg")) &&
                                !given.has("global_pool") && !given.has("pooling_convention");
  const bool has_other_name =
      given.is("act_type", "relu") ||
      (each.op == "matmul" &&
       (contains(each.text, "_layout") || given.shape("lhs").size() != given.shape("rhs").size() ||
        given.shape("lhs").size() < 2)) ||
      (each.op == "FullyConnected" && (given.shape("data").size() != 2 || given.has("flatten"))) ||
      (each.op == "Pooling" && given.has("count_include_pad") != given.has("pool_type"));
  const bool is_plain_batch_norm =
      each.op != "BatchNorm" || ((given.has("fix_gamma") || given.has("affine")) &&
                                 !given.has("axis") && !given.has("output_mean_var"));
  return is_one_primitive && !has_other_name && is_plain_batch_norm && !given.has("eps") &&
         !given.has("gradients");
}

TEST_CASE("200 random cases come back from oneDNN's log, and from their lines for benchdnn") {
  if (!can_have_release("onednn", "3.13.4")) return;
  std::vector<Case> cases = random_attribute_cases(600, 3, false);
  std::erase_if(cases, std::not_fn(is_shown_by_log));
  const Scratch scratch;
  const Path log = scratch.path() / "worker.log";
  const Comparison first = scratch.stored_run({"check", "onednn@3.13.4", "--case", "relu:data=1"});
  const NamedTexts& files = first.run.builds.at(kBase).file_hashes;
  const auto worker =
      std::ranges::find_if(files, [](auto& file) { return file.first.ends_with("/worker"); });
  REQUIRE(worker != files.end());
  const Path logged = scratch.write_script(
      "logged", "ONEDNN_VERBOSE=1 exec '" + worker->first + "' >>'" + log.string() + "'");
  const Comparison run =
      scratch.stored_run({"check", "worker:" + logged.string(), "--pass", "forward", "--suite",
                          scratch.write("random.yaml", suite_text(cases))});
  REQUIRE(scratch.opdiff({"import", log, "-o", "imported.yaml"}).exit_code == 0);
  for (const Path& suite :
       {scratch.path() / "imported.yaml", scratch.write("lines", benchdnn_lines(read_file(log)))}) {
    CAPTURE(suite);
    const std::string listed = scratch.opdiff({"list", "cases", "--suite", suite}).out;
    int count = 0;
    for (const RowResult& row : run.rows) {
      if (row.sides[kBase].status != Status::ok) continue;
      CHECK_MESSAGE(contains(listed, row.case_text + "\n"), row.case_text);
      ++count;
    }
    CHECK(count >= 200);
  }
}

}  // namespace
}  // namespace opdiff
