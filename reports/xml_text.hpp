#pragma once

#include <string>

namespace opdiff {

// For an element or a quoted attribute of XML or HTML, on one line and in valid UTF-8.
std::string xml_text(const std::string& raw);

}  // namespace opdiff
