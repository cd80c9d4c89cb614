#include "harness/repro/repro.hpp"

#include <algorithm>
#include <map>

#include "harness/importers/onednn_verbose.hpp"
#include "harness/model/shell.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

using Words = std::vector<std::string>;

// benchdnn's FWD_B and BWD_WB have a bias in f32, and any other bias needs --bia-dt without them.
std::pair<std::string, std::string> direction_and_bias(const ExecutedPrimitive& call) {
  const std::string bias = value_of(call.types, {"bia", "diff_bia"});
  const bool is_implied = bias == "f32";
  const std::string stated = "--bia-dt=" + bias;
  if (call.propagation == "forward_inference") return {"--dir=FWD_I", stated};
  if (call.propagation == "forward_training")
    return {is_implied ? "--dir=FWD_B" : "--dir=FWD_D", is_implied ? "" : stated};
  if (call.propagation == "backward_weights")
    return {is_implied ? "--dir=BWD_WB" : "--dir=BWD_W", is_implied ? "" : stated};
  return {call.propagation == "backward" ? "--dir=BWD_DW" : "--dir=BWD_D", stated};
}

// The default, f32, is left out, since the options for types had other names in earlier releases.
std::string types_option(const std::string& name, Words types) {
  std::replace(types.begin(), types.end(), std::string(), std::string("f32"));
  return std::ranges::count(types, "f32") == std::ssize(types) ? "" : name + "=" + join(types, ":");
}

// benchdnn wants a value beside a common scale or zero point, and a name for the usual masks.
std::string quantiser_entry(const std::string& entry, const std::string& value) {
  Words fields = split(entry, ':');
  if (fields.size() < 2) return entry;
  if (fields[0] == "src0") fields[0] = "src";
  if (fields[1] == "0") {
    fields[1] = "common:" + value;
  } else if (fields[0] == "wei") {
    fields[1] = fields.size() > 3 ? "per_ocic" : "per_oc";
  }
  if (fields.size() == 3 && (fields[2] == "f32" || fields[2] == "s32")) fields.pop_back();
  return join(fields, ":");
}

Words attribute_options(const ExecutedPrimitive& call) {
  Words options;
  for (const std::string& word : split(call.attributes, ' ')) {
    const std::size_t colon = word.find(':');
    if (!word.starts_with("attr-") || colon == std::string::npos) continue;
    const std::string name = word.substr(0, colon);
    Words entries = split(word.substr(colon + 1), '+');
    for (std::string& entry : entries) {
      if (name == "attr-scales" || name == "attr-zero-points")
        entry = quantiser_entry(entry, name == "attr-scales" ? "0.5" : "1");
    }
    options.push_back("--" + name + "=" + join(entries, "+"));
  }
  return options;
}

// A layout is a tag, or else has its place in --strides.
struct LayoutOptions {
  std::string source;
  std::string weights;
  std::string result;
  std::string strides;
};

LayoutOptions layout_options(const ExecutedPrimitive& call) {
  Words strides;
  const auto tag_of = [&](const Words& names) {
    const std::string layout = value_of(call.requested, names);
    const bool is_strided = layout.starts_with("strides");
    if (!layout.empty()) strides.push_back(is_strided ? layout.substr(7) : "");
    return is_strided ? "" : layout;
  };
  LayoutOptions options{tag_of({"src", "diff_src", "data"}), tag_of({"wei", "diff_wei"}),
                        tag_of({"dst", "diff_dst"}), ""};
  if (!join(strides, "").empty()) options.strides = "--strides=" + join(strides, ":");
  return options;
}

// Older logs add the result's shape, which benchdnn works out itself.
std::string operands_of(const std::string& problem) {
  Words shapes = split(problem.substr(0, problem.find(' ')), ':');
  shapes.resize(2);
  return join(shapes, ":");
}

