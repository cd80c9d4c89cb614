#include "harness/sampling/function_names.hpp"

#include <algorithm>
#include <array>

#include "harness/model/printable.hpp"

namespace opdiff {
namespace {

constexpr std::size_t kLongestFunctionName = 160;

// Whatever runs in these libraries, or under these names, hands out work or waits for it.
constexpr std::array kThreadLibraries = {"libgomp", "libomp", "libiomp", "libtbb"};
constexpr std::array kWaitingNames = {"sched_yield",        "pthread_cond_",        "futex",
                                      "blas_thread_server", "exec_blas_async_wait", "WaitForWork",
                                      "::WorkerLoop",       "EndParallelSection",   "SpinPause",
                                      "nanosleep"};

// "libdnnl.so" for /lib/libdnnl.so.3.13, and "libopenblasp.so" for libopenblasp-r0.3.30.so.
std::string library_of(const Frame& frame) {
  const std::string name = Path(frame.file).filename();
  if (name.starts_with("perf-") || frame.file.starts_with("//anon") || name == "[unknown]")
    return "generated code";
  const std::size_t ending = name.find(".so");
  return ending == std::string::npos
             ? name
             : name.substr(0, std::min(ending, name.find_first_of("-."))) + ".so";
}

// The name in front of the parameters that precede the last "::{lambda" whose owner is not itself
// a template, which would be another shared loop.
std::string owner_of_lambda(const std::string& symbol) {
  for (std::size_t at = symbol.rfind(")::{lambda"); at != std::string::npos && at > 0;
       at = symbol.rfind(")::{lambda", at - 1)) {
    std::size_t open = at;
    for (int depth = 1; depth > 0 && open > 0;) {
      --open;
      depth += symbol[open] == ')' ? 1 : symbol[open] == '(' ? -1 : 0;
    }
    const std::size_t start = open == 0 ? 0 : symbol.find_last_of(":<>, (", open - 1) + 1;
    std::string name = symbol.substr(start, open - start);
    if (!name.empty() && name != "operator" && !name.starts_with("for_each")) return name;
  }
  return "";
}

}  // namespace

std::string short_function_name(const std::string& symbol) {
  const std::string plain =
      replace_all(replace_all(replace_all(symbol, " const", ""), "(anonymous namespace)::", ""),
                  "operator()", "operator");
  std::string name;
  int depth = 0;
  for (const char letter : plain) {
    if (letter == '<' || letter == '(' || letter == '{') ++depth;
    if (depth == 0) name += letter;
    if (depth > 0 && (letter == '>' || letter == ')' || letter == '}')) --depth;
  }
  name = replace_all(replace_all(name, "::::", "::"), "::operator", "");
  name = name.substr(0, name.find_first_of("@[."));  // a version, or the number of a copy
  while (name.ends_with(' ') || name.ends_with(':')) name.pop_back();
  name = name.substr(name.rfind(' ') + 1);  // without the type of its result
  const std::string owner = owner_of_lambda(plain);
  if (!owner.empty() && name.find(owner) == std::string::npos) name += "<" + owner + ">";
  return printable((name.empty() ? symbol : name).substr(0, kLongestFunctionName));
}

std::string name_of_frame(const Frame& frame, const std::map<std::string, std::string>& generated) {
  if (const auto found = generated.find(frame.file); found != generated.end()) return found->second;
  if (activity_of(frame) == Activity::waiting)
    return "(waiting for threads, in " + printable(library_of(frame)) + ")";
  return frame.symbol.empty() ? printable(library_of(frame)) + " (no symbol)"
                              : short_function_name(frame.symbol);
}

Activity activity_of(const Frame& frame) {
  const std::string library = library_of(frame);
  if (std::ranges::any_of(kThreadLibraries,
                          [&](auto* name) { return library.starts_with(name); }) ||
      std::ranges::any_of(kWaitingNames,
                          [&](auto* name) { return frame.symbol.find(name) != std::string::npos; }))
    return Activity::waiting;
  return frame.symbol.empty() ? Activity::unnamed : Activity::working;
}

}  // namespace opdiff
