#pragma once

#include <string>

#include "harness/model/bisection.hpp"

namespace opdiff {

std::string render_bisection_table(const Bisection& bisection);
std::string render_bisection_json(const Bisection& bisection);

}  // namespace opdiff
