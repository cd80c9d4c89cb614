#include "harness/importers/benchdnn_problem.hpp"

#include <algorithm>
#include <set>

#include "harness/importers/primitive_problem.hpp"
#include "harness/system/files.hpp"
#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

using DescriptorSizes = std::map<std::string, std::int64_t>;

// Gives each option's value once, and remembers which no driver has asked for.
class OptionReader {
 public:
  explicit OptionReader(BenchdnnOptions options) : unread_(std::move(options)) {}

  std::string take(const std::string& name, const std::string& fallback = "") {
    const auto node = unread_.extract(name);
    return node ? node.mapped() : fallback;
  }

  // Reads a list such as u8:s8:f32. A single value stands for all, unless `rest` follows it.
  std::vector<std::string> take_each(const std::string& name, std::size_t count,
                                     const std::string& fallback, const std::string& rest = "") {
    std::vector<std::string> values = split(take(name, fallback), ':');
    if (values.size() == 1) values.resize(count, rest.empty() ? std::string(values[0]) : rest);
    if (values.size() != count)
      throw InputError("--" + name + " needs 1 or " + std::to_string(count) + " values");
    return values;
  }

  const BenchdnnOptions& unread() const { return unread_; }

 private:
  BenchdnnOptions unread_;
};

// The window of an axis follows from whichever of its output and its padding is given.
void complete_window(DescriptorSizes& sizes, const std::string& axis, bool is_transposed) {
  if (sizes["i" + axis] < 1 || sizes["k" + axis] < 1)
    throw InputError("it needs both i" + axis + " and k" + axis);
  const std::int64_t input = sizes["i" + axis];
  const std::int64_t stride = sizes.emplace("s" + axis, 1).first->second;
  const std::int64_t span = (sizes["k" + axis] - 1) * (sizes["d" + axis] + 1) + 1;
  if (stride < 1) throw InputError("its stride is 0");
  if (std::int64_t& output = sizes["o" + axis]; output == 0) {
    const std::int64_t pads = 2 * sizes["p" + axis];
    output =
        is_transposed ? (input - 1) * stride + span - pads : (input - span + pads) / stride + 1;
  } else {
    sizes.emplace("p" + axis, (is_transposed ? (input - 1) * stride - output + span
                                             : (output - 1) * stride - input + span) /
                                  2);
  }
}

void add_logged_tensor(ExecutedPrimitive& executed, const std::string& name,
                       const std::string& type, const std::string& layout) {
  executed.types.emplace_back(name, type);
  executed.layouts.emplace_back(name, layout);
  executed.requested.emplace_back(name, layout);
}

// Strides, where they are given, take the place of the tags.
std::vector<std::string> with_strides(OptionReader& options, std::vector<std::string> tags) {
  const std::vector<std::string> strides = split(options.take("strides"), ':');
  if (strides.size() > tags.size()) throw InputError("--strides has too many values");
  for (std::size_t i = 0; i < strides.size(); ++i) {
    if (!strides[i].empty()) tags[i] = "strides" + strides[i];
  }
  return tags;
}

// Older files give the types in one word, as in --cfg=u8s8f32.
std::string types_of_cfg(const std::string& cfg) {
  std::string types;
  for (std::size_t at = 0; at < cfg.size(); ++at) {
    if (at > 0 && cfg[at] > '9' && cfg[at - 1] <= '9') types += ':';
    types += cfg[at];
  }
  return types;
}

void read_weighted(OptionReader& options, const std::string& direction,
                   ExecutedPrimitive& executed) {
  const std::vector<std::string> types =
      options.take_each("dt", 3, types_of_cfg(options.take("cfg", "f32")));
  const std::vector<std::string> tags = with_strides(
      options,
      {options.take("stag", "any"), options.take("wtag", "any"), options.take("dtag", "any")});
  const std::array names = {"src", "wei", "dst"};
  for (std::size_t i = 0; i < names.size(); ++i)
    add_logged_tensor(executed, names.at(i), types[i], tags[i]);
  const bool implies_bias = direction == "FWD_B" || direction == "BWD_WB";
  std::string bias = options.take("bia-dt", options.take("bia_dt", "undef"));
  if (bias == "undef" && implies_bias) bias = "f32";
  if (bias != "undef" && direction != "BWD_D") add_logged_tensor(executed, "bia", bias, "a");
  if (executed.primitive == "matmul") {
    executed.bias_mask = options.take("bia_mask", "2");
    if (!parse_integer(executed.bias_mask)) throw InputError("--bia_mask is no number");
  }
  if (!executed.primitive.ends_with("convolution")) return;
  const std::string algorithm =
      replace_all(lower_case(options.take("alg", "direct")), executed.primitive + "_", "");
  if (algorithm != "direct" && (algorithm != "auto" || executed.primitive != "convolution"))
    throw InputError("no case has --alg=" + algorithm);
  executed.auxiliary = {{"alg", executed.primitive + "_" + algorithm}};
}

