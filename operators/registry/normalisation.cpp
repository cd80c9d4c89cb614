// LayerNorm, RMSNorm and GroupNorm. Each normalises stretches of consecutive elements, here called
// spans, and then scales and shifts each channel.

#include <algorithm>
#include <cmath>

#include "operators/registry/attributes.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff::normalisation_operators {
namespace {

enum class Norm { layer, rms, group };

struct Spans {
  AxisSplit channels;
  std::int64_t length = 1;
  bool is_centred = true;
  bool has_scale = true;
  bool has_shift = true;

  std::int64_t channel_of(std::int64_t index) const {
    return index / channels.inner % channels.length;
  }
};

Spans spans_of(Norm norm, const Params& params) {
  const AxisSplit channels = split_at_axis(params.shape("data"), norm == Norm::group ? 1 : -1);
  const bool has_both = params.is("affine", "both");
  return {
      channels,
      channels.length / (norm == Norm::group ? params.integer("num_groups") : 1) * channels.inner,
      norm != Norm::rms, has_both || params.is("affine", "scale"),
      has_both || params.is("affine", "shift")};
}

Signature describe(Norm norm, Params& params) {
  const Shape data = params.shape("data");
  if (data.size() < 2 || data.size() > 5)
    throw ParamError("data", "data needs 2 to 5 axes, as in 32x768");
  if (params.real("eps") <= 0 || params.real("eps") > 1)
    throw ParamError("eps", "eps must be above 0 and at most 1, such as 1e-5");
  if (norm == Norm::group &&
      (params.integer("num_groups") < 1 || data[1] % params.integer("num_groups") != 0))
    throw ParamError("num_groups",
                     "num_groups must divide the channels of data, which are its second axis");
  const Spans spans = spans_of(norm, params);
  const std::int64_t count = element_count(data);
  Signature signature{
      .inputs = {{"data", data}},
      .outputs = {{"output", data}},
      .forward = {(spans.is_centred ? 7 : 4) * static_cast<double>(count),
                  tolerance_for(spans.length)},
      .backward = {12 * static_cast<double>(count),
                   tolerance_for(spans.length + count / spans.channels.length)},
      .caveat = spans.length == 1 ? "checks little: each element is normalised alone" : "",
      .has_channels = norm == Norm::group && data.size() > 2};
  for (const auto& [name, is_used] :
       {std::pair{"gamma", spans.has_scale}, {"beta", spans.has_shift}}) {
    if (is_used)
      signature.inputs.push_back(
          {.name = name, .shape = {spans.channels.length}, .type_rule = TypeRule::accumulator});
  }
  return signature;
}

struct Normalised {
  Values values;
  Values inverse_deviations;  // of each span
  // A span of few elements can have a tiny variance, which magnifies every rounding in it.
  Values magnifications = {};