// Empty for a primitive that we have no line for. An option without a value is dropped later.
Words arguments_of(const ExecutedPrimitive& call) {
  const auto aux = [&](const std::string& name) {
    return "--" + name + "=" + value_of(call.auxiliary, {name});
  };
  const LayoutOptions layouts = layout_options(call);
  const std::string tag = "--tag=" + layouts.source;
  const std::string stag = "--stag=" + layouts.source;
  const std::string wtag = "--wtag=" + layouts.weights;
  const std::string dtag = "--dtag=" + layouts.result;
  const std::string& strides = layouts.strides;
  const auto [dir, bias] = direction_and_bias(call);
  // Before release 3.0, some primitives log one tensor, "data", for their input and their result.
  const std::string src = value_of(call.types, {"src", "diff_src", "data"});
  const std::string dst = value_of(call.types, {"dst", "diff_dst", "data"});
  const std::string dt = types_option("--dt", {src});
  const std::string all_dt =
      types_option("--dt", {src, value_of(call.types, {"wei", "diff_wei"}), dst});
  const std::string sdt = types_option("--sdt", {src});
  const std::string ddt = types_option("--ddt", {dst});
  Words sources;
  for (const auto& [name, type] : call.types) {
    if (name == "src") sources.push_back(type);
  }
  const std::string full_algorithm = value_of(call.auxiliary, {"alg"});
  const std::string algorithm = "--alg=" + full_algorithm.substr(full_algorithm.find('_') + 1);
  const bool takes_logs =
      call.primitive == "logsoftmax" || full_algorithm.find("log") != std::string::npos;
  const Words softmax = {
      "--softmax", dir,         sdt, ddt, takes_logs ? "--alg=LOGSOFTMAX" : "--alg=SOFTMAX",
      aux("axis"), call.problem};
  const std::string pooling = full_algorithm == "pooling_max"                   ? "max"
                              : full_algorithm == "pooling_avg_include_padding" ? "avg_p"
                                                                                : "avg_np";
  const std::map<std::string, Words> drivers = {
      {"matmul",
       {"--matmul", all_dt, bias, "--bia_mask=" + call.bias_mask, stag, wtag, dtag, strides,
        operands_of(call.problem)}},
      {"inner_product", {"--ip", dir, all_dt, bias, stag, wtag, dtag, call.problem}},
      {"convolution", {"--conv", dir, all_dt, bias, stag, wtag, dtag, strides, call.problem}},
      {"deconvolution", {"--deconv", dir, all_dt, bias, stag, wtag, dtag, call.problem}},
      {"layer_normalization", {"--lnorm", dir, dt, tag, aux("flags"), call.problem}},
      {"group_normalization", {"--gnorm", dir, dt, tag, aux("flags"), call.problem}},
      {"batch_normalization", {"--bnorm", dir, dt, tag, aux("flags"), call.problem}},
      {"pooling", {"--pool", dir, dt, tag, "--alg=" + pooling, call.problem}},
      {"softmax", softmax},
      {"logsoftmax", softmax},
      {"binary",
       {"--binary", types_option("--sdt", sources), ddt, algorithm, operands_of(call.problem)}},
      {"eltwise", {"--eltwise", dir, dt, tag, algorithm, aux("alpha"), aux("beta"), call.problem}},
      {"reduction", {"--reduction", sdt, ddt, algorithm, stag, dtag, call.problem}},
      {"sum", {"--sum", "--sdt=" + join(sources, ":"), ddt, call.problem}},
      {"reorder", {"--reorder", sdt, ddt, stag, dtag, strides, call.problem}}};
  const auto found = drivers.find(call.primitive);
  return found == drivers.end() ? Words() : found->second;
}

}  // namespace

std::string benchdnn_lines(const std::string& verbose_log) {
  Words lines;
  for (const std::string& logged : split(verbose_log, '\n')) {
    const std::optional<ExecutedPrimitive> call = parse_verbose_line(logged);
    if (!call) continue;
    Words words = arguments_of(*call);
    const bool is_known = !words.empty();
    const Words attributes = attribute_options(*call);
    if (is_known) words.insert(words.begin() + 1, attributes.begin(), attributes.end());
    std::erase_if(words,
                  [](const std::string& word) { return word.empty() || word.ends_with('='); });
    // benchdnn knows only some blocked tags by name.
    const bool has_blocks = std::ranges::any_of(
        call->requested, [](auto& each) { return each.second != lower_case(each.second); });
    if (is_known && has_blocks) words.insert(words.begin() + 1, "--allow-enum-tags-only=0");
    words.insert(words.begin(), {"benchdnn", "--mode=P"});
    const std::string line =
        is_known ? shell_command(words) + "\n" : "# no line for " + call->primitive + "\n";
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  }
  return join(lines, "");
}

}  // namespace opdiff
