#include "harness/suites/yaml_file.hpp"

#include <yaml-cpp/depthguard.h>

#include <algorithm>

#include "operators/core/error.hpp"
#include "operators/core/text.hpp"

namespace opdiff {
namespace {

constexpr std::ptrdiff_t kMostValues = 500'000;
constexpr int kMostDepth = 32;

void refuse_tab_indentation(const Path& path, const std::string& text) {
  int number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++number;
    const auto content = line.find_first_not_of(" \t");
    if (content != std::string::npos && line[content] != '#' && line.find('\t') < content) {
      throw InputError(path.string() + ":" + std::to_string(number) +
                       ": YAML cannot be indented with tabs; use spaces");
    }
  }
}

[[noreturn]] void refuse_size(const std::string& place) {
  throw InputError(
      place +
      ": the file is past the limit of 500,000 values, counting each use of an alias; split it");
}

[[noreturn]] void refuse_depth(const std::string& place) {
  throw InputError(place + ": the nesting is past the limit of 32 levels; flatten it");
}

// Values are estimated before parsing, since the parser takes half a kilobyte for each.
void refuse_many_values(const Path& path, const std::string& text) {
  const auto count = std::ranges::count_if(text, [](char letter) {
    return letter == ',' || letter == '\n' || letter == '[' || letter == '{';
  });
  if (count > kMostValues) refuse_size(path.string());
}

void refuse_expansion(const Path& path, const YAML::Node& node, int depth, std::ptrdiff_t& count) {
  if (++count > kMostValues) refuse_size(place_of(path, node));
  if (depth > kMostDepth) refuse_depth(place_of(path, node));
  if (!node.IsMap() && !node.IsSequence()) return;
  for (const auto& child : node) {
    if (node.IsMap() && !child.first.IsScalar())
      refuse_expansion(path, child.first, depth + 1, count);
    refuse_expansion(path, node.IsMap() ? child.second : static_cast<const YAML::Node&>(child),
                     depth + 1, count);
  }
}

}  // namespace

YAML::Node load_yaml(const Path& path) {
  return parse_yaml(path, read_text_file(path, kLongestYamlFile));
}

YAML::Node parse_yaml(const Path& path, const std::string& file_text) {
  // Text pasted from a web page or a chat often has no-break spaces, which YAML does not accept.
  const std::string text = replace_all(file_text, "\u00A0", " ");
  refuse_many_values(path, text);
  refuse_tab_indentation(path, text);
  try {
    // yaml-cpp 0.7 can yield empty documents without end, so they are never loaded all at once.
    YAML::Node document = YAML::Load(text);
    const auto separator =
        text.find("\n---", static_cast<std::size_t>(std::max(0, document.Mark().pos)));
    if (separator != std::string::npos && !YAML::Load(text.substr(separator + 1)).IsNull()) {
      throw InputError(path.string() + ": '---' starts a second YAML document; join them into one");
    }
    std::ptrdiff_t count = 0;
    refuse_expansion(path, document, 0, count);
    return document;
  } catch (const YAML::DeepRecursion& error) {
    refuse_depth(path.string() + ":" + std::to_string(error.mark.line + 1));
  } catch (const YAML::Exception& error) {
    throw InputError(path.string() + ":" + std::to_string(error.mark.line + 1) +
                     ": not valid YAML (" + error.msg +
                     "); check the indentation and brackets on this line and the one before, and "
                     "quote text that holds ': '");
  }
}

std::vector<std::string> built_in_names(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& file :
       std::filesystem::directory_iterator(data_directory() / "configs" / folder)) {
    if (file.path().extension() == ".yaml") names.push_back(file.path().stem());
  }
  std::sort(names.begin(), names.end());
  return names;
}

Path built_in_or_file(const std::string& kind, const std::string& name_or_path) {
  const std::vector<std::string> names = built_in_names(kind + "s");
  for (const std::string& name : names) {
    if (equal_ignoring_case(name, name_or_path))
      return data_directory() / "configs" / (kind + "s") / (name + ".yaml");
  }
  if (name_or_path.find_first_of("./") == std::string::npos && !path_exists(name_or_path)) {
    throw InputError("--" + kind + ": " + in_quotes(name_or_path) + " is neither a built-in " +
                     kind + " nor a file; " + suggest(name_or_path, names));
  }
  return name_or_path;
}

std::string place_of(const Path& path, const YAML::Node& node) {
  return path.string() + ":" + std::to_string(std::max(node.Mark().line, 0) + 1);
}

}  // namespace opdiff
