#pragma once

// Reduces a lead to the smallest, roundest case that still shows it.

#include "harness/screen/screen.hpp"

namespace opdiff {

// Gives nothing if no smaller case was found by `deadline_ns`, on the clock of awake_ns().
std::optional<Trial> shrink(Screen& screen, const Trial& lead, double deadline_ns);

}  // namespace opdiff
