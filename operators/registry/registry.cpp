#include "operators/registry/registry.hpp"

#include <algorithm>

#include "operators/core/text.hpp"

namespace opdiff {
namespace {

std::vector<Operator>& operators() {
  static std::vector<Operator> all;
  return all;
}

}  // namespace

Registration::Registration(Operator op) {
  const auto after = std::find_if(operators().begin(), operators().end(), [&](const auto& other) {
    return lower_case(other.name) > lower_case(op.name);
  });
  operators().insert(after, std::move(op));
}

const std::vector<Operator>& registered_operators() {
  return operators();
}

const Operator* find_operator(std::string_view name) {
  for (const Operator& op : operators()) {
    if (equal_ignoring_case(op.name, name)) return &op;
  }
  return nullptr;
}

const ParamSpec* find_attribute(std::string_view name, const Operator* of_operator) {
  for (const Operator& op : operators()) {
    if (of_operator != nullptr && of_operator != &op) continue;
    for (const ParamSpec& spec : op.params) {
      if (spec.is_attribute && equal_ignoring_case(spec.name, name)) return &spec;
    }
  }
  return nullptr;
}

std::string usual_name_of(std::string_view foreign_name) {
  static const NamedTexts parts = {{"deconv", "Deconvolution"},
                                   {"conv_transpose", "Deconvolution"},
                                   {"convtranspose", "Deconvolution"},
                                   {"conv", "Convolution"},
                                   {"layer_norm", "LayerNorm"},
                                   {"lnorm", "LayerNorm"},
                                   {"rms", "RMSNorm"},
                                   {"gnorm", "GroupNorm"},
                                   {"group_norm", "GroupNorm"},
                                   {"attention", "Attention"},
                                   {"sdpa", "Attention"},
                                   {"eltwise", "Activation"},
                                   {"gelu", "Activation"},
                                   {"silu", "Activation"},
                                   {"swish", "Activation"},
                                   {"sigmoid", "Activation"},
                                   {"tanh", "Activation"},
                                   {"linear", "FullyConnected"},
                                   {"dense", "FullyConnected"},
                                   {"inner_product", "FullyConnected"},
                                   {"pool", "Pooling"},
                                   {"batchnorm", "BatchNorm"},
                                   {"batch_norm", "BatchNorm"},
                                   {"cross_entropy", "softmax_cross_entropy"},
                                   {"crossentropy", "softmax_cross_entropy"},
                                   {"bmm", "batch_dot"},
                                   {"gemm", "dot"}};
  for (const auto& [part, name] : parts) {
    if (lower_case(foreign_name).find(part) != std::string::npos) return name;
  }
  return std::string(foreign_name);
}

std::string part_of(const Params& whole, std::string_view op, NamedTexts params) {
  for (const ParamSpec& axis : common_params()) {
    if (whole.has(axis.name)) params.emplace_back(axis.name, whole.text(axis.name));
  }
  return complete_text(resolve_case(*find_operator(op), params));
}

Work work_of(const std::vector<Product>& products) {
  Work work;
  for (const Product& product : products) {
    work.flops += flops_of(product);
    work.tolerance = std::max(work.tolerance, tolerance_for(sum_length(product)));
  }
  return work;
}

}  // namespace opdiff
