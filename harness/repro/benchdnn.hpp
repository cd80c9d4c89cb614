#pragma once

#include <string>

namespace opdiff {

// A benchdnn command for each distinct primitive that the verbose log shows executed, a line each.
// Data types are left out: f32 is the default, and their options were renamed between releases.
std::string benchdnn_lines(const std::string& verbose_log);

}  // namespace opdiff