  double magnification() const { return std::ranges::max(magnifications); }
};

Normalised normalise(const Spans& spans, const Values& x, double eps) {
  Normalised result{x, {}};
  const auto length = static_cast<double>(spans.length);
  for (std::size_t first = 0; first < x.size(); first += spans.length) {
    const std::span span = std::span(result.values).subspan(first, spans.length);
    double mean = 0;
    double variance = 0;
    double squares = 0;
    for (const double value : span) mean += spans.is_centred ? value / length : 0;
    for (const double value : span) {
      variance += (value - mean) * (value - mean) / length;
      squares += value * value / length;
    }
    const double factor = result.inverse_deviations.emplace_back(1 / std::sqrt(variance + eps));
    for (double& value : span) value = (value - mean) * factor;
    result.magnifications.push_back(std::max(1.0, std::sqrt(squares) * factor));
  }
  return result;
}

double largest_gain(const Spans& spans, const std::vector<Values>& inputs) {
  return spans.has_scale ? std::abs(std::ranges::max(inputs[1], {},
                                                     [](double value) { return std::abs(value); }))
                         : 1;
}

std::vector<Expected> forward(Norm norm, const Params& params, const std::vector<Values>& inputs) {
  const Spans spans = spans_of(norm, params);
  Normalised y = normalise(spans, inputs[0], params.real("eps"));
  for (std::int64_t i = 0; i < std::ssize(y.values); ++i) {
    if (spans.has_scale) y.values[i] *= inputs[1][spans.channel_of(i)];
    if (spans.has_shift) y.values[i] += inputs.back()[spans.channel_of(i)];
  }
  return {{std::move(y.values), y.magnification() * largest_gain(spans, inputs)}};
}

std::vector<Expected> backward(Norm norm, const Params& params, const std::vector<Values>& inputs) {
  const Spans spans = spans_of(norm, params);
  const Normalised x = normalise(spans, inputs[0], params.real("eps"));
  const Values& dy = inputs.back();
  Values dx = dy;
  Values term_sizes;
  Values dgamma(spans.channels.length);
  Values dbeta(spans.channels.length);
  for (std::int64_t first = 0; first < std::ssize(dy); first += spans.length) {
    double mean = 0;
    double projection = 0;
    double squares = 0;
    for (std::int64_t i = first; i < first + spans.length; ++i) {
      const std::int64_t channel = spans.channel_of(i);
      dgamma[channel] += dy[i] * x.values[i];
      dbeta[channel] += dy[i];
      if (spans.has_scale) dx[i] *= inputs[1][channel];
      squares += dx[i] * dx[i] / static_cast<double>(spans.length);
      mean += spans.is_centred ? dx[i] / static_cast<double>(spans.length) : 0;
      projection += dx[i] * x.values[i] / static_cast<double>(spans.length);
    }
    const std::size_t span = term_sizes.size();
    term_sizes.push_back(std::sqrt(squares) * x.inverse_deviations[span] * x.magnifications[span]);
    for (std::int64_t i = first; i < first + spans.length; ++i)
      dx[i] = (dx[i] - mean - x.values[i] * projection) * x.inverse_deviations[span];
  }
  const double term_size = std::ranges::max(term_sizes);
  for (double& each : term_sizes) each = term_size > 0 ? each / term_size : 1;
  const double size = root_mean_square(dy);
  const double sum_size =
      size * std::sqrt(static_cast<double>(dy.size()) / static_cast<double>(dgamma.size()));
  std::vector<Expected> gradients = {{std::move(dx), term_size, term_sizes}};
  if (spans.has_scale) gradients.push_back({dgamma, sum_size * x.magnification()});
  if (spans.has_shift) gradients.push_back({dbeta, sum_size});
  return gradients;
}

// A variance taken as mean(x^2) - mean(x)^2 cancels to nothing under a large mean, and squares that
// are kept in f16 overflow. The sizes that errors are measured against allow for both already.
std::vector<HardValues> hard_values(Norm norm) {
  if (norm == Norm::rms) return {{"large magnitudes", [](double x) { return 1000 * x; }}};
  return {{"a large mean", [](double x) { return 1000 + x; }}};
}

Operator normalisation(Norm norm, const std::string& name, const std::string& summary) {
  const std::vector<std::string> affine =
      norm == Norm::rms ? std::vector<std::string>{"scale", "none", "both", "shift"}
                        : std::vector<std::string>{"both", "none", "scale", "shift"};
  Operator op{name,
              summary,
              {{"data"},
               {"eps", ParamKind::real, Presence::optional, "1e-5"},
               {"affine", ParamKind::choice, Presence::optional, affine.front(), affine}},
              std::bind_front(describe, norm),
              std::bind_front(forward, norm),
              std::bind_front(backward, norm)};
  op.hard_values = [=](const Params& /*params*/, Pass /*pass*/) { return hard_values(norm); };
  if (norm == Norm::group)
    op.params.insert(op.params.begin() + 1, {"num_groups", ParamKind::integer});
  return with_choice_of_gradients(norm == Norm::group ? with_data_layout(op) : op, {"data"});
}

const Registration kLayerNorm(normalisation(Norm::layer, "LayerNorm",
                                            "Normalises the last axis by its mean and variance"));
const Registration kRmsNorm(normalisation(Norm::rms, "RMSNorm",
                                          "Divides the last axis by its root mean square"));
const Registration kGroupNorm(
    normalisation(Norm::group, "GroupNorm",
                  "Normalises each group of an image's channels by its mean and variance"));

}  // namespace
}  // namespace opdiff::normalisation_operators
