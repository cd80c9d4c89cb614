#pragma once

#include "harness/model/comparison.hpp"
#include "harness/model/history.hpp"

namespace opdiff {

// The JSON that the scripts of reports/page draw from. Figures come worded, so that the page cannot
// disagree with the other formats. Either may be null.
std::string page_data(const Comparison* comparison, const History* history);

}  // namespace opdiff
