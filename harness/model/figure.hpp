#pragma once

// A figure is a measurement beside a row's time, such as its peak memory. The store and the reports
// handle any figure by its name and unit, so the code that measures one is all that knows of it.

#include <string>
#include <vector>

namespace opdiff {

enum class Unit { ns, bytes, count };
inline std::vector<std::string> names_of(Unit /*tag*/) {
  return {"ns", "bytes", "count"};
}

struct Figure {
  std::string name;  // in lower case, as reports print it
  Unit unit = Unit::count;
  double value = 0;
};

// These three are measured in a fresh process. The first call includes the library's preparation,
// and the memory leaves out the tensors.
constexpr const char* kFirstCall = "first call";
constexpr const char* kPeakMemory = "peak memory";
constexpr const char* kDeviceMemory = "device memory";

// How often a side makes a part's call in one pass through the model.
constexpr const char* kCalls = "calls";
// A side that copies its tensors has one figure for each --timing mode.
constexpr const char* kKernelTime = "kernel time";
constexpr const char* kCallTime = "call time";
constexpr const char* kEndToEndTime = "end-to-end time";

}  // namespace opdiff
