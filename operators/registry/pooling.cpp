#include <algorithm>
#include <array>
#include <cmath>

#include "operators/core/elements.hpp"
#include "operators/core/error.hpp"
#include "operators/core/windows.hpp"
#include "operators/registry/attributes.hpp"
#include "operators/registry/registry.hpp"

namespace opdiff::pooling_operator {
namespace {

void validate_windows(Params& params) {
  if (params.flag("global_pool")) {
    for (const char* ignored : {"kernel", "stride", "pad"}) params.unset(ignored);
    return;
  }
  if (!params.has("kernel")) {
    throw InputError("Pooling needs kernel; add it, as in kernel=3x3, or set global_pool=true");
  }
  normalise_extents(params, "kernel", 1, false);
  normalise_extents(params, "stride", 1, true);
  normalise_extents(params, "pad", 0, true);
  if (params.text("pooling_convention") == "same" &&
      (params.shape("data").size() != 3 || params.has("pad"))) {
    throw ParamError("pooling_convention",
                     "pooling_convention=same is for 3-axis data without pad; use valid or full");
  }
  for (const WindowAxis& axis : window_axes(params)) {
    if (axis.kernel > axis.input + 2 * axis.pad) {
      throw ParamError("kernel", "kernel=" + params.text("kernel") +
                                     " is larger than the padded data; shrink it or add pad");
    }
    const bool divides_by_zero = params.flag("count_include_pad")
                                     ? window_at(axis, axis.output - 1).padded_length == 0
                                     : has_empty_window(axis);
    if (params.text("pool_type") == "avg" && divides_by_zero) {
      throw InputError("a window holds no data, so it has no average; use less pad or stride");
    }
  }
}

Signature describe(Params& params) {
  const Shape data = params.shape("data");
  if (data.size() < 3 || data.size() > 5) {
    throw ParamError("data", "data needs 3 to 5 axes: batch, channel, and 1 to 3 spatial ones");
  }
  const std::string type = params.text("pool_type");
  if (type == "lp" && !params.has("p_value")) {
    throw ParamError("pool_type", "pool_type=lp needs p_value; add p_value=1, 2 or 3");
  }
  if (type != "lp") params.unset("p_value");
  validate_windows(params);

  Shape output = {data[0], data[1]};
  Shape kernel;
  for (const WindowAxis& axis : window_axes(params)) {
    output.push_back(axis.output);
    kernel.push_back(axis.kernel);
  }
  const std::int64_t window = element_count(kernel);
  const Work work{static_cast<double>(element_count(output)) * static_cast<double>(window),
                  tolerance_for(window)};
  // max gets distinct values, since a tie leaves its gradient undefined. lp gets positive ones,
  // since its roots are ill-conditioned around zero.
  const Fill fill = type == "max" ? Fill::distinct : type == "lp" ? Fill::positive : Fill::normal;
  return {.inputs = {{"data", data, Role::input, fill}},
          .outputs = {{"output", output}},
          .forward = work,
          .backward = work,
          .has_channels = true};
}

// Calls callback(output index, the indices of the data under the window, avg's divisor).
template <typename Callback>
void for_each_window(const Params& params, Callback callback) {
  std::vector<WindowAxis> axes = window_axes(params);
  axes.insert(axes.begin(), 3 - axes.size(), WindowAxis{});
  const Shape data = params.shape("data");
  const bool include_pad = params.flag("count_include_pad");
  const std::int64_t per_plane = axes[0].output * axes[1].output * axes[2].output;
  Shape members;
  for (std::int64_t index = 0; index < data[0] * data[1] * per_plane; ++index) {
    std::array<Window, 3> window;
    std::int64_t plane = index;
    for (std::size_t axis = 3; axis-- > 0; plane /= axes[axis].output) {
      window.at(axis) = window_at(axes[axis], plane % axes[axis].output);
    }
    members.clear();
    for (auto d = window[0].begin; d < window[0].end; ++d) {
      for (auto h = window[1].begin; h < window[1].end; ++h) {
        const std::int64_t line = ((plane * axes[0].input + d) * axes[1].input + h) * axes[2].input;
        for (auto w = window[2].begin; w < window[2].end; ++w) members.push_back(line + w);
      }
    }
    const std::int64_t padded =
        window[0].padded_length * window[1].padded_length * window[2].padded_length;
    callback(index, members, static_cast<double>(include_pad ? padded : std::ssize(members)));
  }
}

std::int64_t first_largest(const Values& x, const Shape& members) {
  return *std::max_element(members.begin(), members.end(),
                           [&](auto left, auto right) { return x[left] < x[right]; });
}

// avg and sum are computed like lp, with a power of 1.
double power_of(const Params& params) {
  return params.has("p_value") ? params.real("p_value") : 1;
}

std::vector<Expected> forward(const Params& params, const std::vector<Values>& inputs) {
  const Values& x = inputs[0];
  const std::string& type = params.text("pool_type");
  const double power = power_of(params);
  Values y;
  double scale = 0;
  for_each_window(params, [&](auto /*index*/, const Shape& members, double divisor) {
    if (type == "max") {
      y.push_back(members.empty() ? -limits_of(element_type_of(params)).largest
                                  : x[first_largest(x, members)]);
      return;
    }
    double sum = 0;
    for (const auto i : members) sum += std::pow(x[i], power);
    const double weight = type == "avg" ? 1 / divisor : 1;
    y.push_back(std::pow(sum, 1 / power) * weight);
    if (power == 1) scale = std::max(scale, std::sqrt(members.size()) * weight);
  });
  return {{std::move(y), scale * root_mean_square(x)}};
}

std::vector<Expected> backward(const Params& params, const std::vector<Values>& inputs) {
  const Values& x = inputs[0];
  const Values& dy = inputs[1];
  const std::string& type = params.text("pool_type");
  const double power = power_of(params);
  const Values y = power == 1 ? Values() : std::move(forward(params, inputs)[0].values);
  Values dx(x.size());
  Values squares(x.size());
  const auto add = [&](std::int64_t i, double term) {
    dx[i] += term;
    squares[i] += term * term;
  };
  for_each_window(params, [&](auto index, const Shape& members, double divisor) {
    if (type == "max") {
      if (!members.empty()) add(first_largest(x, members), dy[index]);
      return;
    }
    const double share = type == "avg" ? dy[index] / divisor : dy[index];
    for (const auto i : members) {
      add(i, power == 1 ? share : share * std::pow(x[i] / y[index], power - 1));
    }
  });
  return {{std::move(dx), std::sqrt(*std::max_element(squares.begin(), squares.end()))}};
}

// Backward gets no ties, since any of the tied elements may take the gradient.
std::vector<HardValues> hard_values(const Params& params, Pass pass) {
  if (pass == Pass::backward || !params.is("pool_type", "max")) return {};
  return {{"ties", [](double x) { return std::floor(x); }}};
}

const Registration registration(with_data_layout({
    .name = "Pooling",
    .summary = "Maximum, average, sum or p-norm over windows of 1 to 3 dimensions",
    .params =
        {{"data"},
         {"kernel", ParamKind::extents, Presence::optional},
         {"pool_type", ParamKind::choice, Presence::optional, "max", {"max", "avg", "sum", "lp"}},
         {"global_pool", ParamKind::boolean, Presence::optional, "false"},
         {"cudnn_off", ParamKind::boolean, Presence::optional, "false"},
         {"pooling_convention",
          ParamKind::choice,
          Presence::optional,
          "valid",
          {"valid", "full", "same"}},
         {"stride", ParamKind::extents, Presence::optional},
         {"pad", ParamKind::extents, Presence::optional},
         {"p_value", ParamKind::choice, Presence::optional, "", {"1", "2", "3"}},
         {"count_include_pad", ParamKind::boolean, Presence::optional, "true"}},
    .describe = describe,
    .forward = forward,
    .backward = backward,
    .hard_values = hard_values,
}));

}  // namespace
}  // namespace opdiff::pooling_operator
