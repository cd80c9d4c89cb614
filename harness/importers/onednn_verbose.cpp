#include "harness/importers/onednn_verbose.hpp"

#include <algorithm>

#include "operators/core/text.hpp"

namespace opdiff {
namespace {

// Counted from "exec", since what stands before it varies.
enum Field { kPrimitive = 2, kPropagation = 4, kDescriptors = 5, kAuxiliary = 7, kProblem = 8 };

// "src_f32::blocked:abcd:f0", or from 3.6 "src:f32:a:blocked:abcd::f0".
NamedTexts layouts_in(const std::string& descriptors) {
  NamedTexts layouts;
  for (const std::string& descriptor : split(descriptors, ' ')) {
    const std::vector<std::string> parts = split(descriptor, ':');
    const auto kind = std::find(parts.begin(), parts.end(), "blocked");
    if (parts.end() - kind < 2) continue;
    const bool type_stands_alone = kind - parts.begin() == 3;
    layouts.emplace_back(type_stands_alone ? parts[0] : parts[0].substr(0, parts[0].rfind('_')),
                         kind[1]);
  }
  return layouts;
}

}  // namespace

std::optional<ExecutedPrimitive> parse_verbose_line(const std::string& line) {
  const std::vector<std::string> fields = split(line, ',');
  const auto exec = std::find(fields.begin(), fields.end(), "exec");
  if (fields.end() - exec <= kProblem || !fields[0].ends_with("_verbose") ||
      std::find(fields.begin(), exec, "graph") != exec)
    return std::nullopt;
  ExecutedPrimitive executed{
      exec[kPrimitive], exec[kPropagation], layouts_in(exec[kDescriptors]), {}, exec[kProblem]};
  if (executed.primitive.ends_with("_v2")) executed.primitive.resize(executed.primitive.size() - 3);
  for (const std::string& word : split(exec[kAuxiliary], ' ')) {
    const auto colon = word.find(':');
    if (colon != std::string::npos)
      executed.auxiliary.emplace_back(word.substr(0, colon), word.substr(colon + 1));
  }
  return executed;
}

}  // namespace opdiff
