#pragma once

#include <yaml-cpp/yaml.h>

#include <string>

#include "harness/system/files.hpp"

namespace opdiff {

constexpr std::size_t kLongestYamlFile = 2'000'000;

// The file's one document. Throws InputError, naming the line.
YAML::Node load_yaml(const Path& path);

// "suite.yaml:12"
std::string place_of(const Path& path, const YAML::Node& node);

}  // namespace opdiff
