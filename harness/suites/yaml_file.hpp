#pragma once

// Finds and loads YAML files. Size, depth and the expansion of aliases are limited, because a small
// file could otherwise exhaust the memory.

#include <yaml-cpp/yaml.h>

#include <string>
#include <vector>

#include "harness/system/files.hpp"

namespace opdiff {

constexpr std::size_t kLongestYamlFile = 2'000'000;

// Loads the file, which must hold one document. Throws InputError, naming the line.
YAML::Node load_yaml(const Path& path);
YAML::Node parse_yaml(const Path& path, const std::string& file_text);

// The YAML files that come with opdiff in a folder of configs/, without their extension.
std::vector<std::string> built_in_names(const std::string& folder);

// Returns the path of a built-in file, or else the user's path. `kind` is "suite" or "network".
// Throws InputError for a bare name that is neither.
Path built_in_or_file(const std::string& kind, const std::string& name_or_path);

// Returns the node's place for a message, as in "suite.yaml:12".
std::string place_of(const Path& path, const YAML::Node& node);

}  // namespace opdiff
