#pragma once

// What is done once for each row, before the budget starts: the accuracy check, the kernel's name,
// the first call's time and memory, and a first estimate of the steady time.

#include <functional>
#include <vector>

#include "harness/measurement/rig.hpp"
#include "harness/measurement/row_state.hpp"

namespace opdiff {

// `on_inspected` gets each row's index as soon as that row is done.
void inspect_rows(Rig& rig, std::vector<RowState>& states,
                  const std::function<void(std::size_t)>& on_inspected);

}  // namespace opdiff