// The drivers that have --dt and --tag for their input and their result.
void read_one_to_one(OptionReader& options, const std::string& driver,
                     ExecutedPrimitive& executed) {
  const std::vector<std::string> types =
      options.take_each("dt", 2, types_of_cfg(options.take("cfg", "f32")));
  const std::vector<std::string> tags =
      with_strides(options, options.take_each("tag", 2, "abx", "any"));
  add_logged_tensor(executed, "src", types[0], tags[0]);
  add_logged_tensor(executed, "dst", types[1], tags[1]);
  if (driver == "eltwise") {
    executed.auxiliary = {{"alg", options.take("alg", "relu")},
                          {"alpha", options.take("alpha")},
                          {"beta", options.take("beta")}};
  } else if (driver == "pool") {
    const Params names({{"max", "pooling_max"},
                        {"avg_np", "pooling_avg_exclude_padding"},
                        {"avg_p", "pooling_avg_include_padding"}});
    const std::string given = lower_case(options.take("alg", "max"));
    if (!names.has(given) &&
        std::ranges::count(names.all(), given, &NamedTexts::value_type::second) == 0)
      throw InputError("no operator does " + in_quotes(given));
    executed.auxiliary = {{"alg", names.has(given) ? names.text(given) : given}};
  } else {
    const std::string flags = options.take("flags");
    if (flags != "none" && flags.find_first_not_of("GSCHRAM") != std::string::npos)
      throw InputError("--flags=" + flags + " is not known");
    executed.auxiliary = {{"flags", flags}};
    options.take("eps");
  }
}

// The drivers that have --sdt, --ddt, --stag and --dtag.
void read_sources(OptionReader& options, const std::string& driver, ExecutedPrimitive& executed) {
  const std::string source_types = options.take("sdt", "f32");
  const std::size_t count = driver == "sum"
                                ? std::max<std::size_t>(split(source_types, ':').size(), 2)
                            : driver == "binary" ? 2
                                                 : 1;
  const std::vector<std::string> types = options.take_each("sdt", count, source_types);
  std::vector<std::string> tags = options.take_each("stag", count, "abx");
  tags.push_back(options.take("dtag", driver == "reorder" ? "abx" : "any"));
  tags = with_strides(options, tags);
  for (std::size_t i = 0; i < count; ++i) add_logged_tensor(executed, "src", types[i], tags[i]);
  add_logged_tensor(executed, "dst", options.take("ddt", "f32"),
                    tags.back() == "undef" ? "any" : tags.back());
  if (driver == "reorder" || driver == "sum") return;
  const std::string algorithm =
      replace_all(lower_case(options.take("alg", driver == "binary"      ? "add"
                                                 : driver == "reduction" ? "sum"
                                                                         : "softmax")),
                  driver + "_", "");
  if (driver == "softmax" &&
      !std::set<std::string>{"softmax", "logsoftmax", "accurate", "log"}.contains(algorithm))
    throw InputError("no operator does " + in_quotes(algorithm));
  executed.auxiliary = {{"alg", driver + "_" + algorithm}};
  if (driver == "softmax") executed.auxiliary.emplace_back("axis", options.take("axis", "1"));
  // These two belong to the norms, and a sum ignores them.
  for (const char* name : {"p", "eps"}) options.take(driver == "reduction" ? name : "");
}

std::string propagation_of(const std::string& direction) {
  const Params names({{"FWD_B", "forward_training"},
                      {"FWD_D", "forward_training"},
                      {"FWD_I", "forward_inference"},
                      {"BWD_D", "backward_data"},
                      {"BWD_W", "backward_weights"},
                      {"BWD_WB", "backward_weights"},
                      {"BWD_DW", "backward"},
                      {"", "undef"}});
  if (!names.has(direction)) throw InputError("--dir=" + direction + " is not known");
  return names.text(direction);
}

// benchdnn fills the second shape with trailing ones, where NumPy would put leading ones.
std::string complete_shapes(const std::string& descriptor) {
  const std::vector<std::string> shapes = split(descriptor, ':');
  if (shapes.size() != 2) throw InputError("it needs two shapes, as in 8x8:8x1");
  const Shape first = parse_shape(shapes[0]);
  Shape second = parse_shape(shapes[1]);
  second.resize(std::max(first.size(), second.size()), 1);
  return format_shape(first) + ":" + format_shape(second);
}

std::string problem_of(const std::string& driver, std::string descriptor,
                       const std::string& batch) {
  if (driver == "matmul" || driver == "binary" || driver == "reduction")
    return complete_shapes(descriptor);
  const bool sets_batch = !batch.empty() && batch != "0";
  if (!std::set<std::string>{"conv", "deconv", "ip", "pool", "bnorm", "gnorm"}.contains(driver))
    return sets_batch ? batch + descriptor.substr(std::min(descriptor.find('x'), descriptor.size()))
                      : descriptor;
  // Epsilon changes no work, and the log does not show it, so a case keeps its own default.
  if (const auto eps = descriptor.find("eps"); eps != std::string::npos)
    descriptor.erase(eps, descriptor.find_first_not_of("0123456789.e+-", eps + 3) - eps);
  return complete_descriptor(driver, descriptor + (sets_batch ? "mb" + batch : ""));
}

