#pragma once

// Attributes are what inference adds to an operator: a type and a layout for each tensor, scales,
// zero points and fused operations. These functions give an operator the attributes that it takes.

#include <array>
#include <string>
#include <vector>

#include "operators/core/error.hpp"
#include "operators/core/operator.hpp"

namespace opdiff {

enum class Weighted { convolution, fully_connected, matmul };

// Gives a product or a convolution all its attributes. Its first two inputs are the data and the
// weights, and a third is a bias.
Operator with_attributes(Operator op, Weighted kind);

// Gives the operator the attribute data_layout, for its first input and its output alike.
Operator with_data_layout(Operator op);

// Gives the operator the attribute `gradients`, which leaves some out of its backward pass.
Operator with_choice_of_gradients(Operator op, std::vector<std::string> choices);

// The rest is shared with reorder.

ParamSpec layout_attribute(const std::string& name);

// A LayoutSlot is a tensor's attribute, with what each memory_format means for that tensor.
struct LayoutSlot {
  std::string name;
  Shape shape;
  std::array<const char*, 3>
      by_format;  // plain, channels_last and library; null if it is no choice
};

// Respells the layouts as the memory_format that leaves the fewest of them to be named.
void normalise_layouts(Params& params, const std::vector<LayoutSlot>& slots);

// Moves a floating-point data_type into `precision`, and unsets each of these attributes that then
// says nothing. Gives the data's type, and then theirs.
std::vector<ElementType> normalise_types(Params& params, const std::vector<std::string>& others);

TensorSpec scale_tensor(const std::string& name, const Shape& shape, double magnitude,
                        ElementType type = ElementType::f32);
TensorSpec zero_point_tensor(const std::string& name, const Shape& shape,
                             ElementType type = ElementType::s32);

// What storing a result in this type adds to the tolerance that `precision` gives.
double storing_tolerance(const Params& params, ElementType type);

// Runs the action, and blames the parameter for any InputError.
template <typename Action>
auto blaming(const std::string& name, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw ParamError(name, name + ": " + error.what());
  }
}

}  // namespace opdiff
