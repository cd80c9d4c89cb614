#pragma once

// An Operator describes something that can be timed, independently of any library: its parameters,
// its tensors, the work that it does, its tolerance, and a reference in f64 that results are
// checked against.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "operators/core/params.hpp"
#include "operators/core/product.hpp"
#include "operators/core/tensor.hpp"

namespace opdiff {

struct Work {
  double flops = 0;
  double tolerance = 0;  // the largest error that is still `ok`, in f32
};

// The tolerance of a result that sums this many f32 terms. Their rounding errors add up like a
// random walk; the constant part leaves room for approximations of exp and log.
double tolerance_for(std::int64_t reduction_length);

struct ProgramCall {
  // The case is spelled with defaults and derived shapes, so that a worker needs no registry.
  std::string complete_case;
  Pass pass = Pass::forward;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::string device = {};  // empty: the build's; "+1": the next GPU after it
};

// A Composition defines an operator as calls of others, so that no backend needs to know it.
struct Composition {
  std::vector<ProgramCall> calls;
  std::vector<TensorSpec> temporaries;  // written and read, and not checked
};

struct Signature {
  std::vector<TensorSpec> inputs;  // each with Role::input gets a gradient, unless it declines
  std::vector<TensorSpec> outputs;
  Work forward;
  Work backward;
  bool has_backward = true;
  std::string caveat = {};           // why a pass of the accuracy check proves little, if it does
  bool multiplies_matrices = false;  // so that TF32 applies, though it has no `products`
  bool has_channels = false;         // on axis 1 of every tensor of 3 or more axes
  Composition composition = {};      // of the forward pass
};

using Values = std::vector<double>;

// An element's error is |actual - value| / max(|value|, scale). `scale` is the size of the terms
// that were summed, so that a sum which happens to cancel is not held to its own tiny size.
struct Expected {
  Values values;
  double scale = 0;
  // Where the values are stretches of equal length whose terms differ in size, this has each one's
  // share of the scale.
  Values scale_shares = {};
};

double root_mean_square(const Values& values);

// Forward takes the inputs and gives the outputs. Backward takes the inputs and then the gradient
// of the first output, and gives the inputs' gradients.
using Reference = std::function<std::vector<Expected>(const Params&, const std::vector<Values>&)>;

// HardValues are first inputs on which a careless kernel fails, though it passes on random ones.
struct HardValues {
  std::string name;  // completes "wrong with ...", as "large magnitudes" does
  std::function<double(double)> from_usual;  // makes each element from its usual random value
  double error_growth = 1;  // how much more these values magnify a right kernel's rounding
};

// many_zeros sets about a third of the elements to 0.
HardValues many_zeros();

struct Operator {
  std::string name;
  std::string summary;
  std::vector<ParamSpec> params;

  // Validates the parameters (throwing ParamError) and derives the shapes that were left out.
  std::function<Signature(Params&)> describe;

  Reference forward = {};
  Reference backward = {};

  // This replaces the two references where every result is a matrix product. It gives nothing for
  // a case that has more to it.
  std::function<std::vector<Product>(const Params&, Pass)> products = {};

  std::function<std::vector<HardValues>(const Params&, Pass)> hard_values = {};
};

bool has_reference(const Operator& op);

std::vector<Expected> evaluate_products(const std::vector<Product>& products,
                                        const std::vector<Values>& inputs);
std::vector<Expected> evaluate_reference(const Operator& op, const Params& params, Pass pass,
                                         const std::vector<Values>& inputs);

}  // namespace opdiff
