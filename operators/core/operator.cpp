#include "operators/core/operator.hpp"

#include <cmath>
#include <limits>

namespace opdiff {

double tolerance_for(std::int64_t reduction_length) {
  return std::numeric_limits<float>::epsilon() *
         (32 + 8 * std::sqrt(static_cast<double>(reduction_length)));
}

double root_mean_square(const Values& values) {
  double squares = 0;
  for (const double value : values) squares += value * value;
  return values.empty() ? 0 : std::sqrt(squares / static_cast<double>(values.size()));
}

HardValues many_zeros() {
  return {"zeros", [](double x) { return std::abs(x) < 0.45 ? 0 : x; }};
}

bool has_reference(const Operator& op) {
  return op.forward || op.products;
}

std::vector<Expected> evaluate_products(const std::vector<Product>& products,
                                        const std::vector<Values>& inputs) {
  const auto size_of = [&](const Operand& operand) {
    return operand.input ? root_mean_square(inputs.at(*operand.input)) : 1.0;
  };
  std::vector<Expected> results;
  results.reserve(products.size());
  for (const Product& product : products) {
    results.push_back(
        {multiply(product, inputs), std::sqrt(static_cast<double>(sum_length(product))) *
                                        size_of(product.a) * size_of(product.b)});
  }
  return results;
}

std::vector<Expected> evaluate_reference(const Operator& op, const Params& params, Pass pass,
                                         const std::vector<Values>& inputs) {
  const std::vector<Product> products =
      op.products ? op.products(params, pass) : std::vector<Product>();
  if (!products.empty()) return evaluate_products(products, inputs);
  return (pass == Pass::forward ? op.forward : op.backward)(params, inputs);
}

}  // namespace opdiff
