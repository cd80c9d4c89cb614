#include <algorithm>
#include <cmath>

#include "operators/core/error.hpp"
#include "operators/registry/attributes.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff::batch_norm_operator {
namespace {

enum Input : std::size_t { kData, kGamma, kBeta, kMovingMean, kMovingVar, kGradOutput };

AxisSplit channels_of(const Params& params) {
  return split_at_axis(params.shape("data"), params.integer("axis"));
}

// Calls callback(index, channel) for each element.
template <typename Callback>
void for_each_element(const AxisSplit& split, Callback callback) {
  std::int64_t index = 0;
  for (std::int64_t outer = 0; outer < split.outer; ++outer) {
    for (std::int64_t channel = 0; channel < split.length; ++channel) {
      for (std::int64_t inner = 0; inner < split.inner; ++inner) callback(index++, channel);
    }
  }
}

bool has_shift(const Params& params) {
  return !params.has("affine") || params.is("affine", "shift");
}

struct Statistics {
  Values mean;
  Values inverse_deviation;
  Values gain;  // gamma / deviation
};

// The variance is the biased one.
Statistics statistics_of(const Params& params, const std::vector<Values>& inputs) {
  const AxisSplit split = channels_of(params);
  const Values& x = inputs[kData];
  Values mean = inputs[kMovingMean];
  Values variance = inputs[kMovingVar];
  if (!params.flag("use_global_stats")) {
    const double weight = 1 / static_cast<double>(split.outer * split.inner);
    mean = variance = Values(split.length);
    for_each_element(split, [&](auto i, auto c) { mean[c] += x[i] * weight; });
    for_each_element(split, [&](auto i, auto c) {
      variance[c] += (x[i] - mean[c]) * (x[i] - mean[c]) * weight;
    });
  }
  Statistics statistics{mean, {}, {}};
  const double eps = params.real("eps");
  const bool fix_gamma = params.flag("fix_gamma");
  for (std::int64_t c = 0; c < split.length; ++c) {
    const double inverse_deviation = 1 / std::sqrt(variance[c] + eps);
    statistics.inverse_deviation.push_back(inverse_deviation);
    statistics.gain.push_back(inverse_deviation * (fix_gamma ? 1 : inputs[kGamma][c]));
  }
  return statistics;
}

// A channel of few elements can have a tiny variance, which magnifies every rounding in it.
double largest_size(const Values& values) {
  double largest = 1;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

Signature describe(Params& params) {
  const Shape data = params.shape("data");
  if (data.size() < 2) throw ParamError("data", "data needs 2 or more axes, as in 32x3x28x28");
  if (params.real("eps") <= 0) throw ParamError("eps", "eps must be above 0, such as 0.001");
  if (params.real("momentum") < 0 || params.real("momentum") > 1) {
    throw ParamError("momentum", "momentum must be from 0 to 1");
  }
  const AxisSplit split = channels_of(params);
  const Shape channels = {split.length};
  for (const char* name : {"gamma", "beta", "moving_mean", "moving_var"}) {
    params.derive(name, channels);
  }
  const std::int64_t per_channel = split.outer * split.inner;
  const auto count = static_cast<double>(element_count(data));
  if (params.is("mode", "inference")) params.set("use_global_stats", "true");
  if (params.has("affine"))
    params.set("fix_gamma", params.is("affine", "scale") ? "false" : "true");
  const bool global = params.flag("use_global_stats");
  // The moving statistics are state: libraries update them in different passes, and differently.
  Signature signature{
      .inputs = {{"data", data},
                 {"gamma", channels},
                 {"beta", channels},
                 {"moving_mean", channels, Role::state},
                 {"moving_var", channels, Role::state, Fill::positive}},
      .outputs = {{"output", data}},
      .forward = {(global ? 3 : 7) * count, tolerance_for(global ? 1 : per_channel)},
      .backward = {(global ? 5 : 9) * count, tolerance_for(per_channel)}};
  if (params.flag("output_mean_var")) {
    signature.outputs.push_back({"mean", channels});
    signature.outputs.push_back({"invstd", channels});
  }
  for (auto* tensors : {&signature.inputs, &signature.outputs}) {
    for (TensorSpec& tensor : *tensors) {
      if (tensor.shape == channels) tensor.type_rule = TypeRule::accumulator;
    }
  }
  signature.has_channels =
      axis_index(data, params.integer("axis")) == 1 && data.size() > 2 && data.size() <= 5;
  if (per_channel == 1 && !global) {
    signature.caveat = "checks little: with one element a channel, data has no effect";
  }
  return signature;
}

std::vector<Expected> forward(const Params& params, const std::vector<Values>& inputs) {
  const Statistics statistics = statistics_of(params, inputs);
  const Values& x = inputs[kData];
  std::vector<Expected> results(1);
  Values& y = results[0].values;
  y.resize(x.size());
  const double shifts = has_shift(params) ? 1 : 0;
  for_each_element(channels_of(params), [&](auto i, auto c) {
    y[i] = (x[i] - statistics.mean[c]) * statistics.gain[c] + shifts * inputs[kBeta][c];
  });
  const double size = root_mean_square(x);
  results[0].scale = size * largest_size(statistics.gain);
  if (params.flag("output_mean_var")) {
    results.push_back({statistics.mean, size});
    results.push_back({statistics.inverse_deviation, largest_size(statistics.inverse_deviation)});
  }
  return results;
}

std::vector<Expected> backward(const Params& params, const std::vector<Values>& inputs) {
  const AxisSplit split = channels_of(params);
  const Statistics statistics = statistics_of(params, inputs);
  const Values& dy = inputs[kGradOutput];
  const auto normalised = [&](auto i, auto c) {
    return (inputs[kData][i] - statistics.mean[c]) * statistics.inverse_deviation[c];
  };
  Values dgamma(split.length);
  Values dbeta(split.length);
  for_each_element(split, [&](auto i, auto c) {
    dgamma[c] += dy[i] * normalised(i, c);
    dbeta[c] += dy[i];
  });

  const auto per_channel = static_cast<double>(split.outer * split.inner);
  const double through_statistics = params.flag("use_global_stats") ? 0 : 1 / per_channel;
  std::vector<Expected> gradients(1);
  Values& dx = gradients[0].values;
  dx.resize(dy.size());
  for_each_element(split, [&](auto i, auto c) {
    dx[i] = statistics.gain[c] *
            (dy[i] - through_statistics * (dbeta[c] + normalised(i, c) * dgamma[c]));
  });
  if (params.flag("fix_gamma")) dgamma = Values(split.length);
  if (!has_shift(params)) dbeta = Values(split.length);

  const double size = root_mean_square(dy);
  const double magnification = largest_size(statistics.inverse_deviation);
  gradients[0].scale = size * largest_size(statistics.gain) * magnification;
  gradients.push_back({dgamma, size * std::sqrt(per_channel) * magnification});
  gradients.push_back({dbeta, size * std::sqrt(per_channel)});
  return gradients;
}

// A variance taken as mean(x^2) - mean(x)^2 cancels to nothing here. The output's error is measured
// against the size of the data, and so allows for the mean already; the other results' are not.
std::vector<HardValues> hard_values(const Params& params, Pass pass) {
  constexpr double kMean = 1000;
  const bool is_output_alone = pass == Pass::forward && !params.flag("output_mean_var");
  return {{"a large mean", [](double x) { return kMean + x; }, is_output_alone ? 1 : kMean}};
}

const Registration registration(with_choice_of_gradients(
    with_data_layout({
        .name = "BatchNorm",
        .summary = "Normalises each channel by its mean and variance, as in training",
        .params = {{"data"},
                   {"gamma", ParamKind::tensor, Presence::derived},
                   {"beta", ParamKind::tensor, Presence::derived},
                   {"moving_mean", ParamKind::tensor, Presence::derived},
                   {"moving_var", ParamKind::tensor, Presence::derived},
                   {"eps", ParamKind::real, Presence::optional, "0.001"},
                   {"momentum", ParamKind::real, Presence::optional, "0.9"},
                   {"fix_gamma", ParamKind::boolean, Presence::optional, "true"},
                   {"use_global_stats", ParamKind::boolean, Presence::optional, "false"},
                   {"output_mean_var", ParamKind::boolean, Presence::optional, "false"},
                   {"axis", ParamKind::integer, Presence::optional, "1"},
                   {"cudnn_off", ParamKind::boolean, Presence::optional, "false"},
                   attribute("affine", ParamKind::choice, {"scale", "shift", "none"})},
        .describe = describe,
        .forward = forward,
        .backward = backward,
        .hard_values = hard_values,
    }),
    {"data"}));

}  // namespace
}  // namespace opdiff::batch_norm_operator
