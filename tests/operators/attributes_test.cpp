#include <algorithm>
#include <random>
#include <set>

#include "operators/core/layout.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/random_cases.hpp"

namespace opdiff {
namespace {

TEST_CASE("a layout reads from oneDNN's tags, names and strides") {
  for (const auto& [given, canonical] : NamedTexts{{"axb", "acdb"},
                                                   {"nhwc", "acdb"},
                                                   {"hwio", "cdba"},
                                                   {"xba", "cdba"},
                                                   {"nChw8c", "aBcd8b"},
                                                   {"abx8b", "aBcd8b"},
                                                   {"OIhw4i16o4i", "ABcd4b16a4b"},
                                                   {"strides60x1x15x3", "acdb"},
                                                   {"strides100x1x15x3", "strides100x1x15x3"}})
    CHECK(parse_layout(given, {2, 3, 4, 5}).text == canonical);
  CHECK(parse_layout("axb", {7}).text == "a");
  CHECK(element_offsets(parse_layout("Ab2a", {3, 2}), {3, 2}) == Shape{0, 2, 1, 3, 4, 6});
  CHECK_REFUSED(parse_layout("abc", {2, 3}), "is no layout of 2x3");
  CHECK_REFUSED(parse_layout("strides2x1", {2, 3}), "overlap");
}

TEST_CASE("any layout that is read gives each element a place of its own") {
  std::mt19937_64 random(3);
  int read = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    Shape shape(1 + random() % 4);
    for (std::int64_t& extent : shape) extent = 1 + static_cast<std::int64_t>(random() % 5);
    std::string tag = std::string("abcd").substr(0, shape.size());
    std::shuffle(tag.begin(), tag.end(), random);
    for (auto blocks = random() % 3; blocks > 0; --blocks)
      tag += std::to_string(random() % 6) + "abcx"[random() % 4];
    refusal_of([&] {
      const Layout layout = parse_layout(tag, shape);
      const Shape offsets = element_offsets(layout, shape);
      CHECK(std::ssize(std::set(offsets.begin(), offsets.end())) == element_count(shape));
      CHECK(std::ranges::max(offsets) < stored_count(layout));
      CHECK(parse_layout(layout.text, shape).strides == layout.strides);
      ++read;
    });
  }
  CHECK(read > 1500);
}

TEST_CASE("attributes have one spelling") {
  for (const auto& [given, canonical] : NamedTexts{
           {"matmul:lhs=4x8,rhs=8x2,data_type=bf16,weight_type=bf16,output_type=bf16",
            "matmul:lhs=4x8,rhs=8x2,precision=bf16"},
           {"matmul:lhs=4x8,rhs=8x2,data_type=u8,weight_type=s8,precision=bf16",
            "matmul:lhs=4x8,rhs=8x2,data_type=u8,output_type=bf16"},
           {"matmul:lhs=4x8,rhs=8x2,weight_layout=any,post_ops=SUM/1+add/f32/axes0x1+clip/0/6",
            "matmul:lhs=4x8,rhs=8x2,post_ops=sum+add+clip,memory_format=library"},
           {"Convolution:data=2x3x9,kernel=3,num_filter=4,data_layout=nwc,weight_layout=any,output_"
            "layout=axb",
            "Convolution:data=2x3x9,kernel=3,num_filter=4,memory_format=channels_last"},
           {"Convolution:data=2x3x9,kernel=3,stride=2,num_filter=4,pad_after=1",
            "Convolution:data=2x3x9,kernel=3,stride=2,num_filter=4"},
           {"Activation:data=4,act_type=hardswish,alpha=0.166667,beta=0.5",
            "Activation:data=4,act_type=hardswish"}})
    CHECK(case_of(given).text == canonical);
  for (const Case& each : random_attribute_cases(600, 1)) {
    CHECK(case_of(each.text).text == each.text);
    CHECK(case_of(complete_text(each)).text == each.text);
  }
}

TEST_CASE("an attribute that makes no sense is told its cause and remedy") {
  const std::string product = "matmul:lhs=4x64,rhs=64x2,";
  CHECK_REFUSED(case_of(product + "post_ops=gelu"), "unknown post-operation 'gelu'");
  CHECK_REFUSED(case_of(product + "post_ops=add/axes2"), "names no axes of 4x2");
  CHECK_REFUSED(case_of(product + "data_zero_point=common"), "is for an integer tensor");
  CHECK_REFUSED(case_of(product + "data_type=u8,weight_type=f32"), "needs integer weights");
  CHECK_REFUSED(case_of(product + "weight_type=u4,weight_scale=group48"),
                "does not divide the 64 rows");
  CHECK_REFUSED(case_of("Activation:data=4"), "as in act_type=gelu_erf");
  CHECK_REFUSED(case_of("Activation:data=4,act_type=tanh,alpha=2"), "tanh has no alpha");
}

}  // namespace
}  // namespace opdiff
