#include "harness/builds/cache.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "harness/model/units.hpp"
#include "operators/core/enum_names.hpp"
#include "reports/grid.hpp"
#include "tools/opdiff/output.hpp"
#include "tools/opdiff/verbs.hpp"

namespace opdiff {
namespace {

enum class Action { list, clear };
std::vector<std::string> names_of(Action /*tag*/) {
  return {"list", "clear"};
}

}  // namespace

int run_cache(const Options& options) {
  const Action action =
      options.operands.empty() ? Action::list : parse_name<Action>(options.operands[0], "action");
  std::string glob = options.operands.size() > 1 ? options.operands[1] : "*";
  std::replace(glob.begin(), glob.end(), '@', '-');
  Grid grid;
  double total_bytes = 0;
  for (const CacheEntry& entry : cache_entries()) {
    const std::string name = entry.folder.filename();
    if (entry.kind != glob && fnmatch(glob.c_str(), name.c_str(), FNM_CASEFOLD) != 0) continue;
    const double bytes = size_bytes(entry);
    if (action == Action::clear) remove_entry(entry);
    grid.push_back({entry.kind, name, format_bytes(bytes)});
    total_bytes += bytes;
  }
  if (grid.empty() && glob != "*")
    throw InputError("nothing in the cache matches " + in_quotes(options.operands[1]) +
                     "; 'opdiff cache' lists it");
  print_result(render_grid(grid, "llr") +
               fmt::format("{} {} {}\n", format_bytes(total_bytes),
                           action == Action::clear ? "removed from" : "in",
                           cache_directory().string()));
  return kExitDone;
}

}  // namespace opdiff
