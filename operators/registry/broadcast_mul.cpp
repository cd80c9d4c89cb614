#include <algorithm>
#include <cmath>

#include "operators/core/error.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff {
namespace {

// NumPy's rule: axes are matched from the right, and an extent of 1 stretches.
Shape output_shape(const Params& params) {
  const std::size_t rank = std::max(params.shape("lhs").size(), params.shape("rhs").size());
  const Shape rhs = with_rank(params.shape("rhs"), rank);
  Shape output = with_rank(params.shape("lhs"), rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (output[axis] != rhs[axis] && output[axis] != 1 && rhs[axis] != 1) {
      throw ParamError("rhs", params.text("lhs") + " and " + params.text("rhs") +
                                  " do not broadcast; counted from the right, each pair of " +
                                  "extents must be equal or hold a 1");
    }
    output[axis] = std::max(output[axis], rhs[axis]);
  }
  return output;
}

Shape stretched_strides(const Shape& shape, std::size_t rank) {
  const Shape aligned = with_rank(shape, rank);
  Shape strides = row_major_strides(aligned);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (aligned[axis] == 1) strides[axis] = 0;
  }
  return strides;
}

// Calls visit(output index, lhs index, rhs index) for each element of the output.
template <typename Visit>
void for_each_element(const Params& params, Visit visit) {
  const Shape output = output_shape(params);
  const Shape lhs_strides = stretched_strides(params.shape("lhs"), output.size());
  const Shape rhs_strides = stretched_strides(params.shape("rhs"), output.size());
  Shape position(output.size());
  std::int64_t lhs = 0;
  std::int64_t rhs = 0;
  for (std::int64_t index = 0, count = element_count(output); index < count; ++index) {
    visit(index, lhs, rhs);
    for (std::size_t axis = output.size(); axis-- > 0;) {
      lhs += lhs_strides[axis];
      rhs += rhs_strides[axis];
      if (++position[axis] < output[axis]) break;
      position[axis] = 0;
      lhs -= lhs_strides[axis] * output[axis];
      rhs -= rhs_strides[axis] * output[axis];
    }
  }
}

Signature describe(Params& params) {
  const Shape lhs = params.shape("lhs");
  const Shape rhs = params.shape("rhs");
  const Shape output = output_shape(params);
  const std::int64_t count = element_count(output);
  const std::int64_t smaller = std::min(element_count(lhs), element_count(rhs));
  const auto products = static_cast<double>(count);
  const auto sums = static_cast<double>(2 * count - element_count(lhs) - element_count(rhs));
  return {.inputs = {{"lhs", lhs}, {"rhs", rhs}},
          .outputs = {{"output", output}},
          .forward = {products, tolerance_for(1)},
          .backward = {2 * products + sums, tolerance_for(count / smaller)}};
}

std::vector<Expected> forward(const Params& params, const std::vector<Values>& inputs) {
  std::vector<Expected> results(1);
  Values& output = results[0].values;
  output.resize(element_count(output_shape(params)));
  for_each_element(params, [&](auto index, auto lhs, auto rhs) {
    output[index] = inputs[0][lhs] * inputs[1][rhs];
  });
  return results;
}

std::vector<Expected> backward(const Params& params, const std::vector<Values>& inputs) {
  const Values& grad_output = inputs[2];
  std::vector<Expected> gradients(2);
  for (std::size_t side = 0; side < 2; ++side) {
    gradients[side].values.resize(inputs[side].size());
    const std::size_t terms = grad_output.size() / inputs[side].size();
    if (terms > 1) {
      gradients[side].scale = std::sqrt(static_cast<double>(terms)) *
                              root_mean_square(grad_output) * root_mean_square(inputs[1 - side]);
    }
  }
  for_each_element(params, [&](auto index, auto lhs, auto rhs) {
    gradients[0].values[lhs] += grad_output[index] * inputs[1][rhs];
    gradients[1].values[rhs] += grad_output[index] * inputs[0][lhs];
  });
  return gradients;
}

const Registration registration({
    .name = "broadcast_mul",
    .summary = "Elementwise product; either side may broadcast",
    .params = {{"lhs"}, {"rhs"}},
    .describe = describe,
    .forward = forward,
    .backward = backward,
});

}  // namespace
}  // namespace opdiff
