#include "harness/importers/onednn_verbose.hpp"

#include <algorithm>

#include "operators/core/text.hpp"

namespace opdiff {
namespace {

// Fields are counted from "exec", since the number of fields before it varies.
enum Field {
  kPrimitive = 2,
  kPropagation = 4,
  kDescriptors,
  kAttributes,
  kAuxiliary,
  kProblem,
  kTime
};

// A memory descriptor reads "src_f32::blocked:abcd:f0", or from 3.6 "src:f32:a:blocked:abcd::f0".
void read_descriptors(const std::string& descriptors, ExecutedPrimitive& executed) {
  for (const std::string& descriptor : split(descriptors, ' ')) {
    const std::vector<std::string> parts = split(descriptor, ':');
    const auto kind = std::ranges::find_if(parts, [](const std::string& part) {
      return part == "blocked" || part == "wino" || part == "opaque" || part == "sparse";
    });
    if (parts.end() - kind < 2) continue;
    const bool type_stands_alone = kind - parts.begin() == 3;
    const std::size_t end_of_name =
        type_stands_alone
            ? parts[0].size()
            : std::min({parts[0].rfind('_'), parts[0].find("_f8_"), parts[0].find("_f4_")});
    const std::string name = parts[0].substr(0, end_of_name);
    executed.layouts.emplace_back(name, kind[1]);
    executed.storage.emplace_back(name, *kind);
    const bool has_strides = parts.end() - kind > 2 &&
                             kind[2].find_first_not_of("0123456789x") == std::string::npos &&
                             !kind[2].empty();
    const bool has_extra = descriptor.find(":s8m") != std::string::npos ||
                           descriptor.find(":zpm") != std::string::npos;
    const bool is_any =
        kind == parts.begin() || kind[-1].find('a') != std::string::npos || *kind != "blocked";
    executed.requested.emplace_back(name, is_any || (has_extra && name == "wei") ? "any"
                                          : has_strides ? "strides" + kind[2]
                                                        : kind[1]);
    executed.shows_requests = type_stands_alone;
    executed.has_compensation = executed.has_compensation || has_extra;
    if (const auto mask = descriptor.find("_mask"); mask != std::string::npos)
      executed.bias_mask = descriptor.substr(mask + 5);
    executed.types.emplace_back(name,
                                type_stands_alone ? parts[1] : parts[0].substr(end_of_name + 1));
  }
}

}  // namespace

std::optional<ExecutedPrimitive> parse_verbose_line(const std::string& line) {
  const std::vector<std::string> fields = split(line, ',');
  const auto exec = std::find(fields.begin(), fields.end(), "exec");
  const auto has_mark = [](const std::string& field) { return field.ends_with("_verbose"); };
  if (fields.end() - exec <= kProblem || std::none_of(fields.begin(), exec, has_mark) ||
      std::find(fields.begin(), exec, "graph") != exec)
    return std::nullopt;
  ExecutedPrimitive executed{exec[kPrimitive], exec[kPropagation], {}, {}, exec[kAttributes], {},
                             exec[kProblem]};
  if (executed.primitive.ends_with("_v2")) executed.primitive.resize(executed.primitive.size() - 3);
  read_descriptors(exec[kDescriptors], executed);
  for (const std::string& word : split(exec[kAuxiliary], ' ')) {
    const auto colon = word.find(':');
    if (colon != std::string::npos)
      executed.auxiliary.emplace_back(word.substr(0, colon), word.substr(colon + 1));
  }
  // Under some locales the time has a decimal comma, which splits it into two fields.
  executed.time_ms = parse_real(trim(join({exec + kTime, fields.end()}, "."))).value_or(0);
  return executed;
}

std::optional<double> partition_time_ms(const std::string& line) {
  if (line.find(",graph,exec,") == std::string::npos) return std::nullopt;
  // The fields before the time vary between releases, but the last of them is never a number.
  const std::vector<std::string> fields = split(line, ',');
  const bool has_decimal_comma = parse_integer(fields.end()[-2]).has_value();
  return parse_real(join({fields.end() - (has_decimal_comma ? 2 : 1), fields.end()}, "."));
}

std::string value_of(const NamedTexts& entries, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    for (const auto& entry : entries) {
      if (entry.first == name) return entry.second;
    }
  }
  return "";
}

}  // namespace opdiff
