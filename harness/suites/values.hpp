#pragma once

// A YAML node as the text of a value, or of the several values of a sweep. All throw InputError,
// naming the line.

#include <string>
#include <vector>

#include "harness/suites/entry.hpp"
#include "harness/suites/yaml_file.hpp"

namespace opdiff {

[[noreturn]] void refuse_node(const Path& path, const YAML::Node& node, const std::string& message);

// In lower case, without spaces around it.
std::string key_of(const YAML::Node& key);

// Of letters, digits and underscores.
bool is_plain_name(const std::string& name);

std::string short_scalar(const Path& path, const YAML::Node& node);

// A list is always a shape.
std::string value_text(const Path& path, const YAML::Node& node);

// One value, {each: [...]}, or a range: {from, to} with `step` or `times`.
Axis read_axis(const Path& path, const YAML::Node& key, const YAML::Node& value);

}  // namespace opdiff
