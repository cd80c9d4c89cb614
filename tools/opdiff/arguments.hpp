#pragma once

#include "tools/opdiff/verbs.hpp"

namespace opdiff {

struct Command {
  const Verb* verb = nullptr;  // null if help or the version was asked for, and printed
  Options options;
};

// Throws InputError.
Command parse_arguments(const std::vector<std::string>& arguments);

std::vector<std::string> option_names(const Verb& verb);

}  // namespace opdiff
