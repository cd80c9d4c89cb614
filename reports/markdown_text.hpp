#pragma once

#include <string>
#include <vector>

namespace opdiff {

// Text that stays text: no markup, no tag, and no mention that would notify someone.
std::string escaped(const std::string& raw);

std::string table_line(const std::vector<std::string>& cells);

// One command, continued over the lines.
std::string command_block(const std::vector<std::string>& lines);

}  // namespace opdiff
