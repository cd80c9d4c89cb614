#include "operators/core/activations.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

double sigmoid(double x) {
  return 1 / (1 + std::exp(-x));
}

double softplus(double x) {
  return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
}

double normal_distribution(double x) {
  return std::erfc(-x / std::numbers::sqrt2) / 2;
}

constexpr double kRootOfTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kGeluCubic = 0.044715;

double gelu_tanh_argument(double x) {
  return kRootOfTwoOverPi * (x + kGeluCubic * x * x * x);
}

double gelu_tanh_slope(double x, double /*alpha*/, double /*beta*/) {
  const double t = std::tanh(gelu_tanh_argument(x));
  return (1 + t + x * (1 - t * t) * kRootOfTwoOverPi * (1 + 3 * kGeluCubic * x * x)) / 2;
}

double mish_slope(double x, double /*alpha*/, double /*beta*/) {
  const double t = std::tanh(softplus(x));
  return t + x * (1 - t * t) * sigmoid(x);
}

double hardsigmoid(double x, double alpha, double beta) {
  return std::clamp(alpha * x + beta, 0.0, 1.0);
}

double hardsigmoid_slope(double x, double alpha, double beta) {
  return alpha * x + beta > 0 && alpha * x + beta < 1 ? alpha : 0;
}

double clipped(double x, double least, double most) {
  return std::clamp(x, least, most);
}

double constant_or_default(const ActivationKind& kind, const std::string& name,
                           std::optional<double> given, std::optional<double> fallback) {
  if (given && !fallback) throw ParamError(name, kind.name + " has no " + name + "; leave it out");
  if (std::abs(given.value_or(0)) > 1e6) throw ParamError(name, name + " must be from -1e6 to 1e6");
  const double usual = fallback.value_or(0);
  return std::abs(given.value_or(usual) - usual) <= 5e-6 * std::abs(usual) ? usual
                                                                           : given.value_or(usual);
}

}  // namespace

const std::vector<ActivationKind>& activation_kinds() {
  // clang-format off
  static const std::vector<ActivationKind> kinds = {
      {"gelu_erf", "gelu_erf", [](double x, double, double) { return x * normal_distribution(x); },
       [](double x, double, double) {
         return normal_distribution(x) + x * std::exp(-x * x / 2) * kRootOfTwoOverPi / 2;
       }, 20},
      {"gelu_tanh", "gelu_tanh",
       [](double x, double, double) { return x * (1 + std::tanh(gelu_tanh_argument(x))) / 2; },
       gelu_tanh_slope, 20},
      {"silu", "swish", [](double x, double a, double) { return x * sigmoid(a * x); },
       [](double x, double a, double) { return sigmoid(a * x) * (1 + a * x * sigmoid(-a * x)); },
       15, 1},
      {"sigmoid", "logistic", [](double x, double, double) { return sigmoid(x); },
       [](double x, double, double) { return sigmoid(x) * sigmoid(-x); }, 15, {}, {}, true},
      {"tanh", "tanh", [](double x, double, double) { return std::tanh(x); },
       [](double x, double, double) { return 1 - std::tanh(x) * std::tanh(x); }, 15, {}, {}, true},
      {"exp", "exp", [](double x, double, double) { return std::exp(x); },
       [](double x, double, double) { return std::exp(x); }, 10, {}, {}, true},
      {"relu", "relu", [](double x, double a, double) { return x > 0 ? x : a * x; },
       [](double x, double a, double) { return x > 0 ? 1 : a; }, 1, 0, {}, true},
      {"elu", "elu", [](double x, double a, double) { return x > 0 ? x : a * std::expm1(x); },
       [](double x, double a, double) { return x > 0 ? 1 : a * std::exp(x); }, 10, 1, {}, true},
      {"soft_relu", "soft_relu", [](double x, double a, double) { return softplus(a * x) / a; },
       [](double x, double a, double) { return sigmoid(a * x); }, 25, 1},
      {"mish", "mish", [](double x, double, double) { return x * std::tanh(softplus(x)); },
       mish_slope, 25},
      {"hardsigmoid", "hardsigmoid", hardsigmoid, hardsigmoid_slope, 4, 1.0 / 6, 0.5},
      {"hardswish", "hardswish",
       [](double x, double a, double b) { return x * hardsigmoid(x, a, b); },
       [](double x, double a, double b) {
         return hardsigmoid(x, a, b) + x * hardsigmoid_slope(x, a, b);
       }, 5, 1.0 / 6, 0.5},
      {"clip", "clip", clipped,
       [](double x, double a, double b) { return x > a && x <= b ? 1.0 : 0.0; }, 2, 0, 6},
      {"clip_v2", "clip_v2", clipped,
       [](double x, double a, double b) { return x > a && x < b ? 1.0 : 0.0; }, 2, 0, 6, true},
      {"linear", "linear", [](double x, double a, double b) { return a * x + b; },
       [](double, double a, double) { return a; }, 2, 1, 0},
      {"abs", "abs", [](double x, double, double) { return std::abs(x); },
       [](double x, double, double) { return x == 0 ? 0 : std::copysign(1.0, x); }},
      {"square", "square", [](double x, double, double) { return x * x; },
       [](double x, double, double) { return 2 * x; }},
      {"sqrt", "sqrt", [](double x, double, double) { return std::sqrt(x); },
       [](double x, double, double) { return 0.5 / std::sqrt(x); }, 1, {}, {}, true},
      {"log", "log", [](double x, double, double) { return std::log(x); },
       [](double x, double, double) { return 1 / x; }, 15},
      {"pow", "pow", [](double x, double a, double b) { return a * std::pow(x, b); },
       [](double x, double a, double b) { return a * b * std::pow(x, b - 1); }, 25, 1, 2},
      {"round", "round", [](double x, double, double) { return std::nearbyint(x); }, nullptr},
  };
  // clang-format on
  return kinds;
}

std::vector<std::string> activation_names() {
  std::vector<std::string> names;
  for (const ActivationKind& kind : activation_kinds()) names.push_back(kind.name);
  return names;
}

bool Activation::needs_positive_input() const {
  return kind->name == "log" || kind->name == "sqrt" ||
         (kind->name == "pow" && (beta < 1 || beta != std::floor(beta)));
}

Activation make_activation(const std::string& name, std::optional<double> alpha,
                           std::optional<double> beta) {
  const auto kind = std::ranges::find(activation_kinds(), name, &ActivationKind::name);
  if (kind == activation_kinds().end())
    throw ParamError("act_type", "unknown activation " + in_quotes(name) + "; " +
                                     suggest(name, activation_names()));
  const Activation activation{&*kind, constant_or_default(*kind, "alpha", alpha, kind->alpha),
                              constant_or_default(*kind, "beta", beta, kind->beta)};
  if (name == "soft_relu" && std::abs(activation.alpha) < 1e-6)
    throw ParamError("alpha", "soft_relu divides by alpha; give one other than 0");
  if (kind->value == clipped && activation.beta < activation.alpha)
    throw ParamError("beta", name + " keeps values from alpha to beta; make beta the larger");
  if (name == "pow" && std::abs(activation.beta) > 8)
    throw ParamError("beta", "pow's exponent, beta, must be from -8 to 8");
  return activation;
}

Activation activation_of(const Params& params) {
  const auto constant = [&](const char* name) {
    return params.has(name) ? std::optional(params.real(name)) : std::nullopt;
  };
  return make_activation(params.text("act_type"), constant("alpha"), constant("beta"));
}

}  // namespace opdiff
