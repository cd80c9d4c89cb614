#pragma once

#include <yaml-cpp/yaml.h>

#include <string>
#include <vector>

#include "harness/system/files.hpp"

namespace opdiff {

constexpr std::size_t kLongestYamlFile = 2'000'000;

// The file's one document. Throws InputError, naming the line.
YAML::Node load_yaml(const Path& path);

// The YAML files that come with opdiff in a folder of configs/, without their extension.
std::vector<std::string> built_in_names(const std::string& folder);

// `kind` is the option's name, and the folder's in the singular. Throws InputError.
Path built_in_or_file(const std::string& kind, const std::string& name_or_path);

// "suite.yaml:12"
std::string place_of(const Path& path, const YAML::Node& node);

}  // namespace opdiff
