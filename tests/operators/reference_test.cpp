#include <cmath>
#include <random>

#include "harness/system/files.hpp"
#include "operators/core/fill.hpp"
#include "operators/registry/registry.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/random_cases.hpp"

namespace opdiff {
namespace {

std::vector<Expected> evaluate(const Case& each, Pass pass, const std::vector<Values>& inputs) {
  return evaluate_reference(*find_operator(each.op), each.params, pass, inputs);
}

void check_forward(const std::string& text, const std::vector<Values>& inputs,
                   const Values& expected) {
  CAPTURE(text);
  const Values actual = evaluate(case_of(text), Pass::forward, inputs).front().values;
  REQUIRE(actual.size() == expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) CHECK(actual[i] == doctest::Approx(expected[i]));
}

std::vector<Values> seeded_inputs(const Case& each, const PassSignature& signature) {
  std::vector<Values> inputs;
  for (const TensorSpec& tensor : signature.inputs) {
    const std::vector<float> values = filled_values(tensor, seed_of(each.text + tensor.name));
    inputs.emplace_back(values.begin(), values.end());
  }
  return inputs;
}

// Of the sum of output times its gradient, by one element of one input.
double central_difference(const Case& each, std::vector<Values> inputs, std::size_t input,
                          std::size_t element) {
  constexpr double kStep = 1e-7;
  const Values grad_output = inputs.back();
  inputs.pop_back();
  inputs[input][element] += kStep;
  const Values above = evaluate(each, Pass::forward, inputs).front().values;
  inputs[input][element] -= 2 * kStep;
  const Values below = evaluate(each, Pass::forward, inputs).front().values;
  double slope = 0;
  for (std::size_t i = 0; i < above.size(); ++i) slope += grad_output[i] * (above[i] - below[i]);
  return slope / (2 * kStep);
}

TEST_CASE("every gradient agrees with finite differences") {
  std::mt19937_64 random(1);
  for (const Case& each : random_cases(40, 4, 1)) {
    CAPTURE(each.text);
    if (each.passes.size() == 1) continue;
    const PassSignature& backward = each.passes.at(1);
    const std::vector<Values> inputs = seeded_inputs(each, backward);
    const std::vector<Expected> gradients = evaluate(each, Pass::backward, inputs);
    REQUIRE(gradients.size() == backward.outputs.size());
    for (std::size_t input = 0; input < gradients.size(); ++input) {
      REQUIRE(gradients[input].values.size() == inputs[input].size());
      for (int probe = 0; probe < 8; ++probe) {
        const std::size_t element = random() % inputs[input].size();
        CHECK(gradients[input].values[element] ==
              doctest::Approx(central_difference(each, inputs, input, element)).epsilon(1e-5));
      }
    }
  }
}

TEST_CASE("every reference fills the shapes that its operator declares") {
  for (const Case& each : random_cases(30, 6, 2)) {
    CAPTURE(each.text);
    const PassSignature& forward = each.passes.front();
    const auto results = evaluate(each, Pass::forward, seeded_inputs(each, forward));
    REQUIRE(results.size() == forward.outputs.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      CHECK(results[i].values.size() == element_count(forward.outputs[i]));
    }
  }
}

TEST_CASE("Pooling follows MXNet at the edges") {
  const std::vector<Values> x = {{1, 2, 3, 4}};
  const std::string data = "Pooling:data=1x1x4,";
  check_forward(data + "kernel=2", x, {2, 3, 4});
  check_forward(data + "kernel=3,pad=1,pool_type=avg", x, {1, 2, 3, 7.0 / 3});
  check_forward(data + "kernel=3,pad=1,pool_type=avg,count_include_pad=0", x, {1.5, 2, 3, 3.5});
  check_forward(data + "kernel=3,stride=2,pool_type=avg,pooling_convention=full", x, {2, 3.5});
  check_forward(data + "kernel=2,stride=3,pooling_convention=same", x, {2, 4});
  check_forward(data + "kernel=2,stride=2,pool_type=lp,p_value=2", x, {std::sqrt(5), 5});
  check_forward("Pooling:data=1x1x2x2,global_pool=true,pool_type=sum", x, {10});
}

TEST_CASE("products contract the axes that MXNet does") {
  const Values a = {1, 2, 3, 4};
  const Values b = {5, 6, 7, 8};
  check_forward("dot:lhs=2x2,rhs=2x2", {a, b}, {19, 22, 43, 50});
  check_forward("dot:lhs=2x2,rhs=2x2,transpose_a=true", {a, b}, {26, 30, 38, 44});
  check_forward("dot:lhs=2x2,rhs=2x2,transpose_b=true", {a, b}, {17, 23, 39, 53});
  check_forward("dot:lhs=4,rhs=4", {a, b}, {70});
  check_forward("dot:lhs=2,rhs=2x1x2", {{1, 2}, b}, {19, 22});
  check_forward("batch_dot:lhs=2x1x2,rhs=2x2x1", {a, b}, {17, 53});
  check_forward("FullyConnected:data=1x2x2,num_hidden=1", {a, b, {1}}, {71});
  check_forward("FullyConnected:data=1x2x2,num_hidden=1,flatten=0", {a, {5, 6}, {1}}, {18, 40});
}

TEST_CASE("BatchNorm uses the biased variance and fixes gamma by default") {
  const std::vector<Values> inputs = {{1, 5}, {10}, {1}, {2}, {11}};
  check_forward("BatchNorm:data=2x1,eps=5", inputs, {1 - 2.0 / 3, 1 + 2.0 / 3});
  check_forward("BatchNorm:data=2x1,eps=5,fix_gamma=0,use_global_stats=1", inputs, {-1.5, 8.5});
}

TEST_CASE("both sides broadcast and temperature divides") {
  check_forward("broadcast_mul:lhs=2x1,rhs=3", {{1, 2}, {3, 4, 5}}, {3, 4, 5, 6, 8, 10});
  check_forward("log_softmax:data=2x1,axis=0,temperature=2", {{0, 2 * std::log(3)}},
                {std::log(0.25), std::log(0.75)});
}

TEST_CASE("Convolution correlates, with its stride, padding, dilation and groups") {
  const Values x = {1, 2, 3, 4};
  check_forward("Convolution:data=1x1x4,kernel=2,num_filter=1", {x, {1, 10}, {100}},
                {121, 132, 143});
  check_forward("Convolution:data=1x1x4,kernel=2,stride=2,pad=1,num_filter=1,no_bias=1",
                {x, {1, 10}}, {10, 32, 4});
  check_forward("Convolution:data=1x1x4,kernel=2,dilate=3,num_filter=1,no_bias=1", {x, {1, 10}},
                {41});
  check_forward("Convolution:data=1x2x1x2,kernel=1x1,num_filter=2,num_group=2,no_bias=1",
                {x, {1, 10}}, {1, 2, 30, 40});
  CHECK_REFUSED(case_of("Convolution:data=1x1x4,kernel=2,dilate=4,num_filter=1"),
                "larger than the padded data");
  CHECK_REFUSED(case_of("Convolution:data=1x3x4,kernel=2,num_filter=2,num_group=2"), "must divide");
}

TEST_CASE("a convolution may be padded unevenly, and a Deconvolution spreads each element") {
  check_forward("Convolution:data=1x1x3,kernel=2,num_filter=1,no_bias=1,pad_after=1",
                {{1, 2, 3}, {1, 10}}, {21, 32, 3});
  check_forward("Deconvolution:data=1x1x2,kernel=3,stride=2,num_filter=1,pad=1,adj=2",
                {{1, 2}, {1, 10, 100}, {0.5}}, {10.5, 102.5, 20.5, 200.5, 0.5});
  check_forward("Deconvolution:data=1x2x1,kernel=1,num_filter=3,no_bias=1",
                {{1, 10}, {1, 2, 3, 4, 5, 6}}, {21, 43, 65});
}

TEST_CASE("the activations and normalisations have their usual values") {
  check_forward("Activation:data=2,act_type=gelu_erf", {{1, -1}}, {0.8413447, -0.1586553});
  check_forward("Activation:data=1,act_type=gelu_tanh", {{1}}, {0.841192});
  check_forward("Activation:data=2,act_type=hardswish", {{1.5, 4}}, {1.125, 4});
  check_forward("LayerNorm:data=1x2,eps=1e-12", {{1, 5}, {2, 3}, {10, 20}}, {8, 23});
  check_forward("RMSNorm:data=1x2,eps=1e-12", {{1, 7}, {5, 10}}, {1, 14});
  check_forward("GroupNorm:data=1x2x2,num_groups=2,eps=1e-12,affine=scale", {{1, 5, 9, 3}, {2, 3}},
                {-2, 2, 3, -3});
}

TEST_CASE("attention hides later keys under a causal mask, and heads share their keys") {
  check_forward("Attention:query=1x2x2x1,num_key_heads=1,mask=causal",
                {{0, 0, 9, std::log(3)}, {0, 1}, {4, 8}}, {4, 6, 4, 7});
}

TEST_CASE("scales, zero points and post-operations apply in oneDNN's order") {
  check_forward(
      "matmul:lhs=1x2,rhs=2x2,add_bias=full,data_type=u8,data_scale=common,weight_scale=channel,"
      "data_zero_point=common,"
      "post_ops=sum/2/1+relu+mul/common,output_scale=common,output_zero_point=common",
      {{3, 5}, {1, -1, 2, -2}, {1, 1}, {0.5}, {1, 3}, {1}, {2, 2}, {3}, {4}, {7}}, {13, 7});
  check_forward(
      "matmul:lhs=1x2,rhs=2x1,weight_type=u4,weight_scale=group1,weight_zero_point=group1",
      {{1, 10}, {9, 5}, {2, 3}, {8, 1}}, {122});
}

TEST_CASE("matmul follows NumPy") {
  check_forward("matmul:lhs=2x1x1x2,rhs=2x2x1", {{1, 2, 3, 4}, {5, 6, 7, 8}}, {17, 23, 39, 53});
  CHECK(case_of("matmul:lhs=7x1x3x4,rhs=5x4x2").passes[0].outputs[0].shape == Shape{7, 5, 3, 2});
  CHECK(case_of("matmul:lhs=4,rhs=5x4x2").passes[0].outputs[0].shape == Shape{5, 2});
  CHECK(case_of("matmul:lhs=5x3x4,rhs=4").passes[0].outputs[0].shape == Shape{5, 3});
  CHECK(case_of("matmul:lhs=7x1x3x4,rhs=5x4x2").passes[1].work.flops == 4 * 35 * 24);
  CHECK_REFUSED(case_of("matmul:lhs=2x3x4,rhs=5x4x2"), "do not broadcast");
}

TEST_CASE("sum has one spelling for each choice of axes") {
  for (const std::string axes : {"axis=(2, 0)", "axis=-1x0", "axis=1,exclude=true"})
    CHECK(case_of("sum:data=2x3x4," + axes).text == "sum:data=2x3x4,axis=0x2");
  CHECK(case_of("sum:data=2x3,axis=0x1").text == "sum:data=2x3");
  check_forward("sum:data=2x2,axis=0", {{1, 2, 3, 4}}, {4, 6});
  CHECK_REFUSED(case_of("sum:data=2x3,axis=1x-1"), "twice");
}

TEST_CASE("the loss is summed over the batch, and the update clips before it decays") {
  check_forward("softmax_cross_entropy:data=2x2", {{0, std::log(3), 0, 0}, {0, 1}}, {std::log(8)});
  check_forward("sgd_update:weight=2,lr=0.5,wd=0.1,rescale_grad=2,clip_gradient=3",
                {{10, 10}, {1, -9}}, {8.5, 11});
}

TEST_CASE("work and tolerance follow the shapes") {
  const Case product = case_of("batch_dot:lhs=32x1024x1024,rhs=32x1024x1024");
  CHECK(product.passes[0].work.flops == doctest::Approx(68.72e9).epsilon(1e-3));
  CHECK(product.passes[1].work.flops == 2 * product.passes[0].work.flops);
  CHECK(bytes_moved(product.passes[0]) == 3.0 * 32 * 1024 * 1024 * 4);
  CHECK(tolerance_for(100'000'000) / tolerance_for(1'000'000) == doctest::Approx(10).epsilon(0.01));
  CHECK_CONTAINS(case_of("log_softmax:data=10000x1").caveat, "checks nothing");
}

}  // namespace
}  // namespace opdiff