// What is left must be at its default, or is an attribute.
void read_remaining(const BenchdnnOptions& options, ExecutedPrimitive& executed) {
  const Params defaults({{"inplace", "false"},
                         {"engine", "cpu"},
                         {"cold-cache", "none"},
                         {"cross-engine", "none"},
                         {"runtime_dims_masks", "0:0"},
                         {"runtime-dim-mask", "0"},
                         {"stat_tag", "any"},
                         {"ss_dt", "f32"},
                         {"attr-acc-mode", "strict"},
                         {"attr-deterministic", "false"},
                         {"ctx-init", "auto"},
                         {"ctx-exe", "auto"}});
  for (const auto& [name, value] : options) {
    if (defaults.is(name, value) || (name == "runtime_dims_masks" && value == "0")) continue;
    if (!name.starts_with("attr-"))
      throw InputError("no case has " + in_quotes("--" + name + "=" + value));
    executed.attributes += name + ":" + value + " ";
  }
}

}  // namespace

const std::vector<std::string>& benchdnn_drivers() {
  static const std::vector<std::string> drivers = {
      "conv",  "deconv",  "ip",      "matmul", "pool",      "bnorm",   "lnorm",
      "gnorm", "softmax", "eltwise", "binary", "reduction", "reorder", "sum"};
  return drivers;
}

std::string complete_descriptor(const std::string& driver, const std::string& descriptor) {
  DescriptorSizes sizes = problem_sizes(replace_all(descriptor, "_", ""));
  sizes.emplace("mb", 2);
  const std::array<std::string, 6> kinds = {"i", "o", "k", "s", "d", "p"};
  const auto is_known = [&](const std::string& name) {
    return name == "g" || name == "mb" || name == "ic" || name == "oc" ||
           (name.size() == 2 && std::ranges::count(kinds, name.substr(0, 1)) > 0 &&
            name.find_last_of("dhw") == 1);
  };
  for (const auto& [name, size] : sizes) {
    if (!is_known(name)) throw InputError(in_quotes(name) + " is no size of a problem");
  }
  // An axis that is left out is like the one before it.
  std::string last;
  for (const std::string axis : {"d", "h", "w"}) {
    if (std::ranges::any_of(kinds, [&](auto& kind) { return sizes.contains(kind + axis); })) {
      if (driver.ends_with("conv") || driver == "pool")
        complete_window(sizes, axis, driver == "deconv");
      last = axis;
      continue;
    }
    for (const std::string& kind : kinds) {
      if (!last.empty() && sizes.contains(kind + last)) sizes[kind + axis] = sizes[kind + last];
    }
  }
  std::string complete =
      sizes.contains("g") ? "g" + std::to_string(sizes.extract("g").mapped()) : "";
  for (const auto& [name, size] : sizes) complete += name + std::to_string(size);
  return complete;
}

MappedPrimitive map_problem(const std::string& driver, const BenchdnnOptions& given,
                            const std::string& descriptor) {
  if (std::ranges::count(benchdnn_drivers(), driver) == 0)
    throw InputError("no operator does the driver " + in_quotes(driver));
  const Params primitives({{"conv", "convolution"},
                           {"deconv", "deconvolution"},
                           {"ip", "inner_product"},
                           {"pool", "pooling"},
                           {"bnorm", "batch_normalization"},
                           {"lnorm", "layer_normalization"},
                           {"gnorm", "group_normalization"}});
  OptionReader options(given);
  const bool is_layer = driver.ends_with("conv") || driver == "ip";
  const bool is_one_to_one = driver.ends_with("norm") || driver == "pool" || driver == "eltwise";
  const std::string direction = is_layer ? options.take("dir", "FWD_B")
                                : is_one_to_one || driver == "softmax"
                                    ? options.take("dir", "FWD_D")
                                    : "";
  const bool has_batch = !direction.empty() && driver != "lnorm";
  ExecutedPrimitive executed{primitives.has(driver) ? primitives.text(driver) : driver,
                             propagation_of(direction),
                             {},
                             {},
                             "",
                             {},
                             problem_of(driver, descriptor, has_batch ? options.take("mb") : "")};
  executed.shows_requests = true;
  if (is_layer || driver == "matmul") {
    read_weighted(options, direction, executed);
  } else if (is_one_to_one) {
    read_one_to_one(options, driver, executed);
  } else {
    read_sources(options, driver, executed);
  }
  read_remaining(options.unread(), executed);
  const auto has_integers = [&](const char* tensor) {
    return value_of(executed.types, {tensor}).find_first_of("su") == 0;
  };
  const auto math_mode = given.find("attr-fpmath");
  if (has_integers("wei") && !has_integers("src") &&
      (math_mode == given.end() || !lower_case(math_mode->second).ends_with(":true")))
    throw InputError("integer weights under floating-point data need --attr-fpmath=MODE:true");
  MappedPrimitive mapped = map_primitive(executed);
  if (!mapped.differences.empty())
    throw InputError("a case would differ, in that " + mapped.differences.front());
  return mapped;
}

}  // namespace opdiff
