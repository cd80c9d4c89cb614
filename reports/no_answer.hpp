#pragma once

#include <string>

namespace opdiff {

// What stands in a report's place when a gate or a night ends before it has a run.
std::string render_no_answer(const std::string& format, const std::string& verb, int exit_code,
                             const std::string& reason);

}  // namespace opdiff
