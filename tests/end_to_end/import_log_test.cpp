#include <random>

#include "harness/importers/primitive_case.hpp"
#include "harness/suites/rows.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/real_backends.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

// As the library logs them, these come back as they went in.
void check_round_trip(const std::string& build) {
  const Words cases = {
      "Convolution:data=2x8x9x11,kernel=3x2,stride=2x1,dilate=1x2,pad=1x0,num_filter=6,num_group=2",
      "Convolution:data=2x3x9,kernel=3,num_filter=4,no_bias=true",
      ("Pooling:data=2x3x4x6x8,kernel=2x2x3,pool_type=avg,stride=2x2x1,pad=0x0x1,"
       "count_include_pad=false"),
      "Pooling:data=2x16x8x8,kernel=2x2,memory_format=channels_last,mode=inference",
      "BatchNorm:data=2x5x7x3,fix_gamma=false",
      "FullyConnected:data=4x12,num_hidden=7",
      "matmul:lhs=3x1x4x5,rhs=1x2x5x6",
      "batch_dot:lhs=3x4x5,rhs=3x6x5,transpose_b=true",
      "relu:data=60",
      "broadcast_mul:lhs=4x6,rhs=1x6",
      "add_n:args=12,num_args=3"};
  const Scratch scratch;
  const std::string log = (scratch.path() / "model.log").string();
  Words check = {"check", build};
  for (const std::string& each : cases) check = check + Words{"--case", each};
  const NamedTexts cache = {{"OPDIFF_CACHE", cache_directory()}};
  const CommandResult first =
      scratch.opdiff(Words{"check", build, "--case", "relu:data=1", "--verbose"}, cache);
  const std::size_t named = first.err.find(", worker ");
  REQUIRE_MESSAGE(named != std::string::npos, first.err);
  const std::string worker = first.err.substr(named + 9, first.err.find('\n', named) - named - 9);
  check[1] = "worker:" +
             scratch.write_script("logged", "DNNL_VERBOSE=1 exec '" + worker + "' >>'" + log + "'")
                 .string();
  REQUIRE(scratch.opdiff(check).exit_code == 0);
  REQUIRE(scratch.opdiff({"import", log, "-o", "model.yaml"}).exit_code == 0);
  const std::string listed = scratch.opdiff({"list", "cases", "--suite", "model.yaml"}).out;
  for (const std::string& each : cases) CHECK_CONTAINS(listed, each + "\n");
  for (const RowResult& row : scratch.stored_run({"check", build, "--suite", "model.yaml"}).rows)
    CHECK(row.sides[kBase].status == Status::ok);
}

TEST_CASE("the system's oneDNN logs cases that import gives back") {
  check_round_trip("onednn");
}
TEST_CASE("oneDNN 2.3 logs cases that import gives back") {
  if (can_have_release("onednn", "2.3")) check_round_trip("onednn@2.3");
}
TEST_CASE("oneDNN 3.13 logs cases that import gives back") {
  if (can_have_release("onednn", "3.13.4")) check_round_trip("onednn@3.13.4");
}

std::string convolution_line(const std::string& start, const std::string& propagation,
                             const std::string& type = "f32") {
  return start + "exec,cpu,convolution,jit:avx2," + propagation + ",src_" + type +
         "::blocked:aBcd8b::f0 wei_f32:a:blocked:ABcd8b8a::f0 dst_f32::blocked:aBcd8b::f0,,"
         "alg:convolution_direct,mb2_ic8oc8_ih8oh4kh3sh2dh0ph0_iw8ow4kw3sw2dw0pw0,1,5\r\n";
}

TEST_CASE("a log's calls are counted and what is left out is listed") {
  const Scratch scratch;
  scratch.write("a.log", "epoch 1, loss 0.3\r\n" +
                             convolution_line("dnnl_verbose,", "forward_training") +
                             convolution_line("[0,1]<stdout>: onednn_verbose,v0,17,25,primitive,",
                                              "forward_training") +
                             convolution_line("onednn_verbose,", "backward_data") +
                             convolution_line("onednn_verbose,", "backward_weights") +
                             convolution_line("onednn_verbose,", "forward_inference", "f8_e5m2") +
                             "onednn_verbose,exec,cpu,pool");
  const std::string yaml = scratch.opdiff({"import", "a.log"}).out;
  CHECK_CONTAINS(
      yaml,
      "data: 2x8x8x8, kernel: 3x3, stride: 2x2, num_filter: 8, no_bias: true, pad_after: 1x1, "
      "memory_format: library, pass: forward, calls: 2}");
  CHECK_CONTAINS(yaml, "pass: backward, calls: 1}");
  CHECK_CONTAINS(
      yaml, "no case takes f8_e5m2 tensors (1 call, 20.0% of the logged time; first on line 6)");
  CHECK_CONTAINS(yaml, "lines that are cut short (1 call");
  CHECK_CONTAINS(scratch.opdiff({"import", "a.log", "-o", "./a.log"}).err,
                 "that is the file to read");
  CHECK_CONTAINS(scratch.opdiff({"import", scratch.write("b.log", "hello")}).err,
                 "ONEDNN_VERBOSE=1");
}

TEST_CASE("a damaged log line gives a valid case or a reason") {
  std::mt19937_64 random(4);
  const std::string letters = "0123456789-_:, xk";
  int mapped = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string line = convolution_line("onednn_verbose,", "forward_training");
    line.replace(random() % line.size(), random() % 4, random() % 12,
                 letters[random() % letters.size()]);
    const auto executed = parse_verbose_line(line);
    refusal_of([&] {
      if (!executed) return;
      const std::string text = map_primitive(*executed).case_text;
      CHECK(select_cases({{}, {text}, {}, {}}).at(0).text == text);
      ++mapped;
    });
  }
  CHECK(mapped > 500);
}

}  // namespace
}  // namespace opdiff
