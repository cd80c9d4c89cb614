#pragma once

#include <memory>
#include <vector>

#include "harness/measurement/rig.hpp"
#include "harness/measurement/row_state.hpp"

namespace opdiff {

// A run's inputs, checked as far as they can be without installing or starting anything.
struct Request {
  std::vector<BuildSpec> specs;
  Settings settings;
  Selection selection;
  std::vector<Row> rows;  // empty where a worker may bring operators of its own
};

Request check_request(std::vector<BuildSpec> specs, const Settings& settings, Selection selection);

struct Setup {
  std::unique_ptr<Rig> rig;
  std::vector<RowState> states;
};

// Installs, compiles and proves the builds.
Setup set_up(const Request& request);

// Under --verbose.
void log_wall_profile(const WallProfile& profile);

}  // namespace opdiff
