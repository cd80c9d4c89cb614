#include <random>

#include "harness/suites/rows.hpp"
#include "harness/suites/suite.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/scratch.hpp"

namespace opdiff {
namespace {

// Each case as "TEXT PASS", and then the remarks.
Words read_as_suite(const Path& file, const std::string& driver = "") {
  const Suite suite = load_suite(file, {}, driver);
  Words lines;
  for (const PlacedCase& placed : suite.cases)
    lines.push_back(format_case(placed.request) +
                    (placed.pass == Pass::backward ? " backward" : "") +
                    (placed.calls ? " x" + format_real(*placed.calls) : ""));
  return lines + suite.remarks;
}

TEST_CASE("a problem of each driver becomes the case that does its work") {
  const Scratch scratch;
  for (const auto& [line, expected] : NamedTexts{
           {"--conv ic8ih9oc4kh3",
            "Convolution:data=2x8x9x9,kernel=3x3,num_filter=4,memory_format=library"},
           {"--conv --dir=BWD_W --mb=5 --stag=axb --dtag=axb g2mb1_ic8iw8oc4ow4kw3sw2_nx",
            "Convolution:data=5x8x8,kernel=3,stride=2,num_filter=4,num_group=2,no_bias=true,pad_"
            "after=1,gradients=weights,memory_format=channels_last backward"},
           {"--conv --cfg=u8s8u8 --dir=FWD_I --attr-scales=src:common:0.25+wei:per_oc "
            "--attr-zero-points=dst:common:3 --attr-post-ops=sum:0.5+relu+add:f32:per_oc "
            "ic8id4oc4kd1",
            "Convolution:data=2x8x4x4x4,kernel=1x1x1,num_filter=4,no_bias=true,data_type=u8,output_"
            "type=u8,data_scale=common,weight_scale=channel,output_zero_point=common,post_ops=sum/"
            "0.5+relu+add/axes1,memory_format=library,mode=inference"},
           {"--deconv --dir=FWD_D ic8iw4oc4ow8kw3sw2pw1",
            "Deconvolution:data=2x8x4,kernel=3,stride=2,pad=1,num_filter=4,no_bias=true,pad_after="
            "0,memory_format=library"},
           {"--ip --dt=bf16 --stag=ab --wtag=ab --dtag=ab mb4ic8oc2",
            "FullyConnected:data=4x8,num_hidden=2,bias_type=f32,precision=bf16"},
           {"--matmul --dt=f16:u4:f16 --stag=abc --dtag=abc --attr-fpmath=f16:true "
            "--attr-scales=wei:per_ocic:f16:32x1 2x4x64:1x64x8",
            "matmul:lhs=2x4x64,rhs=1x64x8,weight_type=u4,weight_scale=group32,weight_scale_type="
            "f16,precision=f16,memory_format=library"},
           {"--matmul --strides=16x1:1x8: --dtag=ab --bia-dt=f32 4x8:8x2",
            "matmul:lhs=4x8,rhs=8x2,add_bias=axes1,data_layout=strides16x1,weight_layout=ba"},
           {"--pool --alg=avg_np --tag=aBx8b ic8iw6ow3kw3sw2pw0",
            "Pooling:data=2x8x6,kernel=3,pool_type=avg,pooling_convention=full,stride=2,count_"
            "include_pad=false,data_layout=aBc8b"},
           {"--bnorm --dir=BWD_DW --flags=CH ic8ih4eps0.01",
            "BatchNorm:data=2x8x4x4,fix_gamma=false backward"},
           {"--lnorm --flags=CM 4x8", "RMSNorm:data=4x8"},
           {"--gnorm --tag=axb g2ic8iw4",
            "GroupNorm:data=2x8x4,num_groups=2,affine=none,memory_format=channels_last"},
           {"--softmax --alg=LOGSOFTMAX 4x8x2", "log_softmax:data=4x8x2,axis=1"},
           {"--eltwise --alg=swish --alpha=-2 --beta=3 4x8",
            "Activation:data=4x8,act_type=silu,alpha=-2"},
           {"--binary --alg=MUL 4x8:1x8", "broadcast_mul:lhs=4x8,rhs=1x8"},
           {"--binary --alg=mul 4x4x4:4x4", "broadcast_mul:lhs=4x4x4,rhs=4x4x1"},
           {"--reduction 4x8x2:4x8", "sum:data=4x8x2,axis=2,keepdims=true"},
           {"--reduction 4x8:4x1", "sum:data=4x8,axis=1,keepdims=true"},
           {"--reorder --ddt=s8 --dtag=Ab4a --attr-scales=dst:per_dim_0 4x8",
            "reorder:data=4x8,output_type=s8,output_layout=Ab4a,output_scale=axes0"}})
    CHECK(read_as_suite(scratch.write("file", line)) == Words{expected});
}

TEST_CASE("a batch file's options hold across its includes, until a reset") {
  const Scratch scratch;
  scratch.write("eltwise/shapes",
                "\xEF\xBB\xBF# sizes\r\n8n\"first*3\" 9_n\"second\" # both\r\n--dt=bf16\r\n");
  const Path file = scratch.write("eltwise/set",
                                  "--alg=exp,\\\n  tanh --dt=, --dt= --batch=shapes\n--alg=abs "
                                  "4\n--reset 5\n--match=.*second --batch=shapes");
  CHECK(read_as_suite(file) ==
        Words{"Activation:data=8,act_type=exp x3", "Activation:data=8,act_type=tanh x3",
              "Activation:data=9,act_type=exp x1", "Activation:data=9,act_type=tanh x1",
              "Activation:data=4,act_type=abs,precision=bf16 x1", "relu:data=5 x1",
              "relu:data=9 x1",
              "set names no driver, so it is read as --eltwise, from its folder"});
}

TEST_CASE("a file that names no driver takes it only from where there is no doubt") {
  const Scratch scratch;
  CHECK_CONTAINS(read_as_suite(scratch.write("test_softmax_ci", "4x8")).back(),
                 "--softmax, from its name");
  CHECK_CONTAINS(read_as_suite(scratch.write("softmax_ci", "4x8"), "lnorm").back(),
                 "--lnorm, from --driver");
  CHECK_REFUSED(read_as_suite(scratch.write("shapes_converted_ip_bert", "4x8:8x2")),
                "shapes_converted_ip_bert:1: the file names no driver");
  CHECK_REFUSED(read_as_suite(scratch.write("conv/deconv_shapes", "ic8ih9oc4kh3")),
                "--driver deconv or --driver conv");
}

TEST_CASE("what no case does is listed with its line, and is not run as something else") {
  const Scratch scratch;
  const Words lines = read_as_suite(scratch.write(
      "mixed",
      "--matmul 4x8:8x2\n--attr-post-ops=prelu,dw:k3s1p1 4x8:8x2\n--reset --dt=f8_e5m2 4x8:8x2 "
      "2x8:8x2\n"
      "--reset --novel=1 4x8:8x2\n--rnn l1t1mb1sic8\n--bnorm --flags=CHR ic8iw4\n--softmax "
      "--stag=axb 2x3x4\n--eltwise --inplace=true 8\n--pool ic8iw9kw2dw1\n"
      "--bnorm --dir=FWD_I --flags=CH ic8iw4\n--matmul --reset 4x8:8x2:4x3\n"
      "--dt=f32:s8:f32 --attr-fpmath=bf16 4x8:8x2\n"));
  const std::string remarks = join({lines.begin() + 1, lines.end()}, "\n");
  CHECK_CONTAINS(remarks, "mixed: no case does 13 of its 14 problems");
  CHECK_CONTAINS(remarks, "no case takes f8_e5m2 tensors (2 problems; mixed:3)");
  for (int line = 2; line <= 12; ++line)
    CHECK_CONTAINS(remarks, "mixed:" + std::to_string(line) + ")");
}

TEST_CASE("a loop of includes is an error, and so is a file that expands too far") {
  const Scratch scratch;
  scratch.write("b", "\n--batch=./a");
  CHECK_REFUSED(load_suite(scratch.write("a", "--matmul --batch=b")), "b:2: './a' includes itself");
  CHECK_REFUSED(load_suite(scratch.write("c", "--matmul --batch=absent")),
                "c:1: there is no batch file 'absent'");
  const std::string ten = "=0,1,2,3,4,5,6,7,8,9 ";
  CHECK_REFUSED(load_suite(scratch.write("d", "--eltwise --alpha" + ten + "--beta" + ten + "--mb" +
                                                  ten + "--dt" + ten + "--tag" + ten + "8\n9")),
                "d:2: the file grows past the limit");
  scratch.write("level0", "--reset");
  for (int level = 1; level <= 40; ++level) {
    const std::string below = " --batch=level" + std::to_string(level - 1);
    scratch.write("level" + std::to_string(level), below + below);
  }
  CHECK_REFUSED(load_suite(scratch.path() / "level40"), "expand past the limit");
}

TEST_CASE("a damaged batch file gives valid cases or a reason") {
  const Scratch scratch;
  std::mt19937_64 random(5);
  const std::string letters = "0123456789-_:,+= xnkd";
  int read = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string text =
        "--conv --dt=u8:s8:u8 --attr-scales=wei:per_oc --attr-post-ops=sum:0.5+add:f32:2 "
        "g2ic8ih9oc4oh5kh3sh2 --matmul --strides=16x1:: 4x8:8x2";
    text.replace(random() % text.size(), random() % 4, random() % 6,
                 letters[random() % letters.size()]);
    refusal_of([&] {
      for (const PlacedCase& placed : load_suite(scratch.write("damaged", text)).cases) {
        CHECK(canonical_case(format_case(placed.request)) == format_case(placed.request));
        ++read;
      }
    });
  }
  CHECK(read > 800);
}

TEST_CASE("every problem of oneDNN's own performance tests becomes a case") {
  const Path folder = Path(OPDIFF_SOURCE_DIR) / "../shared/data/benchdnn";
  if (!path_exists(folder)) return report_skip("oneDNN's batch files are not at hand");
  for (const auto& [name, count] : {std::pair{"conv_nightly", 83},
                                    {"eltwise_nightly", 46},
                                    {"matmul_nightly", 44},
                                    {"reorder_nightly", 76}})
    CHECK(std::ssize(load_suite(folder / name).cases) == count);
}

}  // namespace
}  // namespace opdiff
