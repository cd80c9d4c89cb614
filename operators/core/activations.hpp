#pragma once

// The family of activation functions, which the operator Activation and the fused operations share.

#include <optional>
#include <string>
#include <vector>

#include "operators/core/params.hpp"

namespace opdiff {

// Each takes an element, alpha and beta.
using ElementFunction = double (*)(double, double, double);

struct ActivationKind {
  std::string name;
  std::string onednn_name;  // without "eltwise_"
  ElementFunction value;
  ElementFunction slope;  // null if it has no gradient
  double flops = 1;
  // These are the defaults of the constants that it has.
  std::optional<double> alpha = {};
  std::optional<double> beta = {};
  bool has_slope_from_output = false;
};

const std::vector<ActivationKind>& activation_kinds();
std::vector<std::string> activation_names();

struct Activation {
  const ActivationKind* kind = nullptr;
  double alpha = 0;
  double beta = 0;

  double value(double x) const { return kind->value(x, alpha, beta); }
  double slope(double x) const { return kind->slope(x, alpha, beta); }
  bool needs_positive_input() const;
};

// A constant that is left out, or that equals its default to six digits, takes the default. Throws
// ParamError for an unknown name, or a constant that the function lacks or cannot have.
Activation make_activation(const std::string& name, std::optional<double> alpha,
                           std::optional<double> beta);

// Reads act_type, alpha and beta.
Activation activation_of(const Params& params);

}  // namespace opdiff
