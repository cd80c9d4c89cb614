#pragma once

#include <string>

#include "harness/model/selftest.hpp"

namespace opdiff {

std::string render_selftest_table(const SelftestResult& result);
std::string render_selftest_json(const SelftestResult& result);

}  // namespace opdiff
