#pragma once

#include "harness/model/comparison.hpp"
#include "reports/json_values.hpp"

namespace opdiff {

// The JSON report's `sweeps`, `estimates`, `log` and `training`.
void add_panel_fields(Json& json, const Comparison& comparison);

}  // namespace opdiff
